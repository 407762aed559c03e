/* Reading a map that a user wrote. */
#pragma once

#include "encoding/cbor.h"

#include <jansson.h>

/* Parsed JSON takes many times its size in memory. CBOR is converted without a tree. */
#define JSON_SIZE_MAX (16 * MIB)

/* Drops a byte order mark, and turns UTF-16 into UTF-8 that lies in `scratch`. */
int text_as_utf8(ztfs_bytes *text, struct buffer *scratch, ztfs_error *error);

/* Puts any JSON value as deterministic CBOR. */
int json_to_cbor(struct buffer *out, ztfs_bytes text, ztfs_error *error);

/* Any JSON value, with its keys in their order. The caller releases it. */
int json_parse(json_t **out, ztfs_bytes text, ztfs_error *error);

/* Fills an empty buffer with the deterministic CBOR form of a CBOR map or a JSON object. */
int map_parse(struct buffer *out, ztfs_bytes text, ztfs_error *error);
