/* What Linux offers in a way of its own. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The processors that this process may run on. */
size_t processor_count(void);

/* Random bytes that stay the same for the whole run. Makes no system call, so it works confined. */
const uint8_t *process_secret(void);
#define PROCESS_SECRET_SIZE 16

/* The absolute path of the running program. False if that cannot be known. */
bool own_executable(char path[PATH_MAX]);

/* An empty file in memory, or -1 with errno. The label is only for those who list descriptors. */
int memory_file(const char *label);

/* Whether another open file description holds a write lock on any of the file. */
bool is_write_locked(int fd);
