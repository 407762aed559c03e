/* Storage types and logical types, in the vocabulary of .zt v2. */
#pragma once

#include "half.h"
#include "util.h"

struct logical_type {
    const char *name;
    ztfs_dtype dtype;
    unsigned bits; /* of one element: 4 for f4_e2m1, 64 for complex64 */
};

bool dtype_parse(ztfs_dtype *out, ztfs_bytes name);

/* NULL for NULL, and for a type that is not registered. */
const struct logical_type *logical_type_find(const char *name);

/* The bytes that `count` elements take. False on overflow. An unknown type counts as its dtype. */
bool elements_size(uint64_t *out, ztfs_dtype dtype, const char *type, uint64_t count);
