/*
 * What a model keeps on behalf of its storages. It is the first member of `ztfs_model`, and all
 * that this folder knows of one.
 */
#pragma once

#include "storage.h"

struct pool {
    struct cache *cache;
    ztfs_verify_mode verify;
    const char *note; /* a static line for the user, from a storage that will be slow */

    struct arena *arena;
    ztfs_storage *to_destroy;
    struct checksum *checksums;
};

static inline struct pool *pool_of(ztfs_model *model)
{
    return (struct pool *)model;
}

/* Waits for the threads that decode the model's storages, and frees all that the pool holds. */
void pool_destroy(ztfs_model *model);

/* Memory that lives as long as the model. NULL without memory. */
void *model_alloc(ztfs_model *model, size_t count, size_t size); /* zeroed */
void *model_copy(ztfs_model *model, const void *bytes, size_t size);
