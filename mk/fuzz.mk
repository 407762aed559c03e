# libFuzzer targets, built by clang in a folder of their own. What they learn stays there.

FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzzing
FUZZ_TARGETS := $(filter-out harness,$(basename $(notdir $(wildcard fuzz/*.c))))

$(BUILD)/fuzz/%.o: private INCLUDES += -Ilib -Ifs -Ihelpers

$(BUILD)/fuzzer-%: $(BUILD)/fuzz/%.o $(BUILD)/fuzz/harness.o $(BUILD)/fs/tree/path.o $$(LIB_OBJECTS)
	$(LINK) -fsanitize=fuzzer $(LIB_LIBS)

FUZZ_MAKE = $(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang \
	SANITIZE=fuzzer-no-link,address,undefined \
	CFLAGS='-O1 -g -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION'

.PHONY: fuzz fuzzers
fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS)) ## replay the finds, then fuzz each target for FUZZ_SECONDS

fuzzers:
	@+$(FUZZ_MAKE) $(addprefix $(FUZZ_BUILD)/fuzzer-,$(FUZZ_TARGETS))

# The seeds come from the tests' fixtures, which look at the build that ZTFS lies in.
fuzz-%: fuzzers
	@ZTFS=$(FUZZ_BUILD)/ztfs $(PYTHON) -B fuzz/write_seeds.py $* $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzzer-$* -max_total_time=$(FUZZ_SECONDS) -timeout=30 -rss_limit_mb=2048 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* $(wildcard fuzz/finds/$*)
