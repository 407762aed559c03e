# The library, the filesystem and the program.

ifneq ($(filter-out zt $(ALL_FORMATS),$(FORMATS)),)
$(error unknown format '$(filter-out zt $(ALL_FORMATS),$(FORMATS))'; choose from: $(ALL_FORMATS))
endif

with = $(filter $(1),$(FORMATS))

# A format's code is the folder lib/formats/NAME/.
COMPONENTS := $(sort zt $(FORMATS) $(if $(call with,numpy pytorch archive hdf5),zip) \
	$(if $(call with,pytorch archive),tar))
LIB_SOURCES := $(wildcard lib/*.c lib/*/*.c $(COMPONENTS:%=lib/formats/%/*.c))
FS_SOURCES := $(if $(filter 1,$(FUSE)),$(wildcard fs/*.c fs/*/*.c))
CLI_SOURCES := $(filter-out $(if $(FS_SOURCES),,src/mount.c src/umount.c src/status.c),$(wildcard src/*.c))

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIB_OBJECTS = $(call objects,$(LIB_SOURCES)) $(GENERATED_OBJECTS)
FS_OBJECTS := $(call objects,$(FS_SOURCES))
CLI_OBJECTS := $(call objects,$(CLI_SOURCES))

LIB_PACKAGES := libzstd libxxhash nettle jansson libutf8proc libpcre2-8 \
	$(if $(filter zip,$(COMPONENTS)),zlib libdeflate) $(if $(call with,onnx),libprotobuf-c) \
	$(if $(call with,hdf5),liblz4 liblzf)
FS_PACKAGES := $(if $(FS_SOURCES),fuse3 libseccomp)

# Asked when first used, so that `make deps all` works before the packages are there.
package_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))
package_libs = $(if $(strip $(1)),$(shell $(PKG_CONFIG) --libs $(1)))
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
	$(call package_cflags,$(LIB_PACKAGES) $(FS_PACKAGES)))$(PACKAGE_CFLAGS)
LIB_LIBS = $(call package_libs,$(LIB_PACKAGES)) -lm -ldl
FS_LIBS = $(call package_libs,$(FS_PACKAGES))

DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFUSE_USE_VERSION=312 \
	-DZTFS_LIBEXECDIR=\"$(LIBEXECDIR)\" $(if $(SANITIZE),-DZTFS_SANITIZED) \
	$(addprefix -DZTFS_WITH_,$(shell echo $(COMPONENTS) $(if $(FS_SOURCES),fuse) \
		$(if $(filter 1,$(REMOTE)),remote) | tr a-z A-Z))
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wpointer-arith -Wundef -Wwrite-strings $(if $(WERROR),-Werror)
FORTIFY := $(if $(SANITIZE)$(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS))$(filter -O0,$(CFLAGS)),,\
	$(if $(filter -O%,$(CFLAGS)),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

ALL_CPPFLAGS = $(DEFINES) -Iinclude -Ilib/base $(INCLUDES) $(PACKAGE_CFLAGS) $(FORTIFY) $(CPPFLAGS)
# Contracting a*b+c would change the last bit of dequantized values on some processors.
ALL_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden -ffp-contract=off \
	-fstack-protector-strong -fstack-clash-protection $(WARNINGS) $(SANITIZER) $(CFLAGS)
ALL_LDFLAGS = -Wl,-z,relro,-z,now -Wl,--as-needed $(LDFLAGS)

say = $(if $(V),,@printf '  %-5s %s\n' $(1) $@;)
COMPILE = $(call say,CC) mkdir -p $(@D) && $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(call say,LINK) mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) -pie $(ALL_LDFLAGS) -o $@ $(filter %.o,$^)

.PHONY: all clean FORCE
all: $(BUILD)/ztfs ## build the program

# fs/ and src/ see only include/ and lib/base/ of the library.
$(BUILD)/lib/%.o $(BUILD)/helpers/%.o: private INCLUDES += -Ilib

# Only an instrumented server may reach what its instruments need.
$(BUILD)/fs/daemon/%.o $(BUILD)/tests/unit/test_confine.o: private INCLUDES += \
	-DZTFS_BUILD_FOLDER='"$(abspath $(BUILD))"'

$(BUILD)/%.o: %.c $(BUILD)/settings
	$(COMPILE)

# Whoever builds with pip has no clone to run `make deps-build` in.
fail_missing = { printf '%s\n' '$(1) is missing. On Debian or Ubuntu, `make deps-build` installs all, as does:' \
	'  sudo apt-get install $(BUILD_DEPS)' >&2; exit 1; }

# Rewritten only when a setting changes, which then rebuilds everything.
SETTINGS = $(CC) $(DEFINES) $(CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS)
$(BUILD)/settings: FORCE
	@$(PKG_CONFIG) --print-errors --exists $(LIB_PACKAGES) $(FS_PACKAGES) || \
		$(call fail_missing,A library)
	@mkdir -p $(@D) && echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' > $@

.SECONDEXPANSION:
$(BUILD)/ztfs: $(CLI_OBJECTS) $(FS_OBJECTS) $$(LIB_OBJECTS)
	$(LINK) $(FS_LIBS) $(LIB_LIBS) $(LDLIBS)

clean: ## remove what was built
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/lib $(BUILD)/helpers $(BUILD)/fs $(BUILD)/src $(BUILD)/tests $(BUILD)/fuzz \
	-name '*.d' 2>/dev/null)
