/*
 * Regular expressions whose cost is bounded, whoever wrote them and whatever they are tried on.
 * They are PCRE2's, since the C library's can take exponential time and memory with no way out.
 */
#pragma once

#include "util.h"

#define PATTERN_TEXT_MAX 4096 /* bytes of an expression, and of what it is tried on */
#define PATTERN_GROUPS 10     /* the whole match, and \1 to \9 */

struct pattern;

/* All the patterns of one task draw on one budget of steps, of which a second allows some 10^7. */
struct pattern_budget {
    uint64_t steps;
};

/* Fails once the budget is spent. */
int pattern_spend(struct pattern_budget *budget, uint64_t steps, ztfs_error *error);

/* A pattern serves one thread at a time, and must not outlive the budget. */
int pattern_compile(struct pattern **out, const char *expression, struct pattern_budget *budget,
                    ztfs_error *error);
void pattern_free(struct pattern *const *pattern);

#define AUTO_PATTERN __attribute__((cleanup(pattern_free)))

size_t pattern_group_count(const struct pattern *pattern);

/* Whether it matches anywhere in `text`, by the rules of Perl and Python: 1, 0, or -1. */
int pattern_test(struct pattern *pattern, const char *text, ztfs_error *error);

/* The same for the leftmost longest match, as in POSIX. A group that took no part is empty. */
int pattern_find(struct pattern *pattern, const char *text, ztfs_bytes groups[PATTERN_GROUPS],
                 ztfs_error *error);
