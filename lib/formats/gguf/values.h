/* The values of GGUF's keys, which have widths and element types that attributes lack. */
#pragma once

#include "buffer.h"
#include "cursor.h"
#include "encoding/cbor.h"

/* So that the attributes still fit in CBOR's depth inside a .zt manifest. Real files nest 1. */
#define MAX_ARRAY_DEPTH (CBOR_MAX_DEPTH / 2)

enum value_type { U8, I8, U16, I16, U32, I32, F32, BOOL, STRING, ARRAY, U64, I64, F64, TYPE_COUNT };

/* The fewest bytes that a value takes, which for a number is its width. */
extern const uint8_t gguf_value_sizes[TYPE_COUNT];

/* `element` within `depth` arrays. */
struct key_type {
    enum value_type element;
    unsigned depth;
};

/* The type of the value at the cursor, which starts with its type. False if it does not tell. */
bool gguf_stored_type(struct key_type *out, struct cursor cursor);

/* Moves past such a value, and puts it in little-endian order unless `out` is NULL. */
void gguf_copy_value(struct buffer *out, struct cursor *cursor);

/* The type that suits a value of CBOR best, which may still not fit. */
struct key_type gguf_natural_type(ztfs_bytes value);

/* Changes `*type` to what llama.cpp expects of the key. False if it expects nothing. */
bool gguf_expected_type(struct key_type *type, ztfs_bytes key, ztfs_bytes architecture);

/* Puts the type and the value. False, after putting rubbish, if the value does not fit. */
bool gguf_put_value(struct buffer *out, struct key_type type, ztfs_bytes value);

void gguf_put_string(struct buffer *out, ztfs_bytes text);

const char *gguf_type_name(enum value_type type);
