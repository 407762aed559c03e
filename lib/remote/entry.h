/*
 * Two files of the cache hold what has been fetched of one version of one remote file:
 *
 *     KEY        the entry: a struct entry_header, and then a mark for each block
 *     KEY-TAG    its copy: the bytes, with holes, and nothing else, so that it can pass through
 *
 * The tag is random, so that no crash or race can put marks beside another copy than their own.
 * A block's bytes are written before its mark and are never removed, so a reader that sees a mark
 * needs no lock. Each fetcher that uses them holds a shared lock on both, and eviction only
 * unlinks.
 */
#pragma once

#include "util.h"

#define KEY_DIGITS 64
#define COPY_NAME_SIZE (KEY_DIGITS + sizeof "-0123456789abcdef")
#define BLOCK_SIZE (64 * KIB)
#define ENTRY_MAGIC "ztfs cache 1\n"
#define ENTRY_SIZE_MAX (UINT64_C(1) << 43) /* 8 TiB, whose marks take 128 MiB */

enum mark {
    MARK_ABSENT,
    MARK_WRITTEN, /* perhaps not on the disk, so void once no fetcher holds the file */
    MARK_DURABLE,
};

enum verdict { VERDICT_NONE, VERDICT_SOUND, VERDICT_WRONG_DIGEST, VERDICT_DISK_FAILED };

struct entry_header {
    char magic[16];
    uint64_t size;
    uint64_t tag;
    uint8_t verdict;
    char name[2015]; /* for listing the cache */
};

static inline uint64_t entry_blocks(uint64_t size)
{
    return divide_up(size, BLOCK_SIZE);
}

/* An entry, mapped for reading. Other processes change it. */
struct marks {
    const uint8_t *of_block; /* NULL if nothing is mapped */
    const volatile struct entry_header *header;
    size_t mapped;
};

/* Whether the file is an entry, and if so, its header. */
bool entry_read_header(struct entry_header *out, int fd);

/* `key` need not end after its digits. */
void entry_name_copy(char out[COPY_NAME_SIZE], const char *key, uint64_t tag);

/* -1 sets errno. */
int marks_map(struct marks *out, int fd, uint64_t size);
void marks_unmap(struct marks *marks);

/* The first absent block from `first` on, or `end`. */
uint64_t marks_first_absent(const struct marks *marks, uint64_t first, uint64_t end);

/* Fails if the entry was found to be damaged. */
int marks_check(const struct marks *marks, ztfs_error *error);

/* Takes F_RDLCK or F_WRLCK on either file, or changes the one that is held. */
bool entry_lock(int fd, short type, bool wait);
