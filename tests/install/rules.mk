.PHONY: check-install
check-install: test-programs ## test install, uninstall, dist and deb (needs dpkg-dev and git)
	@$(RUN_TESTS) tests/install
