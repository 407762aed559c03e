/* Who may use a new file. What is made from a model is no more open than that model. */
#pragma once

#include "util.h"

#include <sys/types.h>

#define ANY_GROUP ((gid_t)-1)

struct audience {
    mode_t mode;
    gid_t group; /* the one for which `mode` is meant */
};

/* The owner, and those whom every file of `source` admits. Everyone, if that is NULL. */
struct audience audience_of(const ztfs_model *source);

/* Leaves out those whom this file does not admit. A file that cannot be found changes nothing. */
void audience_narrow(struct audience *audience, const char *path);

/* The mode that is safe for a file of any group: what its group and all others have in common. */
mode_t mode_for_any_group(mode_t mode);

/* An overlay shows much of its source, so only those who read that may read it. */
mode_t mode_of_overlay(mode_t source);

/* Whether two open files have one owner, group, mode and ACL. */
bool same_access(int a, int b);
