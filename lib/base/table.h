/*
 * The one hash table. An entry holds its own `struct table_link`, so adding cannot fail: without
 * the memory to grow, the table is only slower. Start from zero. It takes no lock.
 *
 * The hash has a secret key, so no file or writer can choose names that collide.
 */
#pragma once

#include "util.h"

/* A number, some bytes, or both, such as a directory's inode and a name in it. */
struct table_key {
    uint64_t number;
    ztfs_bytes bytes; /* not copied: they must stay as they are while the entry is in a table */
};

struct table_link {
    struct table_key key;
    uint64_t hash;
    void *entry;
    struct table_link *next;
};

struct table {
    size_t count;
    size_t mask;                 /* the number of buckets, less one */
    struct table_link **buckets; /* NULL while `only_bucket` is enough */
    struct table_link *only_bucket;
};

static inline struct table_key key_of_number(uint64_t number)
{
    return (struct table_key){.number = number};
}

static inline struct table_key key_of_text(const char *text)
{
    return (struct table_key){.bytes = bytes_of(text)};
}

/* An entry with that key, or NULL. */
void *table_find(const struct table *table, struct table_key key);

/* `link` is usually a member of `entry`. An entry needs one link for each table that it is in. */
void table_add(struct table *table, struct table_link *link, struct table_key key, void *entry);

/* The link must be in the table. */
void table_remove(struct table *table, struct table_link *link);

/* Empties the table and frees its own memory. `release`, unless NULL, is given each entry. */
void table_clear(struct table *table, void (*release)(void *entry));
