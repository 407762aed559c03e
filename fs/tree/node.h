/* The nodes of the tree, and the table that finds one by its id or its name. */
#pragma once

#include "table.h"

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
 * lives on, with a model that holds its content, until the kernel and every reader have let it go.
 */
struct node {
    fuse_ino_t id;   /* what the kernel calls it; used again once it is freed */
    uint64_t serial; /* its inode number, and its place in a listing; never used again */
    uint64_t size;
    struct timespec modified;
    enum node_kind kind : 8;

    /* Guarded by the tree's lock. */
    bool detached;
    bool excerpted; /* `old_model` holds nothing but this node's content */
    bool failed;    /* a read of it has given EIO */
    uint32_t opens;
    uint64_t lookups;
    const ztfs_object *object;
    const ztfs_part *part;
    ztfs_model *old_model;     /* retained once it is detached, unless it has no content */
    struct node *parent;       /* NULL for the root, and once it is detached */
    struct shortcut *shortcut; /* made by the first open that could pass through */
    struct table_link by_name;
    struct node **children; /* in order of serial */
    uint32_t child_count, child_capacity, subdirectories;
    uint32_t unswept; /* how many of `children` are detached; 0 whenever the lock is free */

    char name[];
};

/* Ids and serials count up from the root's, so the same model always gives the same ones. */
struct node_table {
    struct table names;  /* the attached nodes, by their directory's serial and their name */
    struct node **slots; /* all nodes, by their id less `root_id`; NULL where an id is free */
    size_t slot_count, slot_capacity, first_free;
    fuse_ino_t root_id;
    uint64_t next_serial;
    struct timespec now; /* the time that new nodes get */
};

/* Returns the root, or NULL without memory. */
struct node *node_table_init(struct node_table *table, fuse_ino_t root_id, uint64_t root_serial,
                             struct timespec now);
void node_table_destroy(struct node_table *table);

struct node *node_find(const struct node_table *table, const struct node *directory,
                       const char *name);

/* The name must be free. NULL without memory. */
struct node *node_attach(struct node_table *table, struct node *directory, const char *name,
                         enum node_kind kind);

/*
 * Takes it and its children out of the tree. `model` is what their objects belong to. They stay in
 * their directories' listings until the sweep, which serves any number of them in one pass.
 */
void node_detach(struct node_table *table, struct node *node, ztfs_model *model);
void node_table_sweep(struct node_table *table);

/* Frees the node if it is detached and nobody refers to it. */
void node_collect(struct node_table *table, struct node *node);

/* The index of the first child whose serial is above `serial`. */
size_t node_child_after(const struct node *directory, uint64_t serial);

static inline bool node_is_directory(const struct node *node)
{
    return node->kind == NODE_DIRECTORY || node->kind == NODE_STAGING;
}
