/* Serving any range of bytes from a reader that works in whole elements or blocks. */
#pragma once

#include "storage.h"

#define MAX_UNIT 256

/* Its offset and length are multiples of the unit. */
typedef int unit_reader(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error);

/* The storage's size must be a multiple of `unit`, which is at most MAX_UNIT. */
int read_in_units(ztfs_storage *storage, unit_reader *read, size_t unit, void *out, uint64_t offset,
                  size_t length, ztfs_error *error);
