/* Mounting and unmounting: by system call where that is allowed, and else through fusermount3. */
#pragma once

#include "daemon.h"

/*
 * Mounts, and returns the FUSE descriptor. With auto_unmount, `*keeper` is a socket whose last
 * close has fusermount3 unmount; otherwise it is -1.
 */
int attach(int *keeper, const struct plan *plan, ztfs_error *error);

/* A lazy one succeeds while the mount is in use. Otherwise that is EBUSY. */
int detach(const char *mountpoint, bool lazy, ztfs_error *error);

/* Sets how far the kernel reads ahead, if this is root. INIT resets it, so call this later. */
void read_ahead_set(dev_t device, uint64_t bytes);

/* In KiB, or -1. */
int read_ahead_get(dev_t device);

/* The mount's folder in /sys, which is there for as long as any namespace holds the mount. */
void device_folder(char out[64], dev_t device);
