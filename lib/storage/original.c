/* The file of the source that a part is a copy of. */
#include "storage.h"

bool ztfs_find_original(ztfs_original *out, const ztfs_part *part)
{
    const struct file *file = NULL;
    for (uint64_t start = 0; start < part->nbytes;) {
        const ztfs_storage *piece = storage_piece_at(part->storage, &(uint64_t){start});
        file = file ? file : piece->file;
        if (!storage_mapped(piece) || piece->offset != start || !file_same(piece->file, file))
            return false;
        start += piece->size;
    }
    if (!file || file->size != part->nbytes)
        return false;
    ztfs_error ignored; /* reading it the ordinary way will tell */
    int fd = file_is_whole(file) ? file_descriptor(file, &(uint64_t){0}, file->size, &ignored) : -1;
    *out = (ztfs_original){.path = file->path, .fd = fd};
    return true;
}
