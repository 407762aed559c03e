/*
 * A file's generations. Nothing points to the earlier ones, so they are searched for, and they are
 * numbered by counting from the oldest. docs/stored-formats.md defines what a manifest records.
 */
#pragma once

#include "buffer.h"
#include "zt.h"

/* What a manifest says of its own generation. */
struct zt_record {
    uint64_t offset; /* of that manifest, so a record that another writer carried over is void */
    uint64_t time;   /* in seconds since 1970; 0 if it is not known */
    uint64_t number; /* stated only by the oldest generation of a file */
    bool is_oldest;
    bool retracts; /* it takes back the latest generation that counts, and then neither of them
                      counts */
};

/* Puts the key and the value, to become part of a root map. */
void zt_put_record(struct buffer *out, const struct zt_record *record);

/* Fills `out` with a copy of the manifest that has this record in place of its own. */
int zt_replace_record(struct buffer *out, ztfs_bytes manifest, const struct zt_record *record,
                      ztfs_error *error);

struct zt_summary {
    struct zt_record record;
    uint64_t end; /* for zt_generation_read() */
};

/* Newest first, so the index is the age. Free `list`. */
struct zt_history {
    struct zt_summary *list;
    size_t count;
};

/* Lists at least one generation, and `limit` at most. Only a list that is whole has numbers. */
int zt_history_read(struct zt_history *out, struct file *file, size_t limit, ztfs_error *error);

/* Where the generation of that number ends. A negative one counts back from the newest. ENOENT. */
int zt_history_find(uint64_t *end, struct file *file, int64_t wanted, ztfs_error *error);

/* Reads the last whole generation of a file whose end may be torn. ENOENT if there is none. */
int zt_last_generation(struct zt_generation *out, struct file *file, ztfs_error *error);
