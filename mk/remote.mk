# Remote sources: the program ztfs-fetch, which alone links libcurl.

ifeq ($(REMOTE),1)

FETCHER := $(BUILD)/ztfs-fetch
FETCHER_PACKAGES := libcurl expat
FETCHER_OBJECTS := $(call objects,$(wildcard helpers/fetch/*.c))
FETCHER_SHARED := $(call objects,$(addprefix lib/,remote/entry.c remote/cache_folder.c \
	$(addprefix base/,util.c error.c buffer.c table.c system.c digest.c descriptors.c)))
FETCHER_FLAGS = $(call package_cflags,$(FETCHER_PACKAGES))

all: $(FETCHER)

$(FETCHER): $(FETCHER_OBJECTS) $(FETCHER_SHARED)
	$(LINK) $(call package_libs,$(FETCHER_PACKAGES)) $(LIB_LIBS) $(LDLIBS)

$(FETCHER_OBJECTS): private INCLUDES += $(FETCHER_FLAGS)
$(FETCHER_OBJECTS): | fetcher-packages
TIDY_FLAGS += $(FETCHER_FLAGS)

.PHONY: fetcher-packages
fetcher-packages: | $(BUILD)/settings
	@$(PKG_CONFIG) --print-errors --exists $(FETCHER_PACKAGES) || \
		$(call fail_missing,A library that only REMOTE=1 needs)

$(BUILD)/tests/unit/test_endpoints: \
	$(call objects,$(addprefix helpers/fetch/,hub.c s3.c settings.c replies.c ini.c \
	aws_settings.c aws_keys.c aws_sign.c))
$(BUILD)/tests/unit/test_endpoints: private LDLIBS += $(call package_libs,expat)

# Prints where a request would go. It does not link libcurl, and so can send none.
test-tools: $(BUILD)/tests/endpoints
$(BUILD)/tests/endpoints: $(BUILD)/tests/programs/endpoints.o $(FETCHER_SHARED) \
	$(call objects,$(addprefix helpers/fetch/,aws_settings.c ini.c settings.c))
	$(LINK) $(LIB_LIBS) $(LDLIBS)
$(BUILD)/tests/programs/endpoints.o: private INCLUDES += -Ihelpers

test-tools: $(BUILD)/ztfs-borrow
$(BUILD)/ztfs-borrow: $(BUILD)/tests/programs/borrow.o $$(LIB_OBJECTS)
	$(LINK) $(LIB_LIBS) $(LDLIBS)

$(BUILD)/fuzzer-ini: $(BUILD)/helpers/fetch/ini.o
$(BUILD)/fuzzer-replies: $(BUILD)/helpers/fetch/replies.o
$(BUILD)/fuzzer-replies: private LIB_PACKAGES += expat

endif
