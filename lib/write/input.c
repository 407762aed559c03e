/* Every kind of input as a storage, so that the rest of the writer knows only one. */
#include "plan.h"

#include <fcntl.h>

struct input {
    ztfs_storage storage;
    ztfs_input given;
};

static int read_memory(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    (void)error;
    memcpy(out, (const uint8_t *)((struct input *)storage)->given.bytes + offset, length);
    return 0;
}

static int open_input(const ztfs_input *given)
{
    return openat(given->fd, given->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static int read_file(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                     ztfs_error *error)
{
    const ztfs_input *given = &((struct input *)storage)->given;
    AUTO_CLOSE int opened = -1;
    if (given->path && (opened = open_input(given)) < 0)
        return fail_errno(error, "cannot open %s", given->path);
    if (pread_all(given->path ? opened : given->fd, out, length, offset) < 0)
        return fail_errno(error, "cannot read %" PRIu64 " bytes of input", storage->size);
    return 0;
}

static const struct storage_ops memory_ops = {.encoding = "memory", .read = read_memory};
static const struct storage_ops file_ops = {.encoding = "file", .read = read_file};

ztfs_storage *input_storage(ztfs_model *arena, const ztfs_input *input, uint64_t size,
                            ztfs_error *error)
{
    if (input->part) {
        if (input->part->storage && input->part->nbytes == size)
            return input->part->storage;
        ztfs_error_set(error, EINVAL, "the input is not a model's part of %" PRIu64 " bytes", size);
        return NULL;
    }

    struct input *made =
        storage_new(arena, sizeof *made, input->bytes ? &memory_ops : &file_ops, NULL, size, error);
    if (!made)
        return NULL;
    made->given = *input;
    if (input->path &&
        !(made->given.path = model_copy(arena, input->path, strlen(input->path) + 1))) {
        (void)fail_memory(error);
        return NULL;
    }
    return &made->storage;
}

/* Whatever fails here is left for the reading that follows to report. */
void input_clone(struct sink *sink, const ztfs_storage *storage, uint64_t length)
{
    if (length < MIN_CLONE)
        return;
    if (storage->ops == &file_ops) {
        const ztfs_input *given = &((const struct input *)storage)->given;
        AUTO_CLOSE int opened = given->path ? open_input(given) : -1;
        sink_clone(sink, given->path ? opened : given->fd, 0, length);
    } else if (storage_mapped(storage) && !file_is_sparse(storage->file)) {
        ztfs_error ignored;
        uint64_t offset = storage->offset;
        int fd = file_descriptor(storage->file, &offset, length, &ignored);
        sink_clone(sink, fd, offset, length);
    }
}

static int write_piece(void *sink, ztfs_bytes piece, ztfs_error *error)
{
    return sink_write(sink, piece, error);
}

int ztfs_save_part(const ztfs_part *part, uint64_t length, int fd, const char *name,
                   ztfs_error *error)
{
    if (length > part->nbytes)
        return fail(error, ERANGE, "%s: the part has only %" PRIu64 " bytes", name, part->nbytes);
    if (ztfs_check(part, error) < 0)
        return -1;
    struct sink sink = {fd, name, .scratch = true};
    input_clone(&sink, part->storage, length);
    return storage_scan_range(part->storage, 0, length, write_piece, &sink, error);
}

static bool model_reads_file(const ztfs_model *model, const struct stat *file)
{
    for (; model; model = model->parent) {
        for (size_t i = 0; i < model->file_count; i++)
            if (same_inode(&model->files[i].file->status, file))
                return true;
        if (model_reads_file(model->overlay, file))
            return true;
    }
    return false;
}

static bool input_is_file(const ztfs_storage *storage, const struct stat *file)
{
    if (storage->ops != &file_ops || storage->size == 0)
        return false;
    const ztfs_input *given = &((const struct input *)storage)->given;
    struct stat status;
    int result =
        given->path ? fstatat(given->fd, given->path, &status, 0) : fstat(given->fd, &status);
    return result == 0 && same_inode(&status, file);
}

bool writer_reads_file(const ztfs_writer *writer, const struct stat *file)
{
    const ztfs_model *searched = NULL;
    for (size_t i = 0; i < writer->blob_count; i++) {
        const ztfs_storage *storage = writer->blobs[i]->part->storage;
        if (input_is_file(storage, file) ||
            (storage->model != searched && model_reads_file(storage->model, file)))
            return true;
        searched = storage->model;
    }
    return false;
}
