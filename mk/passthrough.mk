# Passthrough needs a newer libfuse than Debian 12's, so it is tested with conda-forge's.

FUSE_ENV := $(abspath $(BUILD)/fuse-env)
FUSE_BUILD := $(BUILD)/new-fuse

# Any of the tests through mounts can be named too.
PASSTHROUGH_TESTS ?= tests/builds/passthrough.py tests/views/test_view_source.py \
	$(addprefix tests/mounts/test_,loading.py reads.py life_cycle.py confinement.py) \
	tests/staging/test_editing.py tests/mirrors/test_serving.py

.PHONY: new-fuse test-passthrough
new-fuse: $(FUSE_ENV)/ready ## build build/new-fuse/ztfs with libfuse 3.18, from micromamba
	PKG_CONFIG_PATH=$(FUSE_ENV)/lib/pkgconfig $(MAKE) all BUILD=$(FUSE_BUILD) \
		LDFLAGS='$(LDFLAGS) -Wl,-rpath,$(FUSE_ENV)/lib'

test-passthrough: new-fuse ## as root: test that build
	ZTFS=$(abspath $(FUSE_BUILD)/ztfs) $(PYTHON) -B -m pytest $(PYTEST_FLAGS) $(PASSTHROUGH_TESTS)

$(FUSE_ENV)/ready: mk/passthrough.mk
	$(MICROMAMBA) create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		libfuse3=3.18
	touch $@
