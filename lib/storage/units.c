#include "units.h"

int read_in_units(ztfs_storage *storage, unit_reader *read, size_t unit, void *out, uint64_t offset,
                  size_t length, ztfs_error *error)
{
    for (size_t done = 0, piece; done < length; done += piece) {
        uint8_t *next = (uint8_t *)out + done;
        size_t skip = (offset + done) % unit;
        size_t left = length - done;
        if (skip == 0 && left >= unit) {
            piece = left - left % unit;
            if (read(storage, next, offset + done, piece, error) < 0)
                return -1;
        } else {
            uint8_t whole[MAX_UNIT];
            piece = min_u64(unit - skip, left);
            if (read(storage, whole, offset + done - skip, unit, error) < 0)
                return -1;
            memcpy(next, whole + skip, piece);
        }
    }
    return 0;
}
