/* The input is lines of NAME=VALUE, then a NUL and a config.json. Every path is the model's own. */
#include "harness.h"

#define STEPS_MAX 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *model;
    if (!model)
        model = strdup(fuzz_write_llama());
    AUTO_FREE char *text = strndup((const char *)data, size);
    size_t used = min_u64(strlen(text) + 1, size), count = 0;
    fuzz_write("config.json", data + used, size - used);

    ztfs_step steps[STEPS_MAX];
    for (char *rest = text; rest && count < STEPS_MAX; count++) {
        char *line = strsep(&rest, "\n");
        steps[count].name = strsep(&line, "=");
        steps[count].value = line;
        if (ztfs_step_input(&steps[count]) > 0)
            steps[count].value = model;
    }
    return fuzz_open(model, &(ztfs_options){.steps = steps, .step_count = count});
}
