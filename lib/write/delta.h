/* Making a new .zt a delta. */
#pragma once

#include "util.h"

/*
 * Has the commit code each planned tensor against the one of its name in `base`, and leave out
 * those that are the same. `record` is a CBOR map of what else the delta records. Both must last
 * until then.
 */
void writer_code_against(ztfs_writer *writer, const ztfs_model *base, ztfs_bytes record);

/* Plans one of the model's other files, compressed, or if `content` is NULL, that it is gone. */
int writer_change_file(ztfs_writer *writer, const char *path, const ztfs_part *content,
                       ztfs_error *error);
