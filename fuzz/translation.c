/* The input is a config.json, a NUL, and safetensors. They become a GGUF, and that is turned back.
 */
#include "harness.h"

#include "steps/llama.h"

static void read_all(ztfs_model *model)
{
    ztfs_error error;
    uint8_t bytes[4096];
    for (size_t i = 0; i < model->info.object_count; i++) {
        const ztfs_part *part = model->info.objects[i]->parts;
        (void)ztfs_read(part, bytes, part->nbytes / 3, min_u64(part->nbytes / 2, sizeof bytes),
                        &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\0', size);
    if (!end)
        return 0;
    fuzz_write("config.json", data, end - data);
    const char *path = fuzz_write("model.safetensors", end + 1, data + size - end - 1);
    ztfs_error error;
    ztfs_model *there;
    if (ztfs_open(&there, path, &(ztfs_options){.text = "formats=safetensors,names=gguf"}, &error))
        return 0;
    read_all(there);
    ztfs_model *back = hf_layer(there, &error);
    if (back)
        read_all(back);
    ztfs_close(back);
    ztfs_close(there);
    return 0;
}
