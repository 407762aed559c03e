/* A staged file that is itself a model gives its tensors, instead of becoming one. */
#include "plan.h"

#define ARRAY_SUFFIX ".npy" /* one nameless array, which takes the file's name */

enum {
    IMPORT_CACHE_SIZE = 32 << 20, /* an import is read once, from start to end */
    /* An open model costs a descriptor. Past this many in a batch, small ones go to memory. */
    MAX_OPEN_IMPORTS = 64,
    SMALL_IMPORT_SIZE = 1 << 20,
};

static bool has_array_suffix(const char *name)
{
    size_t length = strlen(name), tail = strlen(ARRAY_SUFFIX);
    return length > tail && strcasecmp(name + length - tail, ARRAY_SUFFIX) == 0;
}

/* The library's messages start with the file's name, and ours will start with its path. */
static void drop_name(ztfs_error *error, const char *name)
{
    size_t length = strlen(name);
    char *text = error->message;
    if (strncmp(text, name, length) == 0 && strncmp(text + length, ": ", 2) == 0)
        memmove(text, text + length + 2, strlen(text + length + 2) + 1);
}

/* Leaves `*out` NULL if the file is no model. */
static int open_model(ztfs_model **out, struct batch *batch, const struct item *file,
                      ztfs_error *error)
{
    const ztfs_options *mount = &batch->staging->volume->mount->options->model;
    const ztfs_options options = {.cache_size = IMPORT_CACHE_SIZE,
                                  .strict = mount->strict,
                                  .constants = mount->constants,
                                  .formats = mount->formats,
                                  .run_lister = mount->run_lister,
                                  .lister_context = mount->lister_context};
    int fd;
    if (spool_open(batch->staging->spool, file->file, &fd, error) != 0)
        return -1;
    int result =
        ztfs_recognize(fd, file->name) ? ztfs_open_fd(out, fd, file->name, &options, error) : 0;
    close(fd);
    int code = result == 0 ? 0 : error->code;
    if (code != 0)
        drop_name(error, file->name);
    if (code != 0 && code != ENOMEM && code != EMFILE && code != ENFILE && code != EIO)
        error->code = EINVAL;
    return result;
}

static bool same_kind(const ztfs_object *a, const ztfs_object *b)
{
    if (strcmp(a->layout, b->layout) != 0 || a->part_count != b->part_count)
        return false;
    for (size_t i = 0; i < a->part_count; i++)
        if (strcmp(a->parts[i].role, b->parts[i].role) != 0 ||
            !parts_agree_in_type(&a->parts[i], &b->parts[i]))
            return false;
    return true;
}

static bool is_small(const ztfs_info *info)
{
    uint64_t room = SMALL_IMPORT_SIZE;
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        for (size_t part = 0; part < object->part_count; part++) {
            if (object->parts[part].nbytes > room)
                return false;
            room -= object->parts[part].nbytes;
        }
    }
    return true;
}

static int read_into_memory(ztfs_input *input, struct batch *batch, ztfs_error *error)
{
    const ztfs_part *part = input->part;
    struct possession *memory = batch_keep(batch, NULL, part->nbytes);
    if (!memory)
        return fail_memory(error);
    *input = (ztfs_input){.bytes = memory->bytes, .fd = -1};
    return ztfs_read(part, memory->bytes, 0, part->nbytes, error);
}

static int import_object(struct batch *batch, const ztfs_object *source, const char *name,
                         bool to_memory, ztfs_error *error)
{
    const ztfs_object *existing = ztfs_find(batch->model, name);
    if (existing && !same_kind(existing, source))
        return fail(error, EINVAL,
                    "it would change the type or layout of '%s' from %s %s to %s %s; to do that, "
                    "stage the tensor with a sidecar",
                    name, existing->layout, ztfs_dtype_name(existing->parts[0].dtype),
                    source->layout, ztfs_dtype_name(source->parts[0].dtype));
    AUTO_FREE ztfs_input *inputs = calloc(source->part_count, sizeof *inputs);
    if (!inputs)
        return fail_memory(error);
    for (size_t i = 0; i < source->part_count; i++) {
        inputs[i] = (ztfs_input){.part = &source->parts[i], .fd = -1};
        if (to_memory && read_into_memory(&inputs[i], batch, error) != 0)
            return -1;
    }
    ztfs_object object = *source;
    object.name = name;
    ztfs_encoding encoding = object_encoding(existing);
    return batch_add(batch, &object, inputs, &encoding, error);
}

static int import_model(struct batch *batch, ztfs_model *model, const char *name, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    if (info->skipped_count > 0)
        return fail(error, EINVAL, "importing it would skip '%s': %s", info->skipped[0].name,
                    info->skipped[0].reason);
    if (info->object_count == 0)
        return fail(error, EINVAL, "it is a model without tensors");

    bool to_memory = batch->open_imports >= MAX_OPEN_IMPORTS && is_small(info);
    if (!to_memory && !batch_keep(batch, ztfs_retain(model), 0))
        return fail_memory(error);
    batch->open_imports += !to_memory;

    if (info->object_count == 1 && has_array_suffix(name)) {
        AUTO_FREE char *stem = strndup(name, strlen(name) - strlen(ARRAY_SUFFIX));
        return stem ? import_object(batch, info->objects[0], stem, to_memory, error)
                    : fail_memory(error);
    }
    for (size_t i = 0; i < info->object_count; i++)
        if (import_object(batch, info->objects[i], info->objects[i]->name, to_memory, error) != 0)
            return -1;
    return 0;
}

int plan_import(struct batch *batch, struct item *file, const char *name, ztfs_error *error)
{
    ztfs_model *model = NULL;
    if (strchr(file->name, '.') && open_model(&model, batch, file, error) != 0)
        return -1;
    if (!model)
        return 0;
    int result = import_model(batch, model, name, error);
    ztfs_close(model);
    lock(batch->staging);
    file->consumed = file->consumed_as_model = result == 0;
    unlock(batch->staging);
    return result;
}
