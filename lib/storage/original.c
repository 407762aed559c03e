/* The file of the source that a part is a copy of, if perhaps with other bytes in places. */
#include "storage.h"

/* Whether the piece, which begins at `start` in its part, is the same bytes of that file. */
static bool lies_in_place(const ztfs_storage *piece, uint64_t start, const struct file *file)
{
    return storage_mapped(piece) && piece->offset == start && file_same(piece->file, file);
}

static ztfs_storage *piece_from(ztfs_storage *content, uint64_t start)
{
    return storage_piece_at(content, &start);
}

static const struct file *find_file(ztfs_storage *content)
{
    for (uint64_t start = 0; start < content->size;) {
        const ztfs_storage *piece = piece_from(content, start);
        if (lies_in_place(piece, start, piece->file) && piece->file->size == content->size)
            return piece->file;
        start += piece->size;
    }
    return NULL;
}

bool ztfs_find_original(ztfs_original *out, const ztfs_part *part)
{
    const struct file *file = find_file(part->storage);
    if (!file)
        return false;
    ztfs_error never; /* an empty range is always there */
    int fd = file_is_whole(file) ? file_descriptor(file, &(uint64_t){0}, 0, &never) : -1;
    *out = (ztfs_original){.path = file->path, .fd = fd};
    for (uint64_t start = 0; start < file->size;) {
        const ztfs_storage *piece = piece_from(part->storage, start);
        out->changed += lies_in_place(piece, start, file) ? 0 : piece->size;
        start += piece->size;
    }
    return true;
}

struct patch {
    int fd;
    uint64_t offset;
};

static int write_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct patch *patch = context;
    if (pwrite_all(patch->fd, piece.data, piece.size, patch->offset) < 0)
        return fail_errno(error, "cannot write the changes");
    patch->offset += piece.size;
    return 0;
}

int ztfs_patch_original(int fd, const ztfs_part *part, ztfs_error *error)
{
    const struct file *file = find_file(part->storage);
    if (!file)
        return fail(error, EINVAL, "the part is not a copy of a file");
    for (uint64_t start = 0; start < file->size;) {
        ztfs_storage *piece = piece_from(part->storage, start);
        if (!lies_in_place(piece, start, file) &&
            storage_scan(piece, write_piece, &(struct patch){fd, start}, error))
            return -1;
        start += piece->size;
    }
    return storage_health(part->storage, error);
}
