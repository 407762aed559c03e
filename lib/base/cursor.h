/*
 * The bounds-checked cursor that every parser reads through.
 *
 * A read past the end yields zeros and marks the cursor as failed for good. So a parser may read
 * a whole record and test once, but must test in any loop whose count came from the file.
 *
 * Over a file whose bytes are fetched on demand, only what was taken or reached may be read.
 */
#pragma once

#include "util.h"

struct supplier {
    bool (*supply)(struct supplier *supplier, ztfs_bytes bytes); /* false if they stay absent */
};

struct cursor {
    const uint8_t *data;
    uint64_t size;
    uint64_t position;
    uint64_t wanted; /* the size that the first failed read needed */
    bool failed;
    bool big_endian;
    struct supplier *supplier; /* NULL if every byte is present */
};

static inline struct cursor cursor_over(ztfs_bytes bytes)
{
    return (struct cursor){.data = bytes.data, .size = bytes.size};
}

static inline uint64_t cursor_left(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->position;
}

/* Whether `length` more bytes are left. Fails the cursor if not. */
static inline bool cursor_need(struct cursor *cursor, uint64_t length)
{
    if (!cursor->failed && length > cursor->size - cursor->position) {
        cursor->failed = true;
        if (!checked_add(&cursor->wanted, cursor->position, length))
            cursor->wanted = UINT64_MAX;
    }
    return !cursor->failed;
}

/* The same, and makes them present. */
static inline bool cursor_reach(struct cursor *cursor, uint64_t length)
{
    if (cursor_need(cursor, length) && cursor->supplier)
        cursor->failed = !cursor->supplier->supply(
            cursor->supplier, (ztfs_bytes){cursor->data + cursor->position, length});
    return !cursor->failed;
}

/* Passes over bytes, and tells where they lie. Empty on failure. */
static inline ztfs_bytes cursor_skip(struct cursor *cursor, uint64_t length)
{
    if (!cursor_need(cursor, length) || length == 0)
        return (ztfs_bytes){(const uint8_t *)"", 0};
    ztfs_bytes taken = {cursor->data + cursor->position, length};
    cursor->position += length;
    return taken;
}

/* The same for bytes that will be read. */
static inline ztfs_bytes cursor_take(struct cursor *cursor, uint64_t length)
{
    cursor_reach(cursor, length);
    return cursor_skip(cursor, length);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
    cursor->position = 0;
    cursor_skip(cursor, position);
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t width)
{
    ztfs_bytes bytes = cursor_take(cursor, width);
    uint64_t value = 0;
    if (bytes.size == 0)
        return 0;
    memcpy(&value, bytes.data, width);
    return cursor->big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

/* Fails as "truncated", with both sizes, if any read did. For a cursor over a whole file. */
static inline int cursor_check(const struct cursor *cursor, ztfs_error *error)
{
    return cursor->failed ? fail_truncated(error, cursor->wanted, cursor->size) : 0;
}
