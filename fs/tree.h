/*
 * The read-only tree of a mount: one node for each directory, part and sidecar.
 *
 * One lock inside guards it. Reads do not take it: an open file holds its own model and part.
 */
#pragma once

#include "ztfs.h"

struct tree;

/* The newest generation, which the caller must ztfs_close(). */
ztfs_model *tree_model(struct tree *tree);

/*
 * The name of the tensor whose file or directory is at `path`, which is relative to the root, for
 * the caller to free; or NULL. Unlike path_unescape(), this knows shortened paths.
 */
char *tree_name_at(struct tree *tree, const char *path);
