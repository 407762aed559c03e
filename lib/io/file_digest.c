#include "file_digest.h"

#define PIECE (16 * MIB)

int file_digest(struct digest *out, struct file *file, enum digest_algorithm algorithm,
                const ztfs_progress *progress, ztfs_error *error)
{
    AUTO_FREE struct hasher *hasher = hasher_new(algorithm);
    if (!hasher)
        return fail_memory(error);
    for (uint64_t done = 0, size = file->bytes.size; done < size;) {
        size_t length = min_u64(PIECE, size - done);
        hasher_update(hasher, file->bytes.data + done, length);
        file_advise(file, done, length, ZTFS_EVICT_MAP);
        done += length;
        if (file_check(file, error) || progress_report(progress, done, size, error))
            return -1;
    }
    *out = hasher_finish(hasher);
    return 0;
}
