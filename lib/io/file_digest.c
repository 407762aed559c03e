#include "file_digest.h"

#define PIECE (16 * MIB)

int file_digest(struct digest *out, struct file *file, enum digest_algorithm algorithm,
                const ztfs_progress *progress, ztfs_error *error)
{
    AUTO_FREE struct hasher *hasher = hasher_new(algorithm);
    if (!hasher)
        return fail_memory(error);
    AUTO_FREE void *spare = NULL;
    for (uint64_t done = 0, size = file->size; done < size;) {
        size_t length = min_u64(PIECE, size - done);
        file_expect_range(file, done, min_u64(length + file_window(file), size - done));
        const uint8_t *piece = file_view(file, &spare, done, length, error);
        if (!piece)
            return -1;
        hasher_update(hasher, piece, length);
        file_advise(file, done, length, ZTFS_EVICT_MAP);
        done += length;
        if (file_check(file, error) || progress_report(progress, done, size, error))
            return -1;
    }
    *out = hasher_finish(hasher);
    return 0;
}
