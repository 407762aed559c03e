/*
 * A strict pull reader of JSON (RFC 8259), for safetensors headers and shard indexes.
 *
 * These may be a gigabyte of a stranger's text. jansson builds a tree of ten to forty times that
 * size; this needs room for the longest string with an escape in it.
 *
 * Like the cursor, it fails for good: after a fault every call yields nothing and every loop ends,
 * so a parser tests once, with scanner_check().
 */
#pragma once

#include "buffer.h"
#include "cursor.h"

/* For values that are passed over. Those that are read nest three deep. */
#define JSON_MAX_DEPTH 32

struct scanner {
    struct cursor cursor;
    const char *fault; /* what was wrong at the cursor, or NULL */
    bool at_first;     /* nothing was read since the last opening bracket */
};

bool json_starts_object(ztfs_bytes text);
ztfs_bytes without_bom(ztfs_bytes text);

/* Reads the `length` bytes at `offset` of a file, which must lie within it. */
struct scanner scanner_over(ztfs_bytes file, uint64_t offset, uint64_t length);

/* The first character of the next value, or 0. */
char scanner_peek(struct scanner *scanner);

/* Open an object or an array, then loop while there is a member, reading one value each time. */
void scanner_open_object(struct scanner *scanner);
void scanner_open_array(struct scanner *scanner);
bool scanner_member(struct scanner *scanner, ztfs_bytes *key, struct buffer *scratch);
bool scanner_element(struct scanner *scanner);

/* Valid UTF-8, which lies in the file or, if it had escapes, in `scratch` until its next use. */
ztfs_bytes scanner_string(struct scanner *scanner, struct buffer *scratch);

uint64_t scanner_uint(struct scanner *scanner);

/* Checks and passes over any value, and returns its text. */
ztfs_bytes scanner_skip(struct scanner *scanner, struct buffer *scratch);

/* Only white space may remain. */
void scanner_end(struct scanner *scanner);

/* Fails with the first fault and its offset in the file. */
int scanner_check(const struct scanner *scanner, ztfs_error *error);
