/* What ztfs diff found, and its two ways of printing that. */
#pragma once

#include "statistics.h"
#include "weights.h"

enum verdict { SAME, CLOSE, CHANGED, ONLY_IN_A, ONLY_IN_B, PACKING, VERDICTS };

/* One name, and what each side has under it. */
struct pair {
    const struct weight *a, *b; /* NULL where a side lacks it */
    enum verdict verdict;
    bool alike;            /* in type and shape */
    bool other_attributes; /* though they are alike */
    bool measured;
    struct distance distance;
};

struct comparison {
    const ztfs_info *a, *b;
    bool with_tolerance;
    struct pair *pairs;
    size_t count, counts[VERDICTS];
    size_t skipped; /* entries that may differ, but cannot be read */
    bool agrees;
};

/* Puts the pairs in the order in which people expect their names. */
void comparison_sort(struct comparison *comparison);

void comparison_print_text(const struct comparison *comparison);
void comparison_print_json(const struct comparison *comparison);
