/* Raw deflate streams. Damage fails with EIO. */
#pragma once

#include "model/builder.h"

/* The `size` bytes that the raw storage `stored` inflates to. NULL after filling the error. */
ztfs_storage *storage_deflate(ztfs_model *model, ztfs_storage *stored, uint64_t size,
                              ztfs_error *error);

/* Where a stream lies. */
struct deflated {
    const struct file *file;
    uint64_t offset, size;
};

/* Inflates only the first `length` bytes. */
int inflate_start(struct deflated stored, void *out, size_t length, ztfs_error *error);
