# The Debian and Ubuntu packages that the project needs.

BUILD_DEPS := build-essential pkg-config fuse3 libfuse3-dev libseccomp-dev libzstd-dev \
	libxxhash-dev nettle-dev libjansson-dev libutf8proc-dev zlib1g-dev libdeflate-dev \
	libpcre2-dev libhdf5-dev liblz4-dev liblzf-dev libprotobuf-c-dev protobuf-c-compiler \
	libcurl4-openssl-dev libexpat1-dev
TEST_DEPS := check python3-pytest python3-pytest-timeout python3-pytest-xdist python3-numpy \
	python3-h5py python3-onnx python3-cbor2 python3-xxhash python3-zstandard attr rsync man-db zsh vim \
	nginx-light openssl strace util-linux-extra
DEB_DEPS := git debhelper
CI_DEPS := clang clang-format clang-tidy libclang-rt-dev llvm flake8 mypy python3-venv shellcheck gcovr \
	lintian podman runc catatonit python3-yaml systemd procps xfsprogs btrfs-progs
BENCH_DEPS := squashfuse squashfs-tools fuse-zip zstd xxhash unzip time \
	rclone curl libnginx-mod-http-echo

# Under `make -j` the installs take turns, since a second apt would fail.
APT = flock --close mk/deps.mk $(if $(filter 0,$(shell id -u)),,sudo) \
	env DEBIAN_FRONTEND=noninteractive apt-get
install_missing = missing=; for package in $(1); do \
		dpkg-query -Wf '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || \
			missing="$$missing $$package"; \
	done; \
	[ -z "$$missing" ] || { $(APT) update && $(APT) install -y --no-install-recommends $$missing; }

.PHONY: deps deps-build deps-test deps-deb
deps: ## install the packages for building, testing and measuring
	@$(call install_missing,$(BUILD_DEPS) $(TEST_DEPS) $(DEB_DEPS) $(CI_DEPS) $(BENCH_DEPS))

deps-build: ## install only the packages for building
	@$(call install_missing,$(BUILD_DEPS))

deps-test: ## install only the packages for `make test`
	@$(call install_missing,$(BUILD_DEPS) $(TEST_DEPS))

deps-deb: ## install only the packages for `make deb`
	@$(call install_missing,$(BUILD_DEPS) $(DEB_DEPS))

# So that `make -j deps-build demo` installs before it builds.
$(BUILD)/settings dist: | $(filter deps deps-%,$(MAKECMDGOALS))

.PHONY: deps-systemd
deps-systemd: ## install what test-systemd needs besides those
	@$(call install_missing,user-mode-linux kmod systemd procps)
