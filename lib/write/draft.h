/*
 * A draft is a new file that gets its name only once it is whole and durable. It has no name at all
 * until then, so a killed process leaves nothing behind. Where the filesystem or a missing /proc
 * rules that out, it has a hidden name in the meantime.
 */
#pragma once

#include "audience.h"

/* Where a file is or will be. Its strings are borrowed. */
struct destination {
    const char *path;
    const char *name; /* the last component */
    int directory;
};

/* Opens the directory, which the caller closes. */
int destination_open(struct destination *out, const char *path, ztfs_error *error);

/* Makes the directory's entries durable. */
int destination_sync(const struct destination *place, ztfs_error *error);

/* EEXIST if edits are stored beside that name, which would apply to a new file in its place. */
int destination_check_unedited(const struct destination *place, ztfs_error *error);

struct draft {
    const struct destination *place; /* NULL while there is no draft */
    int fd;
    char hidden_name[48]; /* empty if it has none */
};

/* Makes an empty draft in the directory of `place`, which must outlive it. */
int draft_open(struct draft *out, const struct destination *place, mode_t mode, ztfs_error *error);

/* The same for an output: it admits at most the audience, within the umask. */
int draft_open_for(struct draft *out, const struct destination *place, struct audience audience,
                   ztfs_error *error);

int draft_sync(const struct draft *draft, ztfs_error *error);

/* Names a synced draft. Without `replace`, EEXIST if the name is taken. Then sync the place. */
int draft_publish(struct draft *draft, const char *name, bool replace, ztfs_error *error);

/* Closes the draft, which vanishes unless it was published. */
void draft_close(struct draft *draft);

#define AUTO_DRAFT __attribute__((cleanup(draft_close)))
