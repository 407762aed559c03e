#include "harness.h"

/* HDF5 is left out, since each member would start a process. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_model(data, size, "input.zip", "archive:pytorch:safetensors:numpy:gguf:onnx");
}
