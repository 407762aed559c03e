/* Failing and transferring bytes, as every part of staging does it. */
#pragma once

#include "../filesystem.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each fills the error and is -1. The first adds the text of errno, and takes it as the code. */
#define fail_system(error, ...) (describe_errno(error, __VA_ARGS__), -1)
#define fail_no_memory(error) fail(error, ENOMEM, "out of memory")

void describe_errno(ztfs_error *error, const char *format, ...) ZTFS_PRINTF(2, 3);

/* These loop over short transfers. -1 sets errno. A read is short only at the end of the file. */
ssize_t read_at(int fd, void *out, size_t length, uint64_t offset);
int write_at(int fd, const void *bytes, size_t length, uint64_t offset);

/* Formats into memory from malloc, or gives NULL. */
char *text_of(const char *format, ...) ZTFS_PRINTF(1, 2);

bool text_ends_with(const char *text, const char *suffix);
