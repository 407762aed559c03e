/* Dequantizes a model: the input is its config.json, a NUL, and its safetensors file. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\0', size);
    if (!end)
        return 0;
    fuzz_write("config.json", data, end - data);
    ztfs_options options = {
        .formats = "safetensors", .cache_size = 8 * MIB, .dequant = ZTFS_DEQUANT_BF16};
    return fuzz_open(fuzz_write("model.safetensors", end + 1, data + size - end - 1), &options);
}
