#pragma once

#include "storage.h"

/* As storage_read(), for a user who may ask for a whole tensor at once. */
int storage_read_bulk(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error);
