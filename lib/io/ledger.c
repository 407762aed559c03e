#include "ledger.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/uio.h>

/* The largest folio of the page cache on common processors. The kernel drops none in part. */
#define LEDGER_CHUNK (2 * MIB)

/* The kernel reads ahead, so a chunk must be looked at well before any read comes near it. */
#define SURVEY_AHEAD (32 * MIB)

/* Headers and padding between tensors are never asked for, so this much counts as all. */
#define ENOUGH (LEDGER_CHUNK - 64 * KIB)

/* A copied chunk stays until this many more follow, for late requests and for checksums. */
enum { TRAIL = 4 };

/* A probed chunk is ours, and has its last page cached only because we looked at it. */
enum owner { UNSEEN, PROBED, OURS, THEIRS };

struct ledger_chunk {
    _Atomic enum owner owner;
    atomic_uint copied;
    atomic_bool was_copied; /* all of it, at some time */
};

struct ledger {
    int fd;
    ztfs_bytes mapped;
    bool has_mincore, has_nowait;

    pthread_mutex_t lock; /* guards the trail, and is held while a chunk is looked at */
    struct ledger_chunk *trail[TRAIL];
    unsigned oldest;
    struct ledger_chunk chunks[];
};

static atomic_uint_fast64_t dropped_bytes, hidden_files;

/* To one who neither owns the file nor may write it, even a page past its end is "cached". */
static bool mincore_is_truthful(int fd, uint64_t size)
{
    off_t beyond = (off_t)((size / LEDGER_CHUNK + 2) * LEDGER_CHUNK);
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, beyond);
    if (page == MAP_FAILED)
        return false;
    unsigned char cached;
    bool truthful = mincore(page, 1, (void *)&cached) == 0 && !(cached & 1);
    munmap(page, 1);
    return truthful;
}

/* Fails with EAGAIN unless the byte is cached. */
static ssize_t read_at_once(int fd, uint64_t offset)
{
#ifdef RWF_NOWAIT
    char byte;
    return preadv2(fd, &(struct iovec){&byte, 1}, 1, (off_t)offset, RWF_NOWAIT);
#else
    (void)fd, (void)offset;
    errno = ENOTSUP;
    return -1;
#endif
}

struct ledger *ledger_new(int fd, ztfs_bytes mapped)
{
    struct ledger *ledger = calloc(1, sizeof *ledger + divide_up(mapped.size, LEDGER_CHUNK) *
                                                           sizeof(struct ledger_chunk));
    if (!ledger)
        return NULL;
    ledger->fd = fd;
    ledger->mapped = mapped;
    ledger->has_mincore = mincore_is_truthful(fd, mapped.size);
    ledger->has_nowait = read_at_once(fd, mapped.size) >= 0 || errno == EAGAIN;
    hidden_files += !ledger->has_mincore && !ledger->has_nowait;
    pthread_mutex_init(&ledger->lock, NULL);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (ledger)
        pthread_mutex_destroy(&ledger->lock);
    free(ledger);
}

ztfs_drop_stats ztfs_dropped(void)
{
    return (ztfs_drop_stats){dropped_bytes, hidden_files};
}

static size_t size_of_chunk(const struct ledger *ledger, uint64_t start)
{
    return min_u64(LEDGER_CHUNK, ledger->mapped.size - start);
}

/* A few cached pages do not make a chunk someone else's: parsing a header leaves those. */
static enum owner find_owner(const struct ledger *ledger, uint64_t start)
{
    size_t length = size_of_chunk(ledger, start);
    if (!ledger->has_mincore)
        return ledger->has_nowait && read_at_once(ledger->fd, start + length - 1) < 0 ? PROBED
                                                                                      : THEIRS;
    unsigned char cached[LEDGER_CHUNK / (4 * KIB)];
    if (mincore((void *)(ledger->mapped.data + start), length, (void *)cached))
        return THEIRS;
    size_t pages = divide_up(length, (uint64_t)getpagesize()), found = 0;
    for (size_t i = 0; i < pages; i++)
        found += cached[i] & 1;
    return 2 * found > pages ? THEIRS : OURS;
}

/* With that page in the way the kernel would read the chunk in small pages, at half the speed. */
static void remove_probe(struct ledger *ledger, uint64_t index)
{
    enum owner probed = PROBED;
    uint64_t page = (uint64_t)getpagesize();
    if (atomic_compare_exchange_strong(&ledger->chunks[index].owner, &probed, OURS))
        drop_cached(ledger->fd, (index + 1) * LEDGER_CHUNK - page, page);
}

void ledger_survey(struct ledger *ledger, uint64_t offset, uint64_t length)
{
    uint64_t end = min_u64(offset + length + SURVEY_AHEAD, ledger->mapped.size);
    for (uint64_t i = offset / LEDGER_CHUNK; i * LEDGER_CHUNK < end; i++) {
        struct ledger_chunk *chunk = &ledger->chunks[i];
        if (chunk->owner == PROBED && i * LEDGER_CHUNK < offset + length + SURVEY_AHEAD / 2)
            remove_probe(ledger, i);
        if (chunk->owner != UNSEEN)
            continue;
        pthread_mutex_lock(&ledger->lock);
        if (chunk->owner == UNSEEN)
            chunk->owner = find_owner(ledger, i * LEDGER_CHUNK);
        pthread_mutex_unlock(&ledger->lock);
    }
}

/* Puts the chunk in the trail. Returns the one that leaves it, if any. */
static struct ledger_chunk *advance_trail(struct ledger *ledger, struct ledger_chunk *chunk)
{
    pthread_mutex_lock(&ledger->lock);
    struct ledger_chunk *leaving = ledger->trail[ledger->oldest];
    ledger->trail[ledger->oldest] = chunk;
    ledger->oldest = (ledger->oldest + 1) % TRAIL;
    pthread_mutex_unlock(&ledger->lock);
    return leaving;
}

/* The kernel reads ahead into the chunks after one that is read, though their turn may be over. */
static bool is_overrun(const struct ledger *ledger, uint64_t index)
{
    const struct ledger_chunk *chunk = &ledger->chunks[index];
    return index * LEDGER_CHUNK < ledger->mapped.size && chunk->was_copied && chunk->copied == 0 &&
           chunk->owner != UNSEEN;
}

static void release_chunks(struct ledger *ledger, uint64_t index, ledger_dropper *drop,
                           const void *context)
{
    do {
        struct ledger_chunk *chunk = &ledger->chunks[index];
        size_t size = size_of_chunk(ledger, index * LEDGER_CHUNK);
        if (chunk->owner == OURS || chunk->owner == PROBED) {
            drop(context, index * LEDGER_CHUNK, size);
            dropped_bytes += chunk->copied > 0 ? size : 0;
        }
        /* By the time that it is read again, it may be anyone's. */
        chunk->copied = 0;
        chunk->owner = UNSEEN;
        chunk->was_copied = true;
    } while (is_overrun(ledger, ++index));
}

void ledger_settle(struct ledger *ledger, uint64_t offset, uint64_t length, ledger_dropper *drop,
                   const void *context)
{
    for (uint64_t end = offset + length, share; offset < end; offset += share) {
        share = min_u64(end - offset, LEDGER_CHUNK - offset % LEDGER_CHUNK);
        struct ledger_chunk *chunk = &ledger->chunks[offset / LEDGER_CHUNK];
        unsigned before = atomic_fetch_add(&chunk->copied, share);
        unsigned enough = chunk->was_copied ? 1 : ENOUGH; /* a late read brings all of it back */
        if (before < enough && before + share >= enough && (chunk = advance_trail(ledger, chunk)))
            release_chunks(ledger, (uint64_t)(chunk - ledger->chunks), drop, context);
    }
}
