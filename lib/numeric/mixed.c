/* A weighted mix of tensors, measured from one of them. */
#include "merge.h"
#include "merge_kernels.h"

#define CHUNK 4096 /* elements: three of these stay in the processor's nearest cache */

/* Its inputs are the base, then the others. */
struct mixed {
    ztfs_storage storage;
    float weights[];
};

static int read_mixed(ztfs_storage *storage, void *bytes, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    const struct mixed *mixed = (const struct mixed *)storage;
    const struct merge_kernels *kernels = merge_kernels(0);
    size_t count = length / sizeof(float), room = min_u64(count, CHUNK);
    AUTO_FREE float *other = malloc(2 * room * sizeof *other);
    if (!other)
        return fail_memory(error);
    for (size_t done = 0; done < count; done += room) {
        uint64_t first = offset / sizeof(float) + done;
        size_t now = min_u64(room, count - done);
        float *out = (float *)bytes + done;
        if (read_floats(storage->inputs[0], out, first, now, error))
            return -1;
        const float *base =
            storage->input_count > 2 ? memcpy(other + room, out, now * sizeof *out) : out;
        for (size_t i = 1; i < storage->input_count; i++) {
            if (read_floats(storage->inputs[i], other, first, now, error))
                return -1;
            kernels->add_difference(out, other, base, mixed->weights[i - 1], now);
        }
    }
    return 0;
}

ztfs_storage *storage_mixed(ztfs_model *model, ztfs_storage *base, ztfs_storage *const *others,
                            const float *weights, size_t count, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "computed", .read = read_mixed};
    ztfs_storage *inputs[ZTFS_MAX_STEPS + 1] = {base};
    for (size_t i = 0; i < count; i++)
        inputs[i + 1] = others[i];
    struct mixed *mixed = storage_new_over(model, sizeof *mixed + count * sizeof *weights, &ops,
                                           inputs, count + 1, base->size, error);
    if (!mixed)
        return NULL;
    memcpy(mixed->weights, weights, count * sizeof *weights);
    return &mixed->storage;
}
