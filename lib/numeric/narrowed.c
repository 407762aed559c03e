/* A storage that shows f64 as f32. */
#include "codec.h"

#include "storage/units.h"

#include <math.h>

#define BATCH_ELEMENTS 1024

struct narrowed {
    ztfs_storage storage;
    bool round_again;
    const char *name;
};

/* Of the two neighbours of an inexact value, the one whose last bit is set. It is never a tie. */
static float to_odd(float nearest, double exact)
{
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    if (bits % 2 == 1 || nearest == exact || isnan(exact))
        return nearest;
    return nextafterf(nearest, exact > nearest ? INFINITY : -INFINITY);
}

static int read_elements(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    const struct narrowed *narrowed = (const struct narrowed *)storage;
    uint64_t first = offset / sizeof(float), count = length / sizeof(float);
    for (size_t done = 0; done < count; done += BATCH_ELEMENTS) {
        double exact[BATCH_ELEMENTS];
        size_t now = min_u64(count - done, BATCH_ELEMENTS);
        if (storage_read(storage->inner, exact, (first + done) * sizeof *exact, now * sizeof *exact,
                         error))
            return -1;
        for (size_t i = 0; i < now; i++) {
            float value = (float)exact[i];
            if (isinf(value) && !isinf(exact[i]))
                return codec_refuse("f32", exact[i],
                                    (struct element_ref){narrowed->name, first + done + i}, error);
            if (narrowed->round_again)
                value = to_odd(value, exact[i]);
            memcpy((uint8_t *)out + (done + i) * sizeof value, &value, sizeof value);
        }
    }
    return 0;
}

static int read_narrowed(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    return read_in_units(storage, read_elements, sizeof(float), out, offset, length, error);
}

static bool same_rounding(const ztfs_storage *a, const ztfs_storage *b)
{
    return ((const struct narrowed *)a)->round_again == ((const struct narrowed *)b)->round_again;
}

ztfs_storage *storage_narrowed(ztfs_model *model, ztfs_storage *inner, bool round_again,
                               const char *name, ztfs_error *error)
{
    static const struct storage_ops ops = {
        .encoding = "computed", .read = read_narrowed, .same = same_rounding};
    struct narrowed *narrowed =
        storage_new(model, sizeof *narrowed, &ops, inner, inner->size / 2, error);
    if (!narrowed)
        return NULL;
    narrowed->round_again = round_again;
    narrowed->name = name;
    return &narrowed->storage;
}
