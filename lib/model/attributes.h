/* Reading a map that a user wrote. */
#pragma once

#include "encoding/cbor.h"

/* Fills an empty buffer with the deterministic CBOR form of a CBOR map or a JSON object. */
int map_parse(struct buffer *out, ztfs_bytes text, ztfs_error *error);
