# Tests and the checks of style.

TEST_JOBS ?= auto
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
UNIT_SUPPORT := $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

$(BUILD)/tests/%.o: private INCLUDES += -Ilib -Ifs -Ihelpers

# The calls that a suite intercepts, to count them or to make them fail.
$(BUILD)/tests/unit/test_crash: WRAP := pwrite64 fdatasync fsync ftruncate64 renameat2
$(BUILD)/tests/unit/test_faults: WRAP := malloc calloc realloc strdup strndup \
	pwrite64 fallocate64 fdatasync fsync linkat renameat2 access pthread_create
$(BUILD)/tests/unit/test_deflate: WRAP := inflate inflateCopy inflateInit2_ inflateEnd
$(BUILD)/tests/unit/test_zt: WRAP := xxh3_of

comma := ,
$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(UNIT_SUPPORT) $(FS_OBJECTS) $$(LIB_OBJECTS)
	$(LINK) $(addprefix -Wl$(comma)--wrap=,$(WRAP)) $(FS_LIBS) $(LIB_LIBS) \
		$(call package_libs,check) $(LDLIBS)

.PHONY: test test-unit test-mount test-tools format lint lint-quick
test: test-unit test-mount ## run the Check suites and the tests through real mounts

test-unit: all $(UNIT_PROGRAMS)
	@status=0; for program in $(UNIT_PROGRAMS); do $$program || status=1; done; exit $$status

# Other makefiles add the programs that the Python tests need to test-tools.
test-mount: all test-tools | $(if $(filter test,$(MAKECMDGOALS)),test-unit)
	ZTFS=$(abspath $(BUILD)/ztfs) $(PYTHON) -B -m pytest --numprocesses=$(TEST_JOBS) $(PYTEST_FLAGS)

.PHONY: test-system
test-system: all test-tools ## as root: test other users, fstab, systemd and containers
	ZTFS=$(abspath $(BUILD)/ztfs) $(PYTHON) -B -m pytest $(PYTEST_FLAGS) tests/system

.PHONY: test-systemd
test-systemd: all ## test the shipped units under a running systemd, in User Mode Linux
	@rm -rf $(BUILD)/guest
	@$(MAKE) -s --no-print-directory install PREFIX=/usr/local DESTDIR=$(abspath $(BUILD)/guest)
	tests/system/guest/boot $(BUILD)/guest $(PYTHON)

.PHONY: test-threads test-smallest
test-threads: ## run the tests of many threads at once under ThreadSanitizer
	$(MAKE) test BUILD=$(BUILD)/tsan SANITIZE=thread UNIT_SOURCES=tests/unit/test_reader.c \
		PYTEST_FLAGS='tests/mounts/test_load.py tests/remote tests/mirrors tests/steps \
		tests/views/test_export.py'

test-smallest: ## test the build that has only .zt and no FUSE
	$(MAKE) all BUILD=$(BUILD)/smallest FORMATS=zt FUSE=0 REMOTE=0
	ZTFS=$(abspath $(BUILD)/smallest/ztfs) $(PYTHON) -B -m pytest tests/builds/smallest.py

C_FILES = $(shell find $(wildcard include lib fs helpers src tests fuzz conformance examples) -name '*.[ch]')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(C_FILES)))

format: ## format the C code
	clang-format -i $(C_FILES)

lint: lint-quick $$(TIDY_TARGETS) ## run clang-format, clang-tidy, flake8, mypy and shellcheck

lint-quick: ## the same without clang-tidy
	clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -B -m flake8
	$(PYTHON) -B -m mypy
	shellcheck $$(git grep -lE '^#!/(usr/)?bin/(env )?(ba)?sh' -- ':!*.md' ':!*.py')

# With TIDY_SINCE=COMMIT, it passes over a file that is as it was there, with all that it includes.
TIDY_CPPFLAGS = -std=c11 -Ilib -Ifs -Ihelpers $(ALL_CPPFLAGS) -U_FORTIFY_SOURCE $(TIDY_FLAGS)
TIDY_UNCHANGED = sources=$$($(CC) -MM -MT '' $(TIDY_CPPFLAGS) $<) && \
	git diff --quiet $(TIDY_SINCE) -- .clang-tidy mk/build.mk $$(echo "$$sources" | tr -d ':\\')

tidy/%: % $$(GENERATED_OBJECTS)
	$(call say,TIDY) $(if $(TIDY_SINCE),$(TIDY_UNCHANGED) ||) \
		clang-tidy --quiet $< -- $(TIDY_CPPFLAGS) -fno-caret-diagnostics

# A client of the mount, so it is built without the daemon's instrumentation.
test-tools: $(BUILD)/tests/load
$(BUILD)/tests/load: tests/programs/load.c | $(BUILD)/settings
	$(call say,CC) mkdir -p $(@D) && $(CC) -D_GNU_SOURCE -O2 -pthread $(WARNINGS) -o $@ $<

# A copy of the program whose allocations and system calls the tests of staging/ can make fail.
FAULTY_CALLS := malloc calloc realloc reallocarray strdup strndup \
	pwrite64 ftruncate64 fallocate64 fdatasync fsync syncfs openat64 mkdirat

test-tools: $(BUILD)/ztfs-faulty
$(BUILD)/ztfs-faulty: $(BUILD)/tests/programs/faulty.o $(CLI_OBJECTS) $(FS_OBJECTS) $$(LIB_OBJECTS)
	$(LINK) $(FAULTY_CALLS:%=-Wl,--wrap=%) $(FS_LIBS) $(LIB_LIBS) $(LDLIBS)

# A copy of the program whose files are fetched on demand.
test-tools: $(BUILD)/ztfs-sparse
$(BUILD)/ztfs-sparse: $(BUILD)/tests/programs/sparse.o $(CLI_OBJECTS) $(FS_OBJECTS) $$(LIB_OBJECTS)
	$(LINK) -Wl,--wrap=file_open $(FS_LIBS) $(LIB_LIBS) $(LDLIBS)

.PHONY: conformance
conformance: ## write the .zt conformance files to build/conformance, and update their verdicts
	$(PYTHON) -B conformance/generate.py $(BUILD)/conformance
	cp $(BUILD)/conformance/verdicts.tsv conformance/
