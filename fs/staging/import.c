/* A staged file that is itself a model gives its tensors, instead of becoming one. */
#include "arena.h"
#include "batch.h"

enum {
    IMPORT_CACHE_SIZE = 32 << 20, /* an import is read once, from start to end */
    /* An open model costs a descriptor. Past this many in a batch, small ones are copied. */
    MAX_OPEN_IMPORTS = 64,
    SMALL_IMPORT_SIZE = 1 << 20,
    MAX_ARRAY_HEADER = 4096, /* far above that of any array of numbers */
};

/*
 * NumPy's open_memmap closes a new file after its header, and opens it again for the rest. The
 * header is a few bytes of magic, version and length, and then one line of text.
 */
static bool is_only_a_header(int fd, const struct item *file)
{
    enum { TEXT_START = 12 };
    char text[MAX_ARRAY_HEADER];
    return array_stem_length(file->name) > 0 && file->size > TEXT_START &&
           file->size <= sizeof text && pread_all(fd, text, file->size, 0) == 0 &&
           memchr(text + TEXT_START, '\n', file->size - TEXT_START) == text + file->size - 1;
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
    const struct open_options *mount = &batch->staging->volume->mount->options->model;
    const struct open_options options = {.cache_size = IMPORT_CACHE_SIZE,
                                         .strict = mount->strict,
                                         .constants = mount->constants,
                                         .formats = mount->formats,
                                         .run_lister = mount->run_lister,
                                         .lister_context = mount->lister_context};
    AUTO_CLOSE int fd = spool_open(batch->staging->spool, file->file, error);
    if (fd < 0)
        return -1;
    if (!ztfs_recognize(fd, file->name) ||
        ztfs_open_fd_with(out, fd, file->name, &options, error) == 0)
        return 0;
    drop_name(error, file->name);
    int code = error->code;
    if (code == ENOMEM || code == EMFILE || code == ENFILE || code == EIO)
        return -1;
    error->code = EINVAL;
    return !batch->is_held && is_only_a_header(fd, file) ? WAITING : -1;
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

static struct import *add_import(struct batch *batch)
{
    struct import *import = arena_alloc(&batch->arena, sizeof *import);
    if (import) {
        import->next = batch->imports;
        batch->imports = import;
    }
    return import;
}

/* Blocks and 8-bit floats are not meant: they have been rounded already, and may have scales. */
static bool are_floats_for(const ztfs_object *source, const ztfs_object *existing)
{
    return ztfs_holds_floats(existing) && ztfs_holds_floats(source) &&
           strcmp(source->layout, "dense") == 0 && !source->parts[0].type &&
           source->rank == existing->rank &&
           (source->rank == 0 ||
            memcmp(source->shape, existing->shape, source->rank * sizeof *source->shape) == 0);
}

/* Makes `input` a new file in the spool that lasts as long as the plan. A descriptor, or -1. */
static int open_scratch(ztfs_input *input, struct batch *batch, ztfs_error *error)
{
    struct spool *spool = batch->staging->spool;
    struct import *import = add_import(batch);
    uint64_t file;
    int fd = import ? spool_create(spool, &file, true, error) : fail_memory(error);
    if (fd >= 0) {
        import->file = file;
        import->name = file_name_of(file);
        *input = (ztfs_input){.fd = spool_directory(spool), .path = import->name.text};
    }
    return fd;
}

static int import_object(struct batch *batch, const ztfs_object *source, const char *name,
                         bool copies, ztfs_error *error)
{
    const ztfs_object *existing = ztfs_find(batch->model, name);
    bool encodes = existing && !same_kind(existing, source);
    if (encodes && !are_floats_for(source, existing))
        return fail(error, EINVAL,
                    "it would change the type or layout of '%s' from %s %s to %s %s; to do that, "
                    "stage the tensor with a sidecar%s",
                    name, existing->layout, ztfs_dtype_name(existing->parts[0].dtype),
                    source->layout, ztfs_dtype_name(source->parts[0].dtype),
                    ztfs_holds_floats(existing) ? "; only floats of its shape are encoded" : "");
    AUTO_FREE ztfs_input *inputs = calloc(source->part_count, sizeof *inputs);
    if (!inputs)
        return fail_memory(error);
    for (size_t i = 0; i < source->part_count; i++) {
        const ztfs_part *part = &source->parts[i];
        inputs[i] = (ztfs_input){.part = part, .fd = -1};
        if (!encodes && !copies)
            continue;
        AUTO_CLOSE int fd = open_scratch(&inputs[i], batch, error);
        if (fd < 0 || (encodes ? ztfs_encode(fd, batch->model, existing, source, error)
                               : ztfs_save_part(part, part->nbytes, fd,
                                                spool_path(batch->staging->spool), error)) != 0) {
            if (error->code == ERANGE || error->code == ENOTSUP)
                error->code = EINVAL;
            return -1;
        }
    }
    ztfs_object object = encodes ? *existing : *source;
    object.name = name;
    ztfs_encoding encoding = object_encoding(existing);
    if (batch_add(batch, &object, inputs, &encoding, error) != 0)
        return -1;
    ztfs_writer_only_if_changed(batch->writer, name);
    return 0;
}

static int import_model(struct batch *batch, ztfs_model *model, const char *name, bool copies,
                        ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    if (info->skipped_count > 0)
        return fail(error, EINVAL, "importing it would skip '%s': %s", info->skipped[0].name,
                    info->skipped[0].reason);
    if (info->object_count == 0)
        return fail(error, EINVAL, "it is a model without tensors");

    if (!copies) {
        struct import *import = add_import(batch);
        if (!import)
            return fail_memory(error);
        import->model = ztfs_retain(model);
        batch->open_imports++;
    }

    if (info->object_count == 1 && array_stem_length(name) > 0) {
        AUTO_FREE char *stem = strndup(name, array_stem_length(name));
        return stem ? import_object(batch, info->objects[0], stem, copies, error)
                    : fail_memory(error);
    }
    for (size_t i = 0; i < info->object_count; i++)
        if (import_object(batch, info->objects[i], info->objects[i]->name, copies, error) != 0)
            return -1;
    return 0;
}

int plan_import(struct batch *batch, struct item *file, const char *name, ztfs_error *error)
{
    ztfs_model *model = NULL;
    int result = strchr(file->name, '.') ? open_model(&model, batch, file, error) : 0;
    if (!model)
        return result;
    bool copies = batch->open_imports >= MAX_OPEN_IMPORTS && file->size <= SMALL_IMPORT_SIZE;
    result = import_model(batch, model, name, copies, error);
    ztfs_close(model);
    return result == 0 ? batch_consume(batch, file, EVENT_IMPORT, error) : -1;
}
