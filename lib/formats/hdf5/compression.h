/* The filters that compress a chunk, each undone by its own library. */
#pragma once

#include "listing.h"

/* What the libraries keep from one chunk to the next, on one thread. Start from zero. */
struct expander {
    struct libdeflate_decompressor *inflater;
    struct ZSTD_DCtx_s *zstd;
};

static inline bool filter_compresses(enum filter_kind kind)
{
    return kind != FILTER_SHUFFLE && kind != FILTER_FLETCHER32;
}

/* `*size` is the room in `out`, and then how much of it was filled. Damage is EIO. */
int expand_chunk(struct expander *expander, enum filter_kind kind, uint8_t *out, size_t *size,
                 ztfs_bytes in, ztfs_error *error);
void expander_free(struct expander *expander);
