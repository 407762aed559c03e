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

struct shard {
    struct draft draft;
    struct sink sink;
    char label[32];
};

struct shards {
    const struct destination *place; /* of the root */
    struct audience audience;
    ztfs_bytes taken; /* a table whose names must not be given again; may be absent */
    struct shard *list;
    size_t count;
    size_t published;
};

/* Stores the plan's blobs, and puts a map with the root's "shards" key in `table`. */
int shards_write(struct shards *shards, ztfs_writer *writer, struct buffer *table,
                 ztfs_error *error);

/* An empty shard, named after `number`, whose sink hashes. NULL after filling the error. */
struct shard *shards_add(struct shards *shards, size_t number, enum digest_algorithm algorithm,
                         ztfs_error *error);

/* Writes the footer, and puts the shard's name and entry, with the other keys of `earlier`. */
int shard_end(struct shard *shard, struct buffer *table, ztfs_bytes earlier, ztfs_error *error);

int shards_publish(struct shards *shards, ztfs_error *error);

/* Unless they are to be kept, removes those that were published. */
void shards_close(struct shards *shards, bool keep);
