/*
 * What steps looked for and did not find. In a tree of models, a glob or a tensor of an adapter
 * need only match in one of them, so each model keeps its misses and the tree compares them.
 */
#pragma once

#include "model/model.h"

struct miss {
    const struct planned_step *step;
    const char *key;
    int code;
    const char *message;
    const struct miss *next; /* an earlier one */
};

/* The misses that all models so far have in common. Start from zero. */
struct common_misses {
    ztfs_model *first; /* which owns them */
    const struct miss **list;
    size_t count;
};

int misses_add_model(struct common_misses *common, ztfs_model *model, ztfs_error *error);

/* Fails with the earliest of them, if there is any. */
int misses_check(const struct common_misses *common, ztfs_error *error);

void misses_free(struct common_misses *common);

#define AUTO_MISSES __attribute__((cleanup(misses_free)))
