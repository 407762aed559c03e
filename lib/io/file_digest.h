/* Hashing a whole file. */
#pragma once

#include "digest.h"
#include "file.h"

/* Leaves no pages mapped. `progress` may be NULL. */
int file_digest(struct digest *out, struct file *file, enum digest_algorithm algorithm,
                const ztfs_progress *progress, ztfs_error *error);
