/* Dequantizes a model: the input is its config.json, a NUL, and its safetensors file. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\0', size);
    if (!end)
        return 0;
    fuzz_write("config.json", data, end - data);
    return fuzz_open_text(fuzz_write("model.safetensors", end + 1, data + size - end - 1),
                          "formats=safetensors,cache=8M,dequant=bf16");
}
