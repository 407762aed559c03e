/* Where a file's tensors lie, gathered in order to check them against each other and the file. */
#pragma once

#include "util.h"

struct extent {
    uint64_t start, end;
};

/* Start from zero. */
struct extents {
    struct extent *list; /* those that are not empty */
    size_t count, capacity;
    uint64_t end; /* the furthest */
    bool shuffled;
};

int extents_add(struct extents *extents, uint64_t start, uint64_t end, ztfs_error *error);

/* Adds to every offset. The caller rules out overflow. */
void extents_shift(struct extents *extents, uint64_t distance);

/* Fails if the file is too short, or if two overlap without being the same. */
int extents_check_disjoint(struct extents *extents, uint64_t file_size, ztfs_error *error);

/* Fails unless each byte from `start` to the end of the file is in exactly one. */
int extents_check_tiling(struct extents *extents, uint64_t start, uint64_t file_size,
                         ztfs_error *error);

void extents_free(struct extents *extents);

#define AUTO_EXTENTS __attribute__((cleanup(extents_free)))
