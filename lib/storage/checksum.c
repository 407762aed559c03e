#include "checksum.h"

#include "pool.h"

#include <pthread.h>

/* A read further ahead than this is a jump, and should not pay for hashing the gap. */
#define FOLLOW_DISTANCE (16 * MIB)

enum verdict { UNCHECKED, MATCHES, DIFFERS };

struct checksum {
    struct digest expected;
    _Atomic enum verdict verdict;
    ztfs_storage *covers;
    struct checksum *next;

    pthread_mutex_t lock; /* guards the rest */
    struct hasher *hasher;
    uint64_t hashed;
};

static atomic_bool any_differed; /* in this process */

int storage_expect(ztfs_storage *storage, const struct digest *digest, ztfs_error *error)
{
    struct checksum *checksum = model_alloc(storage->model, 1, sizeof *checksum);
    if (!checksum)
        return fail_memory(error);
    checksum->expected = *digest;
    checksum->covers = storage;
    pthread_mutex_init(&checksum->lock, NULL);
    checksum->next = pool_of(storage->model)->checksums;
    pool_of(storage->model)->checksums = storage->checksum = checksum;
    return 0;
}

void checksums_destroy(struct checksum *first)
{
    for (struct checksum *checksum = first; checksum; checksum = checksum->next) {
        free(checksum->hasher);
        pthread_mutex_destroy(&checksum->lock);
    }
}

bool checksums_may_be_bad(void)
{
    return any_differed;
}

int checksum_known_bad(const struct checksum *checksum, ztfs_error *error)
{
    if (!checksum || checksum->verdict != DIFFERS)
        return 0;
    char expected[DIGEST_TEXT_SIZE];
    digest_format(expected, &checksum->expected);
    const struct file *file = checksum->covers->file;
    return fail(error, EIO, "%s is damaged: digest mismatch, the bytes do not have the checksum %s",
                file ? file->path : "the source", expected);
}

static int hash_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    (void)error;
    hasher_update(context, piece.data, piece.size);
    return 0;
}

/*
 * With the lock held. `tail` is the bytes just before `end`, if they are at hand. A failure to read
 * is no verdict: the next attempt starts over.
 */
static int hash_up_to(struct checksum *checksum, uint64_t end, ztfs_bytes tail, ztfs_error *error)
{
    if (!checksum->hasher && !(checksum->hasher = hasher_new(checksum->expected.algorithm)))
        return fail_memory(error);
    uint64_t at_hand = min_u64(tail.size, end - checksum->hashed);
    int result =
        storage_scan_range(checksum->covers, checksum->hashed, end - checksum->hashed - at_hand,
                           hash_piece, checksum->hasher, error);
    if (at_hand > 0)
        hasher_update(checksum->hasher, tail.data + tail.size - at_hand, at_hand);
    checksum->hashed = end;
    if (result == 0 && end < checksum->covers->size)
        return 0;
    if (result == 0) {
        struct digest actual = hasher_finish(checksum->hasher);
        bool matches = digest_equal(&actual, &checksum->expected);
        if (!matches)
            any_differed = true;
        checksum->verdict = matches ? MATCHES : DIFFERS;
    }
    free(checksum->hasher);
    checksum->hasher = NULL;
    checksum->hashed = 0;
    return result;
}

int checksum_verify(struct checksum *checksum, ztfs_error *error)
{
    int result = 0;
    if (checksum && checksum->verdict == UNCHECKED) {
        pthread_mutex_lock(&checksum->lock);
        if (checksum->verdict == UNCHECKED)
            result = hash_up_to(checksum, checksum->covers->size, (ztfs_bytes){0}, error);
        pthread_mutex_unlock(&checksum->lock);
    }
    return result ? -1 : checksum_known_bad(checksum, error);
}

void checksum_follow(struct checksum *checksum, uint64_t left, const ztfs_storage *source,
                     ztfs_bytes latest)
{
    if (!checksum || checksum->verdict != UNCHECKED || left >= checksum->covers->size ||
        pthread_mutex_trylock(&checksum->lock) != 0)
        return;
    uint64_t end = checksum->covers->size - left;
    ztfs_error ignored;
    if (checksum->verdict == UNCHECKED && end > checksum->hashed &&
        end - checksum->hashed <= FOLLOW_DISTANCE)
        hash_up_to(checksum, end, source == checksum->covers ? latest : (ztfs_bytes){0}, &ignored);
    pthread_mutex_unlock(&checksum->lock);
}

void checksum_follow_share(struct checksum *checksum, uint64_t done, uint64_t total)
{
    uint64_t left = (uint64_t)((__uint128_t)(total - done) * checksum->covers->size / total);
    checksum_follow(checksum, left, NULL, (ztfs_bytes){0});
}

bool checksum_same(const struct checksum *a, const struct checksum *b)
{
    return a && b ? digest_equal(&a->expected, &b->expected) : a == b;
}

void checksum_inherit(struct checksum *checksum, const struct checksum *earlier)
{
    if (checksum && earlier && checksum != earlier)
        checksum->verdict = earlier->verdict;
}

bool checksum_is_of(const struct checksum *checksum, const ztfs_storage *storage)
{
    return checksum && checksum->covers == storage;
}

int checksum_copy(ztfs_storage *copy, const struct checksum *checksum, ztfs_error *error)
{
    if (storage_expect(copy, &checksum->expected, error))
        return -1;
    checksum_inherit(copy->checksum, checksum);
    return 0;
}
