/*
 * The supervisor's part in passthrough. `device` is the mount's descriptor of /dev/fuse. All
 * descriptors come from the server, so none is trusted.
 */
#pragma once

#include "ztfs.h"

/* Tells the kernel of a backing file, and returns its id. With an `fd` of -1, 0 if it could. */
int backing_open(int device, int fd, ztfs_error *error);
void backing_close(int device, int id);
