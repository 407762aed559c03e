/*
 * The read-only tree of a mount: one node for each directory, part and sidecar.
 *
 * One lock guards it. Reads do not take it: an open file keeps its own reference to a model.
 */
#pragma once

#include "node.h"

#include <pthread.h>

struct notifier;

struct tree_style {
    bool is_view; /* its objects are plain files, without sidecars */
    bool lists_status, lists_staging;
    fuse_ino_t root_id;
    uint64_t root_serial;
    struct timespec modified; /* the time of its first nodes */
};

struct tree {
    pthread_mutex_t lock; /* guards the rest, and the nodes */
    ztfs_model *model;
    struct node_table nodes;
    struct node *root;
    struct node **bodies; /* the file or directory of each object of the model, in its order */
    uint64_t total_bytes;
    struct tree_style style;
};

/* Retains the model. NULL without memory. */
struct tree *tree_new(ztfs_model *model, struct tree_style style);
void tree_free(struct tree *tree);

/*
 * Moves the tree to a later generation, and queues what the kernel must forget. An object keeps
 * its path, and its nodes too if it is unchanged. False if some are missing for lack of memory.
 */
bool tree_update(struct tree *tree, ztfs_model *model, struct notifier *notifier);

/*
 * Gives the detached nodes that are going to live on a model of their own, so that they keep no
 * whole generation in memory. `previous` is the one that the last update replaced.
 */
void tree_release_generations(struct tree *tree, const ztfs_model *previous);

/* Takes the lock, and returns the node that the kernel calls `id`. */
struct node *tree_lock(struct tree *tree, fuse_ino_t id);
void tree_unlock(struct tree *tree);

/* The model that the node's object belongs to. Needs the lock. */
static inline ztfs_model *tree_model_of(const struct tree *tree, const struct node *node)
{
    return node->old_model ? node->old_model : tree->model;
}

/* The id of the file or directory that shows an object of the newest generation. */
fuse_ino_t tree_id_of(struct tree *tree, const ztfs_object *object);

/* The newest generation, which the caller must ztfs_close(). */
ztfs_model *tree_model(struct tree *tree);

/*
 * The name of the tensor whose file or directory is at `path`, which is relative to the root, for
 * the caller to free; or NULL. Unlike path_unescape(), this knows shortened paths.
 */
char *tree_name_at(struct tree *tree, const char *path);
