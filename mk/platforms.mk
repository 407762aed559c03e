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
