# Other systems than the one at hand. Each target installs what it needs.

# Debian, from nothing.
#
#   DEBIAN_SUITES   the releases to try
#   DEBIAN_MIRROR   by default the one that this machine's apt uses
#   PYTEST_FLAGS    passed on to `make test` there

DEBIAN_SUITES ?= bookworm trixie
DEBIAN_MIRROR ?= $(shell apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian' | head -n 1)

.PHONY: test-debian
test-debian: $(DEBIAN_SUITES:%=test-debian/%) ## as root: follow the README and install the .deb in fresh Debian roots

test-debian/%: $(BUILD)/debian/%.ready
	tests/builds/fresh-debian $(BUILD)/debian/$* '$(PYTEST_FLAGS)'

$(BUILD)/debian/%.ready: | deps-debootstrap
	@test -n '$(DEBIAN_MIRROR)' || \
		{ echo 'apt knows no mirror of Debian; set DEBIAN_MIRROR.' >&2; exit 1; }
	rm -rf --one-file-system $(@D)/$* && mkdir -p $(@D)
	unshare --mount debootstrap --variant=minbase --include=make $* $(@D)/$* '$(DEBIAN_MIRROR)'
	touch $@

.PHONY: deps-debootstrap
deps-debootstrap:
	@$(call install_missing,git debootstrap debian-archive-keyring)

# arm64: all of ztfs is built. Mounts, HDF5 and their two suites are not run, since qemu-user has no
# seccomp; nor is the suite of limits, whose gigabytes take too long there.

ARM64 := $(BUILD)/arm64
ARM64_ROOT := $(abspath $(ARM64)/root)
ARM64_SUITES := $(filter-out %/test_confine.c %/test_lister.c %/test_limits.c,\
	$(wildcard tests/unit/test_*.c))
ARM64_PKGCONFIG := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig
# The compiler would look at its own copy of glibc's headers first, and mix two releases.
ARM64_CC := aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT) \
	-isystem $(ARM64_ROOT)/usr/include/aarch64-linux-gnu -isystem $(ARM64_ROOT)/usr/include
QEMU := qemu-aarch64 -L $(ARM64_ROOT)

.PHONY: test-arm64 build-arm64 deps-arm64
test-arm64: $(ARM64_SUITES:tests/unit/%.c=test-arm64/%) test-arm64/commands ## cross-build for arm64, and test under qemu-user

build-arm64: $(ARM64_ROOT)/ready
	PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_PKGCONFIG):$(ARM64_ROOT)/usr/share/pkgconfig \
		$(MAKE) all $(ARM64_SUITES:%.c=$(ARM64)/%) BUILD=$(ARM64) CFLAGS=-O2 \
		CC='$(ARM64_CC)' OBJCOPY=aarch64-linux-gnu-objcopy

test-arm64/test_%: build-arm64
	CK_TIMEOUT_MULTIPLIER=5 $(QEMU) $(ARM64)/tests/unit/test_$*

test-arm64/commands: build-arm64
	$(MAKE) $(BUILD)/ztfs
	ZTFS=$(abspath $(BUILD)/ztfs) EMULATED='$(QEMU) $(abspath $(ARM64)/ztfs)' \
		$(PYTHON) -B -m pytest tests/builds/arm64.py

# An apt with a state of its own fetches the libraries, so the host gains no second architecture.
ARM64_APT := apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
	-o Dir::State=$(ARM64_ROOT)/apt -o Dir::State::status=/dev/null -o Dir::Cache=$(ARM64_ROOT)/apt \
	-o APT::Sandbox::User=root -o Debug::NoLocking=1

$(ARM64_ROOT)/ready: mk/deps.mk | deps-arm64
	rm -rf $(@D) && mkdir -p $(@D)/apt/lists/partial $(@D)/apt/archives/partial $(@D)/usr/lib
	ln -s usr/lib $(@D)/lib
	$(ARM64_APT) update
	$(ARM64_APT) install --download-only --no-install-recommends libc6-dev check \
		$(filter %-dev,$(BUILD_DEPS))
	for package in $(@D)/apt/archives/*.deb; do \
		dpkg --fsys-tarfile $$package | tar -x --keep-directory-symlink -C $(@D) || exit; done
	find $(@D) -lname '/*' -printf '$(@D)%l\0%p\0' | xargs -0rn2 ln -sfn
	ln -s hdf5-serial.pc $(ARM64_PKGCONFIG)/hdf5.pc
	rm -rf $(@D)/apt
	touch $@

deps-arm64: deps-test
	@$(call install_missing,gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)

# macOS: compiled, but neither linked nor run, for want of its libraries and of a Mac.

MACOS := $(BUILD)/macos
ZIG_VERSION := 0.15.2
ZIG := $(MACOS)/zig-$(ZIG_VERSION)/ziglang/zig

.PHONY: compile-macos objects deps-macos
compile-macos: $(ZIG) $(MACOS)/headers ## compile the library and the commands for macOS, with zig cc
	ZIG_GLOBAL_CACHE_DIR=$(abspath $(MACOS)/cache) ZIG_LOCAL_CACHE_DIR=$(abspath $(MACOS)/cache) \
		$(MAKE) objects BUILD=$(MACOS) CC='$(ZIG) cc -target aarch64-macos' WERROR=1 \
		CFLAGS='-O0 -fno-sanitize=undefined -Qunused-arguments' \
		PACKAGE_CFLAGS='-isystem $(MACOS)/headers/usr/include' \
		FUSE=0 REMOTE=0 FORMATS='$(filter-out hdf5,$(FORMATS))'

objects: $(CLI_OBJECTS) $$(LIB_OBJECTS)

$(ZIG): | deps-macos
	$(PYTHON) -m pip install --quiet --root-user-action=ignore --target $(MACOS)/zig-$(ZIG_VERSION) \
		ziglang==$(ZIG_VERSION)

# The libraries' headers serve any 64-bit system. They are copied to keep those of Linux out of sight.
$(MACOS)/headers: mk/deps.mk | deps-macos
	rm -rf $@ && mkdir -p $@
	dpkg -L $(filter %-dev,$(BUILD_DEPS)) | grep '^/usr/include/.*\.h$$' | xargs cp --parents -t $@

deps-macos:
	@$(call install_missing,$(BUILD_DEPS) python3-pip)
