#include "entry.h"

#include "digest.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MARK_PATTERN UINT64_C(0x7a74) /* fills the low bits but for the flags */
#define MARK_PATTERN_MASK UINT64_C(0xfffc)
#define SEARCH_BATCH 512
#define READ_BATCH 4 /* blocks, so that they are still in the processor's cache when hashed */

void entry_close(const struct entry *entry)
{
    cleanup_close(&entry->copy);
    cleanup_close(&entry->index);
}

bool entry_read_header(struct entry_header *out, int index)
{
    struct stat status;
    if (fstat(index, &status) || pread_all(index, out, sizeof *out, 0))
        return false;
    out->name[sizeof out->name - 1] = '\0';
    return memcmp(out->magic, ENTRY_MAGIC, sizeof ENTRY_MAGIC) == 0 &&
           out->size <= ENTRY_SIZE_MAX && index_size(out->size) == (uint64_t)status.st_size;
}

uint64_t mark_of(ztfs_bytes block)
{
    return xxh3_of(block) << 16 | MARK_PATTERN | MARK_KNOWN | MARK_PRESENT;
}

bool marks_contradict(uint64_t earlier, uint64_t mark)
{
    return (earlier & MARK_PATTERN_MASK) == MARK_PATTERN && earlier >> 16 != mark >> 16;
}

void entry_read_words(const struct entry *entry, uint64_t *out, uint64_t offset, size_t count)
{
    if (pread_all(entry->index, out, count * sizeof *out, offset))
        memset(out, 0, count * sizeof *out);
}

static uint64_t search(const struct entry *entry, unsigned bit, unsigned wanted, uint64_t first,
                       uint64_t end)
{
    while (first < end) {
        uint64_t marks[SEARCH_BATCH], count = min_u64(SEARCH_BATCH, end - first);
        entry_read_words(entry, marks, mark_offset(first), count);
        for (size_t i = 0; i < count; i++, first++)
            if ((marks[i] & bit) == wanted)
                return first;
    }
    return end;
}

uint64_t entry_first_with(const struct entry *entry, unsigned bit, uint64_t first, uint64_t end)
{
    return search(entry, bit, bit, first, end);
}

uint64_t entry_first_without(const struct entry *entry, unsigned bit, uint64_t first, uint64_t end)
{
    return search(entry, bit, 0, first, end);
}

static size_t read_batch(const struct entry *entry, uint8_t *out, uint64_t first, size_t count)
{
    uint64_t marks[READ_BATCH], start = first * BLOCK_SIZE;
    entry_read_words(entry, marks, mark_offset(first), count);
    size_t present = 0, sound = 0;
    while (present < count && marks[present] & MARK_PRESENT)
        present++;
    size_t length = min_u64(present * BLOCK_SIZE, entry->size - start);
    if (pread_all(entry->copy, out, length, start))
        return 0;
    for (size_t at = 0; at < length; at += BLOCK_SIZE, sound++)
        if (mark_of((ztfs_bytes){out + at, min_u64(BLOCK_SIZE, length - at)}) != marks[sound])
            break;
    return sound;
}

uint64_t entry_read_blocks(const struct entry *entry, uint8_t *out, uint64_t first, uint64_t count)
{
    uint64_t done = 0;
    for (size_t sound = READ_BATCH; done < count && sound == READ_BATCH; done += sound)
        sound = read_batch(entry, out + done * BLOCK_SIZE, first + done,
                           min_u64(READ_BATCH, count - done));
    return done;
}

enum verdict entry_verdict(const struct entry *entry)
{
    uint8_t verdict;
    bool lost = pread_all(entry->index, &verdict, 1, offsetof(struct entry_header, verdict)) != 0;
    return lost || verdict > VERDICT_CHANGED ? VERDICT_NONE : verdict;
}

int verdict_check(enum verdict verdict, ztfs_error *error)
{
    if (verdict == VERDICT_WRONG_DIGEST)
        return fail(error, EIO,
                    "what was fetched does not have the SHA-256 that the service states, and was "
                    "dropped from the cache");
    if (verdict == VERDICT_CHANGED)
        return fail(error, ESTALE,
                    "it was replaced on the server, which now sends other bytes; open it again "
                    "for the new version");
    return 0;
}

/* Only an eviction takes a write lock, and briefly. It never waits for a reader. */
bool entry_lock(int fd, short type, uint64_t offset, uint64_t length)
{
    struct flock lock = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = (off_t)length};
    return TEMP_FAILURE_RETRY(fcntl(fd, type == F_RDLCK ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0;
}
