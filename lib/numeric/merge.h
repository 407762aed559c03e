/*
 * The arithmetic of merging, as storages of f32 over storages of f32. They compute only the range
 * that is read, on the reader's thread, and an element's bits do not depend on that range. They
 * must be read in whole elements, into aligned memory. Each is NULL after filling the error.
 */
#pragma once

#include "storage/storage.h"

/* `base` + the sum of weights[i] * (others[i] - `base`), for up to ZTFS_MAX_STEPS of one size. */
ztfs_storage *storage_mixed(ztfs_model *model, ztfs_storage *base, ztfs_storage *const *others,
                            const float *weights, size_t count, ztfs_error *error);

/* A matrix of `rows` by `columns`, as the product of two thin ones. */
struct low_rank {
    uint64_t rows, columns, rank;
    ztfs_storage *left;    /* `rows` by `rank` */
    ztfs_storage *right;   /* `rank` by `columns` */
    bool left_transposed;  /* it is stored as `rank` by `rows` */
    bool right_transposed; /* likewise */
    float scale;
};

#define LOW_RANK_MAX 8192
#define RIGHT_FACTOR_MAX (256 * MIB) /* as f32: it is the one that must be in memory whole */

/* `base` + scale * left * right. The sizes must agree, and none is 0. */
ztfs_storage *storage_plus_low_rank(ztfs_model *model, ztfs_storage *base,
                                    const struct low_rank *term, ztfs_error *error);

/*
 * The matrix, with each row or each column scaled to the length that `lengths` gives it. The first
 * read of a row reads all of that row, and the first of a column reads the whole matrix.
 */
ztfs_storage *storage_normalized(ztfs_model *model, ztfs_storage *matrix, ztfs_storage *lengths,
                                 bool by_column, ztfs_error *error);

/* For these storages themselves. */
static inline int read_floats(ztfs_storage *storage, float *out, uint64_t first, size_t count,
                              ztfs_error *error)
{
    return storage_read(storage, out, first * sizeof *out, count * sizeof *out, error);
}
