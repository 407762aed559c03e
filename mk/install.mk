# The libraries, installing, and packages.

BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
USERUNITDIR ?= $(PREFIX)/lib/systemd/user
OBJCOPY ?= objcopy

SONAME := libztfs.so.1
SHARED_LIBRARY := libztfs.so.$(VERSION)

.PHONY: library install uninstall dist deb test-deb
all: library
library: $(BUILD)/libztfs.a $(BUILD)/$(SHARED_LIBRARY)

$(BUILD)/$(SHARED_LIBRARY): $$(LIB_OBJECTS) lib/ztfs.map
	$(call say,LINK) $(CC) $(ALL_CFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=lib/ztfs.map $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(LIB_LIBS)

# As one object, so that private names can be made local and never clash with a program's.
$(BUILD)/libztfs.a: $$(LIB_OBJECTS)
	$(call say,AR) $(CC) -r -nostdlib -o $(BUILD)/libztfs.o $^ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='ztfs_*' --localize-hidden $(BUILD)/libztfs.o && \
		rm -f $@ && $(AR) rcs $@ $(BUILD)/libztfs.o

# What is installed, as MODE|FROM|TO.
INSTALLED := \
	755|$(BUILD)/ztfs|$(BINDIR)/ztfs \
	644|$(BUILD)/$(SHARED_LIBRARY)|$(LIBDIR)/$(SHARED_LIBRARY) \
	644|$(BUILD)/libztfs.a|$(LIBDIR)/libztfs.a \
	644|include/ztfs.h|$(INCLUDEDIR)/ztfs.h \
	644|completions/ztfs.bash|$(DATADIR)/bash-completion/completions/ztfs \
	644|completions/_ztfs|$(DATADIR)/zsh/site-functions/_ztfs
helper = 755|$(BUILD)/ztfs-$(1)|$(LIBEXECDIR)/ztfs/ztfs-$(1)
HELPERS := $(call helper,hdf5) $(call helper,fetch)
BUILT_HELPERS := $(if $(call with,hdf5),$(call helper,hdf5)) $(if $(filter 1,$(REMOTE)),$(call helper,fetch))
# These have their @NAMES@ filled in on the way.
TEMPLATES := \
	644|lib/ztfs.pc.in|$(LIBDIR)/pkgconfig/ztfs.pc \
	644|docs/ztfs.1|$(DATADIR)/man/man1/ztfs.1
UNITS := \
	644|systemd/system/ztfs@.service|$(UNITDIR)/ztfs@.service \
	644|systemd/user/ztfs@.service|$(USERUNITDIR)/ztfs@.service

field = $(word $(1),$(subst |, ,$(2)))
destination = '$(DESTDIR)$(call field,3,$(1))'
define install_file
install -D -m $(call field,1,$(1)) $(call field,2,$(1)) $(call destination,$(1))

endef
define install_template
$(install_file)@sed -i $(foreach name,VERSION PREFIX BINDIR LIBDIR INCLUDEDIR LIB_PACKAGES,\
	-e 's|@$(name)@|$(strip $($(name)))|g') $(call destination,$(1))

endef

install: all ## install under PREFIX (/usr/local), within DESTDIR if that is set
	$(foreach row,$(INSTALLED) $(BUILT_HELPERS),$(call install_file,$(row)))
	$(foreach row,$(TEMPLATES) $(if $(FS_SOURCES),$(UNITS)),$(call install_template,$(row)))
	ln -sf $(SHARED_LIBRARY) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libztfs.so'
	@[ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall: ## remove what install put there
	rm -f $(foreach row,$(INSTALLED) $(HELPERS) $(TEMPLATES) $(UNITS),$(call destination,$(row))) \
		'$(DESTDIR)$(LIBDIR)/$(SONAME)' '$(DESTDIR)$(LIBDIR)/libztfs.so'
	[ ! -d '$(DESTDIR)$(LIBEXECDIR)/ztfs' ] || rmdir '$(DESTDIR)$(LIBEXECDIR)/ztfs'

# The tests use an installed copy, as a stranger would.
.PHONY: installed-copy
test-tools: installed-copy
installed-copy: all
	@rm -rf $(BUILD)/installed
	@$(MAKE) -s --no-print-directory install DESTDIR=$(abspath $(BUILD)/installed)

TARBALL := $(BUILD)/ztfs-$(VERSION).tar.gz

dist: ## pack the last commit as build/ztfs-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=ztfs-$(VERSION)/ -o $(TARBALL) HEAD

deb: dist ## build Debian packages of the last commit in build/deb
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb && tar -xzf $(TARBALL) -C $(BUILD)/deb
	cd $(BUILD)/deb/ztfs-$(VERSION) && env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin dpkg-buildpackage -b -us -uc

test-deb: all deb ## check those packages with lintian, and use the program in them
	lintian --fail-on error,warning $(BUILD)/deb/*.changes
	ZTFS=$(abspath $(BUILD)/ztfs) $(PYTHON) -B -m pytest tests/builds/debian.py
