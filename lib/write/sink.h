/* Bytes on their way into a file, from front to back. */
#pragma once

#include "digest.h"

#include <sys/stat.h>

/* Far beyond any disk, and low enough that no sum of offsets and padding can overflow. */
#define MAX_FILE_SIZE (UINT64_C(1) << 60)

/* A clone waits until its source is on the disk, which many small files would each pay for. */
#define MIN_CLONE MIB

struct sink {
    int fd;
    const char *path; /* for messages */
    uint64_t position;
    bool scratch;          /* it will not be synced, so there is no hurry to write it back */
    struct hasher *hasher; /* if set, is given every byte, the skipped ones too */
    uint64_t written_back; /* up to here the disk has been set to work */
    uint64_t cloned;       /* up to here the file should have its bytes already */
};

/*
 * Says that a range of another file comes next, and shares its blocks where the filesystem can.
 * The caller writes the bytes all the same, and only those that differ then reach the disk.
 */
void sink_clone(struct sink *sink, int fd, uint64_t offset, uint64_t length);

int sink_write(struct sink *sink, ztfs_bytes bytes, ztfs_error *error);

/* Moves on to the next multiple, over bytes that were never written and so read as zeros. */
void sink_align(struct sink *sink, uint64_t alignment);

/* Writes a range of another file. */
int sink_copy(struct sink *sink, int fd, uint64_t offset, uint64_t length, ztfs_error *error);

static inline uint64_t align_up(uint64_t offset, uint64_t alignment)
{
    return divide_up(offset, alignment) * alignment;
}

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
