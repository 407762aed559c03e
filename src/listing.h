/* What ztfs ls found, and its two ways of printing that. */
#pragma once

#include "statistics.h"

struct row {
    const ztfs_object *object;
    const struct statistics *statistics; /* NULL if not asked for, or if it has no values */
};

struct listing {
    const ztfs_info *info;
    struct row *rows;
    size_t count;
    uint64_t elements, bytes;
    bool with_statistics;
};

void listing_print_table(const struct listing *listing);
void listing_print_json(const struct listing *listing);
