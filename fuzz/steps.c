/* The input is the text of -o, then a NUL and a config.json. Every path is the model's own. */
#include "harness.h"

#define STEPS_MAX 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *model;
    if (!model)
        model = strdup(fuzz_write_llama());
    AUTO_FREE char *text = strndup((const char *)data, size);
    size_t used = min_u64(strlen(text) + 1, size);
    fuzz_write("config.json", data + used, size - used);

    struct fs_options all = options_default();
    ztfs_error error;
    if (options_parse(&all, text, SCOPE_MOUNT, false, &error) == 0) {
        struct open_options options = {.steps = all.model.steps,
                                       .step_count = min_u64(all.model.step_count, STEPS_MAX)};
        for (size_t i = 0; i < options.step_count; i++)
            if (options.steps[i].input)
                options.steps[i].input = model;
        fuzz_open(model, &options);
    }
    options_release(&all.model);
    return 0;
}
