/* What the parser and the layout share. */
#pragma once

#include "util.h"

#define METADATA_KEY "__metadata__"

struct safetensors_type {
    const char *name; /* as the header spells it */
    ztfs_dtype dtype;
    const char *logical;
};

/* Each is NULL if the format has no such type. */
const struct safetensors_type *safetensors_type_by_name(ztfs_bytes name);
const struct safetensors_type *safetensors_type_of(const ztfs_part *part);
