/*
 * What each system offers in a way of its own: system.c has it for Linux, and system_macos.c for
 * macOS. A result of -1 comes with errno.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __APPLE__
#include "system_macos.h"
#else
#include <endian.h>
#endif

/* The processors that this process may run on. */
size_t processor_count(void);

/*
 * The bytes of memory that this process's container allows, or UINT64_MAX. The first call finds
 * out, so make one before the process is confined.
 */
uint64_t memory_limit(void);

/* Random bytes that stay the same for the whole run. Makes no system call, so it works confined. */
const uint8_t *process_secret(void);
#define PROCESS_SECRET_SIZE 16

/* The absolute path of the running program. False if that cannot be known. */
bool own_executable(char path[PATH_MAX]);

/* An empty file in memory, or -1 with errno. The label is only for those who list descriptors. */
int memory_file(const char *label);

/* Whether another open file description holds a write lock on any of the file. */
bool is_write_locked(int fd);

/* The text of an errno, which may lie in `scratch`. */
const char *errno_text(int code, char *scratch, size_t size);

/* qsort() with a third argument for `compare`. */
void sort_with(void *array, size_t count, size_t size,
               int (*compare)(const void *, const void *, void *), void *context);

/* ---- Files --------------------------------------------------------------------------------- */

/* These return once a loss of power would lose nothing. sync_data() may leave out the times. */
int sync_file(int fd);
int sync_data(int fd);

/* Sets the disk to work. It does not wait, which would collect an error that the sync must see. */
void start_writeback(int fd, uint64_t offset, uint64_t length);

/* Reserves room after the file's `end`, and keeps its size. Succeeds where there is no such thing.
 */
int reserve_room(int fd, uint64_t end, uint64_t length);

/* Gives a stretch back to the filesystem, if that can take it. */
void release_room(int fd, uint64_t offset, uint64_t length);

/* Has the kernel copy some of the bytes, and returns how many. The caller copies what it cannot. */
ssize_t copy_in_kernel(int source, uint64_t from, int target, uint64_t to, size_t length);

/* Makes the target share whole blocks of the source, as XFS and Btrfs can. It may fail halfway. */
int clone_blocks(int source, uint64_t from, int target, uint64_t to, uint64_t length);

/* A file in the directory that has no name yet. Not every filesystem has them. */
int open_nameless(int directory, mode_t mode);

/* Fails with EINVAL if `replace` is false and the filesystem cannot promise that. */
int rename_within(int directory, const char *from, const char *to, bool replace);

struct glance {
    mode_t type;
    dev_t device;
    bool is_bound_file; /* a file with another mounted on it */
};

/* Like fstatat(), but on Linux it waits for no filesystem's server, which might be this process. */
int glance_at(struct glance *out, int directory, const char *path, int flags);

/* Access control lists, in the system's own encoding. A file without one has one of size 0. */
bool has_acl(const char *path);
ssize_t acl_read(int fd, void *out, size_t size);
int acl_write(int fd, const void *bytes, size_t size);
void acl_remove(int fd);

/* ---- Hints --------------------------------------------------------------------------------- */

void drop_cached(int fd, uint64_t offset, uint64_t length);
void widen_pipe(int fd, size_t size);
void prefer_huge_pages(const void *mapping, size_t size);
