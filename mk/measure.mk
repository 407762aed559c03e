# The demonstration, the benchmark and coverage.

.PHONY: demo bench coverage
demo: all ## make a small model, mount it, show the tree and read a tensor
	@rm -rf $(BUILD)/demo && mkdir $(BUILD)/demo
	@cd $(BUILD)/demo && PATH=$(abspath $(BUILD)):$$PATH timeout 60 $(CURDIR)/examples/demo.sh

bench: all python-package ## measure ztfs beside its peers; BENCH_FLAGS=--help tells more
	ZTFS=$(abspath $(or $(ZTFS),$(BUILD)/ztfs)) INTEROP_PREFIX='$(INTEROP_PREFIX)' PYTHONPATH=tests \
		$(PYTHON) -B -m bench $(BENCH_FLAGS)

COVERAGE_BUILD := $(BUILD)/coverage
coverage: ## run the tests and report the lines of lib/ and fs/ that they reach
	@mkdir -p $(COVERAGE_BUILD) && find $(COVERAGE_BUILD) -name '*.gcda' -delete
	$(MAKE) test BUILD=$(COVERAGE_BUILD) CC=gcc \
		CFLAGS='-O1 -g --coverage -fprofile-update=atomic -DZTFS_COVERAGE'
	gcovr --filter lib/ --filter fs/ --sort-percentage $(COVERAGE_BUILD)
	gcovr --filter lib/ --fail-under-line 90 --print-summary -o /dev/null $(COVERAGE_BUILD)
	gcovr --filter fs/ --fail-under-line 90 --print-summary -o /dev/null $(COVERAGE_BUILD)
