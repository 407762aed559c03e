/* Deciding what a finished file means. */
#pragma once

#include "batch.h"

/*
 * Adds to the batch what its member `file` stands for, with the files that belong to it, or notes
 * what it waits for. Fails with EINVAL, naming the path, if it cannot be committed as it is.
 */
int plan_file(struct batch *batch, struct item *file, ztfs_error *error);

/* The same for a file that nothing describes. Leaves it unconsumed unless it is a model. */
int plan_import(struct batch *batch, struct item *file, const char *name, ztfs_error *error);
