/* Writing all of a storage to a new file, as fast as the disk and the processors allow. */
#pragma once

#include "storage/storage.h"
#include "write/draft.h"

/* How far an export has come, over all its files. */
struct meter {
    const ztfs_progress *progress;
    uint64_t done, total;
};

/* Fills an empty draft and syncs it. Every checksum that a reader would meet is verified. */
int pour(struct draft *draft, ztfs_storage *content, struct meter *meter, ztfs_error *error);
