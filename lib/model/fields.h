/*
 * Reading the fields of a validated CBOR map, for .zt manifests and sidecars. Each getter fails
 * with EINVAL and a message that names `key` if the value is absent or of another kind.
 */
#pragma once

#include "encoding/cbor.h"

/*
 * Finds the value of each of `count` keys in one pass; the others become absent. Returns the first
 * key of the map that was not asked for, or an absent value.
 */
ztfs_bytes fields_gather(ztfs_bytes *values, ztfs_bytes map, const char *const *keys, size_t count);

int field_uint(uint64_t *out, ztfs_bytes value, const char *key, ztfs_error *error);
int field_text(ztfs_bytes *out, ztfs_bytes value, const char *key, ztfs_error *error);
int field_map(ztfs_bytes value, const char *key, ztfs_error *error);
int field_shape(uint64_t shape[ZTFS_MAX_RANK], size_t *rank, ztfs_bytes value, ztfs_error *error);

/* For the writers that spell "absent" as null. */
static inline ztfs_bytes absent_if_null(ztfs_bytes value)
{
    return cbor_kind(value) == CBOR_NULL ? (ztfs_bytes){0} : value;
}

/*
 * Understands a dtype or a logical type by any of its usual names: "f32", "float32", "torch.float",
 * "<f4", "BOOL". `*type` becomes a static string, or NULL for a plain dtype.
 */
bool element_type_parse(ztfs_dtype *dtype, const char **type, ztfs_bytes spelling);
