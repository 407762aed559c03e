/* One writer at a time. A lock lasts until its descriptor is closed, and never waits (EBUSY). */
#pragma once

#include "draft.h"

/* Takes a file that is open for writing. Readers look for this lock, too. */
int lock_file(int fd, const char *path, ztfs_error *error);

/* Keeps writers away from a file that is open only for reading. */
int lock_out_writers(int fd, const char *path, ztfs_error *error);

/* Takes the name of a file that does not exist yet, and makes no file to do so. */
int lock_name(const struct destination *place, ztfs_error *error);
