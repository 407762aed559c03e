/* PyTorch saves `x.conj()` and some negated views as the bytes of `x` and a flag. */
#include "checkpoint.h"

struct negated {
    ztfs_storage base;
    uint8_t first;  /* the offset of the first byte with a sign bit to flip */
    uint8_t period; /* and the distance to the next */
};

static int read_negated(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    const struct negated *negated = (struct negated *)storage;
    if (storage_read(storage->inner, out, offset, length, error) < 0)
        return -1;
    size_t period = negated->period;
    for (size_t i = (negated->first + period - offset % period) % period; i < length; i += period)
        ((uint8_t *)out)[i] ^= 0x80;
    return 0;
}

ztfs_storage *storage_negate(ztfs_model *model, ztfs_storage *inner, size_t width, bool even,
                             bool odd, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "negated", .read = read_negated};
    struct negated *negated = storage_new(model, sizeof *negated, &ops, inner, inner->size, error);
    if (!negated)
        return NULL;
    negated->first = (even ? width : 2 * width) - 1;
    negated->period = even && odd ? width : 2 * width;
    return &negated->base;
}
