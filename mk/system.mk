# The daemon's place in the system: its confinement, and the tests that need root.

# Only an instrumented server may reach what its instruments need.
$(BUILD)/fs/daemon/%.o $(BUILD)/tests/unit/test_confine.o: private INCLUDES += \
	-DZTFS_BUILD_FOLDER='"$(abspath $(BUILD))"'

.PHONY: test-system
test-system: all test-tools ## as root: test other users, fstab, systemd and containers
	ZTFS=$(abspath $(BUILD)/ztfs) $(PYTHON) -B -m pytest $(PYTEST_FLAGS) tests/system
