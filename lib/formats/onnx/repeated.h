/* The storage of a repeated field of numbers. */
#pragma once

#include "model/builder.h"
#include "wire.h"

struct repeated_field {
    uint32_t number;
    enum wire_type type; /* of one value */
    uint8_t width;       /* the low bytes of each value that are kept */
    bool as_bool;        /* or whether any bit is set */
};

/* All the values that `message`, which lies in the file's mapping, has of that field. */
ztfs_storage *storage_repeated(ztfs_model *model, struct file *file, ztfs_bytes message,
                               struct repeated_field field, ztfs_error *error);
