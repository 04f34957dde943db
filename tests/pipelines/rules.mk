# Debian's python3-jsonschema is installed for this interpreter, whichever is first on PATH.
SYSTEM_PYTHON ?= /usr/bin/python3

.PHONY: check-pipelines
check-pipelines: PYTHON = $(SYSTEM_PYTHON)
check-pipelines: test-programs ## run the recipes and check the schemas (.ci/packages lists the tools)
	@$(RUN_TESTS) tests/pipelines
