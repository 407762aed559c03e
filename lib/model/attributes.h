/* Reading a map that a user wrote. */
#pragma once

#include "encoding/cbor.h"

#include <jansson.h>

/* Parsed JSON takes many times its size in memory. CBOR is converted without a tree. */
#define JSON_SIZE_MAX (16 * MIB)

/* Any JSON value, with its keys in their order. The caller releases it. */
int json_parse(json_t **out, ztfs_bytes text, ztfs_error *error);

/* Fills an empty buffer with the deterministic CBOR form of a CBOR map or a JSON object. */
int map_parse(struct buffer *out, ztfs_bytes text, ztfs_error *error);
