/*
 * The ways for a view's file to be read without the server: as a symbolic link to the source's
 * file, or by FUSE passthrough, where the kernel reads the source's file in its place.
 */
#pragma once

#include "ztfs.h"

#include <jansson.h>
#include <pthread.h>

struct mount;

/* What takes privileges. Each returns -1 on failure. */
struct backer {
    int (*open)(void *context, int fd, ztfs_error *error); /* gives an id; -1 only asks for leave */
    void (*close)(void *context, int id);
    void *context;
};

/* A mount's share. */
struct shortcuts {
    /* Constant once the mount serves. */
    struct backer backer;
    const char *obstacle; /* what rules passthrough out, or NULL */

    pthread_mutex_t lock; /* guards how the latest file fared */
    ztfs_error refusal;   /* with a code of 0 if it passed through */
};

/* Where the file leads as a link, or NULL if it is to be a regular file. */
const char *shortcut_link(const struct mount *mount, const ztfs_part *part);

/* A file's share. NULL without memory, and shortcut_free() takes that. */
struct shortcut *shortcut_new(void);
void shortcut_free(struct shortcut *shortcut);

/*
 * Counts an open, even if it fails, which it does for a damaged source. Returns the id of the
 * backing file, or 0 for the ordinary path. The kernel wants the same for all concurrent opens.
 */
int shortcut_open(struct shortcut *shortcut, struct mount *mount, const ztfs_part *part,
                  ztfs_error *error);
void shortcut_close(struct shortcut *shortcut, const struct mount *mount);

/* For the status: the path that each kind of file takes, and why. NULL without memory. */
json_t *shortcuts_report(struct mount *mount);
