/* What ztfs ls found, and its two ways of printing that. */
#pragma once

#include "statistics.h"
#include "weights.h"

struct row {
    const struct weight *weight;
    const struct statistics *statistics; /* NULL if not asked for, or if it has no values */
};

struct tensor_listing {
    const ztfs_info *info;
    struct row *rows;
    size_t count;
    size_t stored;            /* how many of the rows are */
    uint64_t elements, bytes; /* of those */
    bool with_statistics;
};

void listing_print_table(const struct tensor_listing *listing);
void listing_print_json(const struct tensor_listing *listing);
