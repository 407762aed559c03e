/*
 * GGUF, versions 2 and 3. All numbers have one byte order, which the version gives away.
 *
 *     "GGUF"  u32 version  u64 tensor count  u64 key count
 *     keys      string key, u32 value type, value
 *     tensors   string name, u32 rank, u64 sides (innermost first), u32 ggml type, u64 offset
 *     padding   to a multiple of general.alignment, 32 by default
 *     data      the offsets count from here
 *
 * A string is a u64 length and that many bytes. An array is a u32 element type, a u64 count and
 * the elements. A split model is several such files, NAME-00001-of-00003.gguf and so on, each with
 * the keys split.no and split.count. The first has the model's other keys.
 */
#pragma once

#include "cursor.h"
#include "model/ggml_types.h"
#include "model/tally.h"

#define GGUF_DEFAULT_ALIGNMENT 32

/* One file, read up to its table of tensors. */
struct gguf_header {
    struct file *file;
    struct cursor cursor; /* ends at the file's end or the limit on headers */
    uint64_t tensor_count;
    uint64_t alignment;
    uint64_t split_number;  /* from 0 */
    uint64_t split_count;   /* 0 or 1 in a file that is whole */
    uint64_t split_tensors; /* in all splits together, or 0 if unstated */
};

/* Puts the keys and their values in `keys`, as the entries of a CBOR map. */
int gguf_read_header(struct gguf_header *header, struct buffer *keys, ztfs_model *model,
                     struct file *file, ztfs_error *error);

/* Fails if the header's cursor has: as truncated, or as over the limit. */
int gguf_check_cursor(const struct gguf_header *header, ztfs_error *error);

static inline ztfs_bytes gguf_take_string(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_u64(cursor));
}

/* Reads the table of tensors, and adds them to the model. */
int gguf_read_tensors(struct gguf_header *header, ztfs_model *model, ztfs_error *error);

/* Whether it is known how a big-endian machine stores this type. */
bool gguf_can_swap(const struct ggml_type *type);

/* The little-endian form of such a tensor. */
ztfs_storage *gguf_swap(ztfs_model *model, ztfs_storage *inner, const struct ggml_type *type,
                        ztfs_error *error);

/* Writing the keys of one file. */
struct gguf_keys {
    ztfs_model *model;
    struct file *original;   /* gives the keys their order and types, or is NULL */
    ztfs_bytes architecture; /* the value of general.architecture */
    struct tally *misfits;   /* takes the keys whose values do not fit; without it they fail */

    uint64_t count, alignment; /* of what was put */
};

/* A null attribute is left out. */
int gguf_put_keys(struct buffer *out, struct gguf_keys *job, ztfs_bytes attributes,
                  ztfs_error *error);
