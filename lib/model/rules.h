/* What names and attributes must obey to be described in a sidecar, and so to be written. */
#pragma once

#include "util.h"

#define MAX_NAME_BYTES 1024

/* The levels of nesting that a writer puts around each map of attributes, for cbor_validate(). */
#define MODEL_ATTRIBUTES_DEPTH 1
#define OBJECT_ATTRIBUTES_DEPTH 3

/* The full name of the one encoding that can be written. */
#define SEEKABLE_ENCODING "zt.zstd-seekable/1"

/* 1 to 1024 bytes of UTF-8 without NUL. `what` starts the message, as in "an object's name". */
int name_check(ztfs_bytes name, const char *what, ztfs_error *error);

/* Whether a valid CBOR value is a map whose keys obey that rule. An absent value passes. */
int attributes_check(ztfs_bytes map, ztfs_error *error);
