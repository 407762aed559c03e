/* The nodes of the tree, and the table that finds a directory's child by name. */
#pragma once

#include "ztfs.h"

#include <fuse_lowlevel.h>
#include <time.h>

enum node_kind {
    NODE_DIRECTORY, /* the object's own if `object` is set; otherwise a level of names */
    NODE_PART,
    NODE_SIDECAR,
    NODE_ATTRIBUTES,
    NODE_STATUS,
    NODE_STAGING, /* stands for staging/ in the root's listing */
};

/*
 * A node's content never changes: a commit detaches it and attaches a successor. A detached node
 * lives on, with its generation of the model, until the kernel and every reader have let it go.
 */
struct node {
    enum node_kind kind;
    uint64_t serial; /* its inode number, and its place in a listing */
    uint64_t size;
    struct timespec modified;

    /* Guarded by the tree's lock. */
    const ztfs_object *object;
    const ztfs_part *part;
    ztfs_model *old_model; /* retained once it is detached */
    struct node *parent;   /* NULL for the root, and once it is detached */
    struct node *next_in_bucket;
    struct node **children; /* in order of serial */
    uint32_t child_count, child_capacity, subdirectories, opens;
    uint64_t lookups;
    bool failed; /* a read of it has given EIO */

    char name[];
};

/* Holds every node but the root. A detached one stays in it, where no lookup matches it. */
struct node_table {
    struct node **buckets;
    size_t bucket_count, node_count;
    uint64_t last_serial;
    uint64_t seed;
    struct timespec now; /* the time that new nodes get */
};

/* Returns the root, or NULL without memory. */
struct node *node_table_init(struct node_table *table, struct timespec now);
void node_table_reserve(struct node_table *table, size_t count);
void node_table_destroy(struct node_table *table, struct node *root);

struct node *node_find(const struct node_table *table, const struct node *directory,
                       const char *name);

/* The name must be free. NULL without memory. */
struct node *node_attach(struct node_table *table, struct node *directory, const char *name,
                         enum node_kind kind);

/* Takes it and its children out of the tree. `model` is what their objects belong to. */
void node_detach(struct node_table *table, struct node *node, ztfs_model *model);

/* Frees the node if it is detached and nobody refers to it. */
void node_collect(struct node_table *table, struct node *node);

/* The index of the first child whose serial is above `serial`. */
size_t node_child_after(const struct node *directory, uint64_t serial);

static inline bool node_is_directory(const struct node *node)
{
    return node->kind == NODE_DIRECTORY || node->kind == NODE_STAGING;
}

/* The kernel knows a node by its address. */
static inline fuse_ino_t node_id(const struct node *node)
{
    return node->serial == FUSE_ROOT_ID ? FUSE_ROOT_ID : (uintptr_t)node;
}
