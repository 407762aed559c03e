/*
 * An entry of the cache holds what has been fetched of one version of one remote file:
 *
 *     KEY         its index: a struct entry_header, a mark for each block, a time for each segment
 *     KEY.bytes   its copy: the bytes, with holes, and nothing else, so that it can pass through
 *
 * A mark is the checksum of its block, and a bit for whether the block is present. Readers copy a
 * block and then compare it with its mark. So they need no lock, nothing is ever synced, and no
 * eviction, crash or damage to either file can give them a wrong byte. The checksum outlasts an
 * eviction, and what is fetched again must match it.
 *
 * A segment is the blocks that are evicted together. A read lock on its range of the copy keeps it
 * in the cache, and one on the index keeps the entry. The kernel drops the locks of a dead process.
 */
#pragma once

#include "util.h"

#define KEY_DIGITS 64
#define COPY_SUFFIX ".bytes"
#define BLOCK_SIZE (64 * KIB)
#define SEGMENT_SIZE MIB
#define SEGMENT_BLOCKS (SEGMENT_SIZE / BLOCK_SIZE)
#define ENTRY_MAGIC "ztfs cache 2\n"
#define ENTRY_SIZE_MAX (UINT64_C(1) << 43) /* 8 TiB */

/* The low bits of a mark, which is 0 for a block that was never fetched. */
enum { MARK_PRESENT = 1, MARK_KNOWN = 2 };

enum verdict {
    VERDICT_NONE,
    VERDICT_DUE, /* each block has been fetched, and none is served until the SHA-256 is checked */
    VERDICT_SOUND, /* the marks are those of the file with that SHA-256 */
    VERDICT_WRONG_DIGEST,
    VERDICT_CHANGED, /* a block was not the same when it was fetched again */
};

struct entry_header {
    char magic[16];
    uint64_t size;
    uint64_t tag; /* random, to tell an entry from the one that it has replaced */
    uint8_t verdict;
    char name[2015]; /* for listing the cache */
};

struct entry {
    int index, copy;
    uint64_t size; /* of the remote file */
};

static inline uint64_t entry_blocks(uint64_t size)
{
    return divide_up(size, BLOCK_SIZE);
}

static inline uint64_t entry_segments(uint64_t size)
{
    return divide_up(size, SEGMENT_SIZE);
}

/* Where the index has a block's mark, and the time at which a segment was last used. */
static inline uint64_t mark_offset(uint64_t block)
{
    return sizeof(struct entry_header) + block * sizeof(uint64_t);
}

static inline uint64_t time_offset(uint64_t size, uint64_t segment)
{
    return mark_offset(entry_blocks(size) + segment);
}

static inline uint64_t index_size(uint64_t size)
{
    return time_offset(size, entry_segments(size));
}

void entry_close(const struct entry *entry);
#define AUTO_ENTRY __attribute__((cleanup(entry_close)))

/* Whether the file is an index, and if so, its header. */
bool entry_read_header(struct entry_header *out, int index);

/* The mark of a present block with these bytes. */
uint64_t mark_of(ztfs_bytes block);

/* Whether the marks are of different bytes. One that is 0, or rubbish, contradicts none. */
bool marks_contradict(uint64_t earlier, uint64_t mark);

/* Reads marks or times. Those that the index has lost are 0. */
void entry_read_words(const struct entry *entry, uint64_t *out, uint64_t offset, size_t count);

/* The first block from `first` on whose mark has `bit`, or lacks it; or else `end`. */
uint64_t entry_first_with(const struct entry *entry, unsigned bit, uint64_t first, uint64_t end);
uint64_t entry_first_without(const struct entry *entry, unsigned bit, uint64_t first, uint64_t end);

/* Copies blocks up to the first that is absent or damaged, and returns how many. */
uint64_t entry_read_blocks(const struct entry *entry, uint8_t *out, uint64_t first, uint64_t count);

enum verdict entry_verdict(const struct entry *entry);

/* Fails if the verdict is against the entry. */
int verdict_check(enum verdict verdict, ztfs_error *error);

/* Sets F_RDLCK, F_WRLCK or F_UNLCK on a range, or on all of the file for a length of 0. */
bool entry_lock(int fd, short type, uint64_t offset, uint64_t length);
