/*
 * What the known layouts and logical types demand of an object: of its description (profiles.c),
 * and of its bytes (data_rules.c). Errors are EINVAL, and name the part where that helps; the
 * caller names the object.
 */
#pragma once

#include "storage/storage.h"

#define LAYOUT_DENSE "dense"
#define LAYOUT_CSR "zt.sparse_csr/1"
#define LAYOUT_COO "zt.sparse_coo/1"
#define LAYOUT_QUANT_GROUP "zt.quant_group/1"
#define LAYOUT_MX "zt.mx/1"

/* ---- Descriptions. Their parts may come in any order. -------------------------------------- */

/* ztfs_validate() for a description whose strings and attributes are known to be well formed. */
int profile_check(const ztfs_object *object, ztfs_error *error);

/*
 * The same for one whose `parts` may have the size ZTFS_SIZE_UNSTATED, which is replaced wherever
 * the layout determines it.
 */
int profile_complete(const ztfs_object *object, ztfs_part *parts, ztfs_error *error);

/* Whether the layout is "gguf.<type>/1". */
bool layout_is_gguf(const char *layout);

/* For qsort(): puts parts in bytewise order of role. */
int compare_by_role(const void *a, const void *b);

/* ---- Bytes, of an object whose description has passed -------------------------------------- */

/* The rules of a part's type, for whoever streams the part anyway. */
struct element_rules {
    bool only_zero_or_one; /* bool */
    bool padded_last_byte; /* an odd number of f4_e2m1 elements: the spare nibble is zero */
    uint64_t nbytes;
};

/* `part` is one of the object's. Needs no storage. */
struct element_rules element_rules_of(const ztfs_object *object, const ztfs_part *part);

static inline bool element_rules_apply(const struct element_rules *rules)
{
    return rules->only_zero_or_one || rules->padded_last_byte;
}

/* Checks the bytes at `offset` of the part. Pieces may come in any order, on any thread. */
int element_rules_check(const struct element_rules *rules, uint64_t offset, ztfs_bytes piece,
                        ztfs_error *error);

/*
 * Checks the indices of a CSR or COO object, reading its parts' storages in bounded memory and
 * without their checksums. Any other layout passes unread.
 */
int profile_check_indices(const ztfs_object *object, ztfs_error *error);

/* All of the above for one object. It reads only the parts that have rules. */
int profile_check_data(const ztfs_object *object, ztfs_error *error);
