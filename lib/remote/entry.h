/*
 * One file of the cache holds what has been fetched of one version of one remote file:
 *
 *     | the bytes, with holes | padding | a mark for each block | padding | struct trailer |
 *
 * The marks and the trailer each start at a multiple of the block size. A block's bytes are written
 * before its mark and are never removed, so a reader that sees a mark needs no lock. Each fetcher
 * that uses the file holds a shared lock on it, and eviction only unlinks.
 */
#pragma once

#include "util.h"

#define BLOCK_SIZE (64 * KIB)
#define ENTRY_MAGIC "ztfs cache 1\n"
#define ENTRY_SIZE_MAX (UINT64_C(1) << 43) /* 8 TiB, whose marks take 128 MiB */

enum mark {
    MARK_ABSENT,
    MARK_WRITTEN, /* perhaps not on the disk, so void once no fetcher holds the file */
    MARK_DURABLE,
};

enum verdict { VERDICT_NONE, VERDICT_SOUND, VERDICT_WRONG_DIGEST, VERDICT_DISK_FAILED };

struct trailer {
    char magic[16];
    uint64_t size;
    uint8_t verdict;
    char name[2023]; /* for listing the cache */
};

static inline uint64_t entry_blocks(uint64_t size)
{
    return divide_up(size, BLOCK_SIZE);
}

static inline uint64_t entry_marks_at(uint64_t size)
{
    return entry_blocks(size) * BLOCK_SIZE;
}

static inline uint64_t entry_trailer_at(uint64_t size)
{
    return entry_marks_at(size) + divide_up(entry_blocks(size), BLOCK_SIZE) * BLOCK_SIZE;
}

/* The end of an entry, mapped for reading. Other processes change it. */
struct marks {
    const uint8_t *of_block; /* NULL if nothing is mapped */
    const volatile struct trailer *trailer;
    size_t mapped;
};

/* Whether the file is an entry, and if so, its trailer. */
bool entry_read_trailer(struct trailer *out, int fd);

/* -1 sets errno. */
int marks_map(struct marks *out, int fd, uint64_t size);
void marks_unmap(struct marks *marks);

/* The first absent block from `first` on, or `end`. */
uint64_t marks_first_absent(const struct marks *marks, uint64_t first, uint64_t end);

/* Fails if the entry was found to be damaged. */
int marks_check(const struct marks *marks, ztfs_error *error);

/* Takes F_RDLCK or F_WRLCK on an entry, or changes the one that is held. */
bool entry_lock(int fd, short type, bool wait);
