/* The input is a file beside a model, which may be a pickle. */
#include "harness.h"

#include "source/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct file *file;
    ztfs_error error;
    if (file_open(&file, NULL, fuzz_write("training_args.bin", data, size), &error) == 0) {
        (void)screen_for_pickle(file, &error);
        file_close(file);
    }
    return 0;
}
