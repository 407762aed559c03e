/* Failing and transferring bytes, as every part of staging does it. */
#pragma once

#include "../tree/log.h"
#include "../tree/volume.h"
#include "util.h"

#include <limits.h>

/* Loops over short transfers. -1 sets errno. It is short only at the end of the file. */
ssize_t read_at(int fd, void *out, size_t length, uint64_t offset);

/* Formats into memory from malloc, or gives NULL. */
char *text_of(const char *format, ...) ZTFS_PRINTF(1, 2);
