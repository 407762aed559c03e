#include "pool.h"

#include "arena.h"
#include "cache.h"
#include "checksum.h"

void *model_alloc(ztfs_model *model, size_t count, size_t size)
{
    uint64_t total;
    return checked_mul(&total, count, size) ? arena_alloc(&pool_of(model)->arena, total) : NULL;
}

void *model_copy(ztfs_model *model, const void *bytes, size_t size)
{
    void *copy = model_alloc(model, 1, size);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

void pool_destroy(ztfs_model *model)
{
    struct pool *pool = pool_of(model);
    if (pool->cache) {
        cache_drop_model(pool->cache, model);
        cache_release(pool->cache);
    }
    for (ztfs_storage *storage = pool->to_destroy; storage; storage = storage->next_to_destroy)
        storage->ops->destroy(storage);
    checksums_destroy(pool->checksums);
    arena_free(pool->arena);
}
