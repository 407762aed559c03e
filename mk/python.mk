# The Python module, and the wheel that bundles it with everything that it needs.

# The package as it is installed. setup.py and the tests take it from here.
PACKAGE := $(BUILD)/python
PACKAGE_FILES := $(patsubst python/%,$(PACKAGE)/%,$(wildcard python/_*.py python/ztfs/*.*)) \
	$(addprefix $(PACKAGE)/ztfs/native/,libztfs.so ztfs $(if $(call with,hdf5),ztfs-hdf5) \
		$(if $(filter 1,$(REMOTE)),ztfs-fetch))

.PHONY: python-package
test-tools: python-package
python-package: $(PACKAGE_FILES) ## build the module in build/python, for PYTHONPATH

$(PACKAGE)/ztfs/native/libztfs.so: $(BUILD)/libztfs.so.$(VERSION)
	@install -D $< $@

$(PACKAGE)/ztfs/native/%: $(BUILD)/%
	@install -D $< $@

$(PACKAGE)/%: python/%
	@install -D -m 644 $< $@

# The wheel is compiled against glibc 2.28 and the libraries of conda-forge, which run on that too.
# A newer libcurl would bring ICU along, which alone is as large as the wheel may be.
WHEEL := $(abspath $(BUILD)/wheel)
WHEEL_LIBRARIES := sysroot_linux-64=2.28 libfuse3=3.18 libseccomp=2.6 zstd=1.5 xxhash=0.8 nettle=3.10 \
	jansson=2 libutf8proc=2 zlib=1.3 libdeflate=1 pcre2=10 'hdf5=1.14=nompi*' lz4-c=1.10 liblzf=3.6 \
	protobuf-c=1.5 libcurl=8.20 expat=2 openssl=3
WHEEL_TOOLS := auditwheel==6.8.2 patchelf==0.17.2.4 setuptools==84.0.0 wheel==0.48.0
WHEEL_PREFIX := $(WHEEL)/libraries
WHEEL_SYSROOT := x86_64-conda-linux-gnu/sysroot
WHEEL_ROOT := $(WHEEL_PREFIX)/$(WHEEL_SYSROOT)
WHEEL_SETTINGS = ZTFS_BUILD=$(WHEEL)/objects \
	CFLAGS='-O2 -Werror=implicit-function-declaration -ffile-prefix-map=$(WHEEL)=wheel' \
	CC='$(CC) --sysroot=$(WHEEL_ROOT) -B$(WHEEL_ROOT)/usr/lib64' \
	CPPFLAGS='-include python/old_glibc.h -isystem $(WHEEL)/kernel/$(WHEEL_SYSROOT)/usr/include \
		-isystem $(WHEEL_PREFIX)/include' \
	LDFLAGS='-s -L$(WHEEL_ROOT)/lib64 -L$(WHEEL_ROOT)/usr/lib64 -L$(WHEEL_PREFIX)/lib \
		-Wl,-rpath-link,$(WHEEL_PREFIX)/lib:$(WHEEL_ROOT)/lib64' \
	PKG_CONFIG='$(PKG_CONFIG) --define-prefix' PKG_CONFIG_LIBDIR=$(WHEEL_PREFIX)/lib/pkgconfig \
	HDF5_CFLAGS='-isystem $(WHEEL_PREFIX)/include' HDF5_LIBS=-lhdf5
CONDA_CREATE = $(MICROMAMBA) create --quiet --yes --override-channels --channel conda-forge

.PHONY: wheel test-wheel
wheel: $(WHEEL)/ready ## build a self-contained wheel for x86-64 in build/dist, with micromamba
	rm -rf $(WHEEL)/plain $(WHEEL)/repaired $(BUILD)/dist
	MAKEFLAGS= $(WHEEL_SETTINGS) $(WHEEL)/tools/bin/pip wheel --quiet --no-deps --no-build-isolation \
		--wheel-dir $(WHEEL)/plain .
	PATH=$(WHEEL)/tools/bin:$$PATH AUDITWHEEL_LD_LIBRARY_PATH=$(WHEEL_PREFIX)/lib auditwheel repair \
		--plat manylinux_2_28_x86_64 --only-plat --strip --wheel-dir $(WHEEL)/repaired $(WHEEL)/plain/*.whl
	$(WHEEL)/tools/bin/python -B python/add_licenses.py $(WHEEL)/repaired/*.whl $(WHEEL_PREFIX) $(BUILD)/dist

# Libraries have paths built in, such as that of fusermount3. Those must be the system's, not ours.
$(WHEEL)/ready: mk/python.mk
	rm -rf $(WHEEL)
	$(CONDA_CREATE) --prefix $(WHEEL_PREFIX) --relocate-prefix /usr $(WHEEL_LIBRARIES)
	$(CONDA_CREATE) --prefix $(WHEEL)/kernel kernel-headers_linux-64=6.12
	$(PYTHON) -m venv $(WHEEL)/tools
	$(WHEEL)/tools/bin/pip install --quiet $(WHEEL_TOOLS)
	touch $@

# Each root takes a minute to make, so CI names only one.
WHEEL_ROOTS = $(DEBIAN_SUITES:%=$(abspath $(BUILD))/python-roots/%)

test-wheel: wheel all $$(addsuffix .ready,$$(WHEEL_ROOTS)) ## as root: use the wheel in fresh roots of DEBIAN_SUITES that have only Python
	ZTFS=$(abspath $(BUILD)/ztfs) ROOTS='$(WHEEL_ROOTS)' \
		$(PYTHON) -B -m pytest --timeout=600 $(PYTEST_FLAGS) tests/builds/wheel_installed.py

$(abspath $(BUILD))/python-roots/%.ready: | deps-debootstrap
	rm -rf --one-file-system $(@D)/$* && mkdir -p $(@D)
	unshare --mount debootstrap --variant=minbase --include=python3-venv $* $(@D)/$* \
		'$(DEBIAN_MIRROR)' > $(@D)/$*.log
	touch $@

.PHONY: test-pip
test-pip: all ## build from source with pip, which compiles everything once more
	ZTFS=$(abspath $(BUILD)/ztfs) $(PYTHON) -B -m pytest --timeout=900 tests/builds/pip_from_source.py
