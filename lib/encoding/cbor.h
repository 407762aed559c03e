/*
 * The CBOR subset of .zt: RFC 8949 core deterministic encoding, without tags.
 *
 * There is no tree. A value is the bytes of exactly one item that was validated or that the
 * encoder wrote, so walking it cannot fail and allocates nothing. Size 0 stands for "absent".
 */
#pragma once

#include "buffer.h"

#define CBOR_MAX_DEPTH 32

enum cbor_kind {
    CBOR_UINT,
    CBOR_NEGATIVE,
    CBOR_BYTES,
    CBOR_TEXT,
    CBOR_ARRAY,
    CBOR_MAP,
    CBOR_FLOAT,
    CBOR_BOOL,
    CBOR_NULL,
    CBOR_ABSENT,
};

/* ---- Untrusted bytes ----------------------------------------------------------------------- */

/* Accepts exactly one deterministic item, which will sit `depth` levels below a root. */
int cbor_validate(ztfs_bytes bytes, unsigned depth, ztfs_error *error);

/*
 * Appends the deterministic form of one item that may have long heads, wide floats, indefinite
 * lengths and unsorted keys. Tags and duplicate keys are still refused.
 */
int cbor_normalize(struct buffer *out, ztfs_bytes bytes, ztfs_error *error);

/* ---- Walking a value. Each getter is false for another kind or an absent value. ------------- */

enum cbor_kind cbor_kind(ztfs_bytes value);
bool cbor_uint(ztfs_bytes value, uint64_t *out);
bool cbor_negative(ztfs_bytes value, uint64_t *magnitude); /* the value is -1 - magnitude */
bool cbor_float(ztfs_bytes value, double *out);
bool cbor_bool(ztfs_bytes value, bool *out);
bool cbor_text(ztfs_bytes value, ztfs_bytes *out);
bool cbor_bytes(ztfs_bytes value, ztfs_bytes *out);
bool cbor_is_text(ztfs_bytes value, const char *text);

/* Absent unless `map` is a map with that key. Takes time linear in the map's size. */
ztfs_bytes cbor_get(ztfs_bytes map, const char *key);

struct cbor_items {
    const uint8_t *next;
    uint64_t count; /* the elements or entries still to come; 0 for any other kind */
    bool is_map;
};

struct cbor_items cbor_items(ztfs_bytes array_or_map);
bool cbor_next(struct cbor_items *items, ztfs_bytes *element);
bool cbor_next_entry(struct cbor_items *items, ztfs_bytes *key, ztfs_bytes *value); /* maps only */

/* ---- Encoding. Whatever the order of calls, the result is deterministic. -------------------- */

void cbor_put_uint(struct buffer *out, uint64_t value);
void cbor_put_int(struct buffer *out, int64_t value);
void cbor_put_float(struct buffer *out, double value); /* at its shortest exact width */
void cbor_put_bool(struct buffer *out, bool value);
void cbor_put_null(struct buffer *out);
void cbor_put_bytes(struct buffer *out, ztfs_bytes bytes);
void cbor_put_text(struct buffer *out, ztfs_bytes text); /* as bytes, if it is not UTF-8 */
void cbor_put_string(struct buffer *out, const char *text);
void cbor_put_value(struct buffer *out, ztfs_bytes value);
void cbor_put_array(struct buffer *out, uint64_t count); /* the elements follow */
void cbor_put_uints(struct buffer *out, const uint64_t *values, size_t count);

/*
 * For a map, take `start = out->size`, put keys and values in any order, and end it. That sorts
 * them and keeps the last value of a repeated key. Returns how many entries it dropped so.
 */
size_t cbor_end_map(struct buffer *out, size_t start);

/* The same for an array whose length was not known at its start. */
void cbor_end_array(struct buffer *out, size_t start);

/* Puts a map's keys and values, to become part of another. An absent map puts nothing. */
void cbor_put_entries(struct buffer *out, ztfs_bytes map);
