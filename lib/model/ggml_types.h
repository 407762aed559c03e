/* The tensor types of ggml, which GGUF names by id and the `gguf.<type>/1` layouts by name. */
#pragma once

#include "util.h"

struct ggml_type {
    const char *name;   /* in lower case: "q4_k" */
    const char *layout; /* "gguf.q4_k/1"; NULL for a plain number, which is dense */
    ztfs_dtype dtype;   /* ZTFS_U8 for blocks */
    uint32_t elems_per_block;
    uint32_t block_bytes;
};

/* Each is NULL for a type that is unknown or that ggml has withdrawn. */
const struct ggml_type *ggml_type_by_id(uint32_t id);
const struct ggml_type *ggml_type_by_name(ztfs_bytes name);
const struct ggml_type *ggml_type_by_layout(const char *layout);

uint32_t ggml_type_id(const struct ggml_type *type);
