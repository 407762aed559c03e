/*
 * The bounded cache of decoded blocks, which all generations of a model share, and the threads
 * that decode ahead. Least recently used blocks go first. Only blocks in use can exceed the bound.
 */
#pragma once

#include "storage.h"

struct cache;
struct block;

struct cache *cache_new(uint64_t capacity);
struct cache *cache_retain(struct cache *cache);
void cache_release(struct cache *cache);
ztfs_cache_stats cache_stats(struct cache *cache);

/*
 * Pins block `index` of the storage, calling its `decode` if need be: once, however many threads
 * ask, and with no lock held. Returns NULL after filling the error. Failures are not cached.
 */
struct block *block_acquire(ztfs_storage *storage, uint64_t index, size_t size, ztfs_error *error);
const uint8_t *block_bytes(const struct block *block);
void block_release(struct block *block);

/* Asks a worker thread to decode the block soon. A hint, which a busy or small cache ignores. */
void block_decode_ahead(ztfs_storage *storage, uint64_t index, size_t size);

/* Offers the block's memory to the next one that is decoded, even if the cache has room. */
void block_mark_spent(ztfs_storage *storage, uint64_t index);

/* Drops the storage's blocks that are not in use. */
void cache_drop_storage(struct cache *cache, const ztfs_storage *storage);

/* Drops a model's blocks and waits for its workers, before the model is freed. */
void cache_drop_model(struct cache *cache, const ztfs_model *model);
