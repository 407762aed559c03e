/* The directory that is mounted on: finding it, checking it, making it, and who serves it. */
#pragma once

#include "daemon.h"

/* Makes a path absolute without following its symlinks. */
int path_absolute(char out[PATH_MAX], const char *path, ztfs_error *error);

/* Follows the symlinks of an absolute path, whose end may be missing or a stale mount. */
int path_resolve(char out[PATH_MAX], const char *path, ztfs_error *error);

/* Cuts an absolute path to its directory, and returns it. The root is its own. */
char *path_up(char *path);

/* The rest take resolved paths. */

struct mounted {
    dev_t device;
    bool is_own; /* this user mounted it */
};

/* 1 if the topmost mount there is one of ztfs, else 0. Asks no daemon. */
int mountpoint_find(struct mounted *out, const char *path, ztfs_error *error);

/* The device that the path is on, or 0. Asks no daemon, and sets off no automount. */
dev_t mountpoint_device(const char *path);

/* Whether a FUSE mount is there whose daemon has gone. */
bool mountpoint_is_stale(const char *path);

/*
 * Refuses a place that is taken, is no directory, or would hide the plan's own files. Clears a
 * stale ztfs mount of this user, as a service leaves behind when it is killed.
 */
int mountpoint_check(const struct plan *plan, ztfs_error *error);

/* Makes the directory and its parents, and counts the new ones in `*created`. */
int mountpoint_create(int *created, const char *path, ztfs_error *error);
void mountpoint_remove(const char *path, int created);

/*
 * A supervisor locks one byte of the directory above its mount, for as long as it lives. Once the
 * mount is gone, others can wait for that, whichever user or PID namespace they are of. The mount
 * point itself will not do: a descriptor of it keeps an automount from ever being idle.
 */
void mountpoint_claim(const char *path, dev_t device);

/* Waits for the daemon of `device`, or for any if that is 0. False if time ran out. */
bool mountpoint_await(const char *path, dev_t device, int seconds);
