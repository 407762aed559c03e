/*
 * The places from which a model's deflate streams can be resumed: copies of zlib's state, 40 KiB
 * each, taken where a block starts. Their number is fixed, whatever the size of the model. Any
 * thread may use the table, which has its own lock.
 */
#pragma once

#include "model/builder.h"

#define ZLIB_CONST
#include <zlib.h>

/* How many blocks behind a sequential reader can still be resumed directly. */
#define RESTART_TRAIL 8

struct restart_table;

/* Made at the first call, while parsing, and freed with the model. NULL after filling the error. */
struct restart_table *restart_table_of(ztfs_model *model, ztfs_error *error);

/* The nearest block at or before `block` from which the stream can be resumed; 0 always can. */
uint64_t restart_nearest(struct restart_table *table, const ztfs_storage *stream, uint64_t block);

/* The most blocks that lie between two restart points, in what has been inflated before. */
uint64_t restart_spacing(struct restart_table *table);

/*
 * Sets up `state` at the nearest such block, which replaces `*block`. The caller ends it with
 * inflateEnd(). False without memory.
 */
bool restart_resume(struct restart_table *table, const ztfs_storage *stream, uint64_t *block,
                    z_stream *state);

/* Offers the state at the start of `block`. A `recent` one is wanted again soon. */
void restart_offer(struct restart_table *table, const ztfs_storage *stream, uint64_t block,
                   z_stream *state, bool recent);
