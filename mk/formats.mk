# The formats that need more than compiling.

# HDF5: the program ztfs-hdf5, which alone links libhdf5.

ifneq ($(call with,hdf5),)

HDF5_CFLAGS ?= $(call package_cflags,hdf5)
HDF5_LIBS ?= $(call package_libs,hdf5)
HDF5_VERSION = $(shell echo H5_VERSION | $(CC) $(HDF5_CFLAGS) -include H5pubconf.h -E -P - | tr -d '" \n')

LISTER := $(BUILD)/ztfs-hdf5
LISTER_OBJECTS := $(call objects,$(wildcard helpers/hdf5/*.c))
LISTER_SHARED := $(call objects,$(addprefix lib/,base/util.c base/error.c base/buffer.c base/table.c base/half.c \
	base/system.c \
	encoding/cbor_encode.c encoding/cbor_walk.c model/types.c))
LISTER_FLAGS = $(HDF5_CFLAGS) $(call package_cflags,libseccomp)
LISTER_LIBS = $(call package_libs,libseccomp libutf8proc) -lm

all: $(LISTER)

$(LISTER): $(LISTER_OBJECTS) $(LISTER_SHARED)
	$(LINK) $(HDF5_LIBS) $(LISTER_LIBS) $(LDLIBS)

$(LISTER_OBJECTS): private INCLUDES += $(LISTER_FLAGS)
$(BUILD)/lib/version.o: private INCLUDES += -DZTFS_HDF5_VERSION=\"$(HDF5_VERSION)\"
TIDY_FLAGS += $(LISTER_FLAGS) -DZTFS_HDF5_VERSION=\"$(HDF5_VERSION)\"

$(BUILD)/tests/unit/test_lister: $(filter %/confine.o,$(LISTER_OBJECTS))
$(BUILD)/tests/unit/test_lister: private LDLIBS += $(LISTER_LIBS)
$(BUILD)/tests/unit/test_lister.o: private INCLUDES += $(LISTER_FLAGS)

# Rewritten only when another libhdf5 is chosen.
$(LISTER_OBJECTS) $(BUILD)/lib/version.o: $(BUILD)/settings-hdf5
$(BUILD)/settings-hdf5: FORCE | $(BUILD)/settings
	@test -n '$(HDF5_VERSION)' || $(call fail_missing,libhdf5)
	@settings='$(HDF5_VERSION) $(HDF5_CFLAGS) $(HDF5_LIBS)'; \
		echo "$$settings" | cmp -s - $@ || echo "$$settings" > $@

endif

# ONNX: the code that protobuf-c generates from lib/formats/onnx/onnx.proto.

ifneq ($(call with,onnx),)

PROTOC_C ?= protoc-c
GENERATED := $(BUILD)/generated
GENERATED_OBJECTS += $(GENERATED)/onnx.pb-c.o
ONNX_OBJECTS := $(call objects,$(wildcard lib/formats/onnx/*.c))

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: lib/formats/onnx/%.proto | $(BUILD)/settings
	@command -v $(PROTOC_C) > /dev/null || $(call fail_missing,$(PROTOC_C))
	$(call say,PROTO) mkdir -p $(@D) && $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/onnx.pb-c.o: $(GENERATED)/onnx.pb-c.c $(BUILD)/settings
	$(COMPILE)

# Its strings are not const.
$(GENERATED)/onnx.pb-c.o: private WARNINGS += -Wno-write-strings

$(ONNX_OBJECTS): $(GENERATED)/onnx.pb-c.h
$(ONNX_OBJECTS): private INCLUDES += -isystem $(GENERATED)
TIDY_FLAGS += -isystem $(GENERATED)

endif
