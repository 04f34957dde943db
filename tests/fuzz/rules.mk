# `make fuzz`: every parser under libFuzzer, ASan and UBSan. See tests/fuzz/README.md.

FUZZ_CC ?= clang
FUZZ_TARGETS ?= $(sort $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_BUILD := $(BUILD)/fuzz
# The short run counts inputs, so that it repeats exactly. Its time limit is for slow machines.
FUZZ_LIMITS = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS), \
    -seed=1 -runs=10000 -max_total_time=8)

.PHONY: fuzz
fuzz: $(PROGRAM) ## fuzz every parser briefly (needs clang); FUZZ_SECONDS=120 for longer
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) HARDENING=-fPIE \
	    CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' \
	    $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzz_%)
	@rm -rf $(FUZZ_BUILD)/seeds
	@$(TEST_ENVIRONMENT) $(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/seeds
	@sh tests/fuzz/run.sh $(abspath $(FUZZ_BUILD)) '$(FUZZ_LIMITS)' $(FUZZ_TARGETS)

FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/fuzz_%)

$(FUZZ_PROGRAMS): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/harness.o $(LIBRARY)
	$(call step,LINK) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(BUILD)/tests/fuzz/%.o: tests/fuzz/%.c
	$(call step,CC) $(COMPILE) $(WARNINGS) -c -o $@ $<
