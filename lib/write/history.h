/* Finding a file's earlier generations, to which nothing points. */
#pragma once

#include "formats/zt/zt.h"

/*
 * Reads the last whole generation that ends at or before `end`. The blobs that the manifest `later`
 * has in this file are known to hold none, and are not read. ENOENT if there is none.
 */
int history_find(struct zt_generation *out, struct file *file, uint64_t end, ztfs_bytes later,
                 ztfs_error *error);
