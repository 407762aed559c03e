/* One of a model's side files, for a program. */
#include "side_files.h"

#define READ_FILE_MAX (1024 * MIB)

static int read_whole(ztfs_buffer *out, ztfs_model *scratch, const char *path, ztfs_error *error)
{
    ztfs_storage *content = NULL;
    if (!scratch->options.no_config && side_file_open(&content, scratch, scratch, path, error))
        return -1;
    if (!content)
        return fail(error, ENOENT, "%s: the model has no file '%.200s'", scratch->info.entry, path);
    if (content->size > READ_FILE_MAX)
        return fail(error, EFBIG, "%s: larger than the limit of 1 GiB", path);
    AUTO_FREE uint8_t *data = calloc(content->size + 1, 1);
    if (!data)
        return fail_memory(error);
    if (storage_read_verified(content, data, 0, content->size, error))
        return -1;
    *out = (ztfs_buffer){data, content->size};
    data = NULL;
    return 0;
}

/* A model never changes, so another one keeps what is opened. */
int ztfs_read_file(ztfs_buffer *out, ztfs_model *model, const char *path, ztfs_error *error)
{
    ztfs_model *scratch = model_derive(ztfs_tensors(model), error);
    int result = scratch ? read_whole(out, scratch, path, error) : -1;
    ztfs_close(scratch);
    return result;
}
