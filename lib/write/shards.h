/*
 * The data shards of a new file. They stay drafts until all are written, and never take the name
 * of an existing file, so the model that is being replaced stays whole, as does any copy of its
 * root.
 */
#pragma once

#include "draft.h"
#include "plan.h"

/* Writer and reader each hold a descriptor for every shard, and most processes may have 1024. */
#define MAX_SHARDS 1000

struct shards {
    ztfs_writer *writer;
    const struct place *place; /* of the root */
    struct audience audience;
    struct shard *list;
    size_t count;
    size_t published;
};

/* Stores the plan's blobs, and puts a map with the root's "shards" key in `table`. */
int shards_write(struct shards *shards, struct buffer *table, ztfs_error *error);
int shards_publish(struct shards *shards, ztfs_error *error);

/* Unless they are to be kept, removes those that were published. */
void shards_close(struct shards *shards, bool keep);
