/* The input is an adapter_config.json, a NUL, and the adapter's weights. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *model;
    if (!model)
        model = strdup(fuzz_write_llama());
    const uint8_t *end = memchr(data, '\0', size);
    if (!end)
        return 0;
    fuzz_write("adapter_config.json", data, end - data);
    AUTO_FREE char *text = text_format("formats=safetensors:gguf,lora=%s",
                                       fuzz_write("adapter", end + 1, data + size - end - 1));
    return fuzz_open_text(model, text);
}
