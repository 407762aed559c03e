/* Storage types, logical types and shapes, in the vocabulary of .zt v2. */
#pragma once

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

/* The product of the dimensions. False on overflow; a zero anywhere makes it 0. */
bool shape_elements(uint64_t *out, const uint64_t *shape, size_t rank);

/* IEEE half precision. Narrowing rounds to nearest, ties to even. */
float half_to_float(uint16_t half);
uint16_t float_to_half(float value);
