/* A filtered chunk that is too large to decode whole, as a storage of its own. */
#pragma once

#include "filters.h"
#include "model/builder.h"

/* Decoding a chunk whole takes twice its size in memory, outside the cache. */
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define MAX_WHOLE_CHUNK (16 * MIB)
#else
#define MAX_WHOLE_CHUNK KIB /* so that small inputs reach both ways of decoding */
#endif

/* Whether the filters can be undone for a part of a chunk. */
bool can_decode_ranges(const struct filter *filters, size_t count);

/* The decoded bytes of `stored`, which is raw. The first read checks the chunk's checksums. */
ztfs_storage *storage_large_chunk(ztfs_storage *stored, const struct pipeline *pipeline,
                                  uint32_t filter_mask, ztfs_error *error);
