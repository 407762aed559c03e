/* The members of a zip or tar archive, as files that can be parsed where they lie. */
#pragma once

#include "model/builder.h"

struct member {
    const char *name;     /* without any "./" before it */
    const char *obstacle; /* why it cannot be read in place, as in "encrypted"; or NULL */
    struct file *file;    /* unless there is one */
    uint64_t size;
};

struct members {
    struct member *at; /* from malloc, in order of name, without folders */
    size_t count, capacity;
    uint64_t end; /* of the archive within its file */
};

/*
 * Fills a zeroed list, whose array is to be freed on failure too. A file's path is its name, and
 * model_open_sibling() finds each beside the others.
 */
int members_list(struct members *members, ztfs_model *model, struct file *archive,
                 ztfs_error *error);
