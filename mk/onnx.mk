# ONNX: the code that protobuf-c generates from lib/formats/onnx/onnx.proto.

ifneq ($(call with,onnx),)

PROTOC_C ?= protoc-c
GENERATED := $(BUILD)/generated
GENERATED_OBJECTS += $(GENERATED)/onnx.pb-c.o
ONNX_OBJECTS := $(call objects,$(wildcard lib/formats/onnx/*.c))

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: lib/formats/onnx/%.proto | $(BUILD)/settings
	$(call say,PROTO) mkdir -p $(@D) && $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/onnx.pb-c.o: $(GENERATED)/onnx.pb-c.c $(BUILD)/settings
	$(COMPILE)

# Its strings are not const.
$(GENERATED)/onnx.pb-c.o: private WARNINGS += -Wno-write-strings

$(ONNX_OBJECTS): $(GENERATED)/onnx.pb-c.h
$(ONNX_OBJECTS): private INCLUDES += -isystem $(GENERATED)
TIDY_FLAGS += -isystem $(GENERATED)

endif
