/* Running the HDF5 lister; see also ztfs_run_lister(). */
#pragma once

#include "util.h"

/*
 * Runs `program` with `source` as its input and `listing` as its output, and kills it after
 * `seconds`. Fails unless it ended by itself with status 0.
 */
int lister_run(const char *program, int source, int listing, unsigned seconds, ztfs_error *error);
