/* A filtered chunk that is too large to decode whole, as a storage of its own. */
#pragma once

#include "filters.h"
#include "model.h"

/* Decoding a chunk whole takes twice its size in memory, outside the cache. */
#define MAX_WHOLE_CHUNK (16 * MIB)

/* Whether the filters can be undone for a part of a chunk. */
bool can_decode_ranges(const struct filter *filters, size_t count);

/* The decoded bytes of `stored`, which is raw. The first read checks the chunk's checksums. */
ztfs_storage *storage_large_chunk(ztfs_storage *stored, const struct pipeline *pipeline,
                                  uint32_t filter_mask, ztfs_error *error);
