/*
 * Checking a file against the SHA-256 that its service states. The hash follows the blocks as they
 * arrive, so a file that is read in order is checked without ever being whole in the cache.
 */
#include "object.h"

#include <fcntl.h>

#define FOLLOW_BLOCKS (UINT64_C(4) * PIECE_BLOCKS) /* for each piece, so that it catches up */
#define GAP_MAX (8 * MIB / BLOCK_SIZE)
#define FUTILE_MAX 20

static uint64_t entry_tag(const struct entry *entry)
{
    uint64_t tag;
    entry_read_words(entry, &tag, offsetof(struct entry_header, tag), 1);
    return tag;
}

/* The verdict on an entry that has replaced the one that was hashed can only be against it. */
static void conclude(struct object *object)
{
    struct digest found = hasher_finish(object->hasher);
    pthread_mutex_lock(&object->writing);
    if (!digest_equal(&found, &object->facts.digest))
        cached_pronounce(object, VERDICT_WRONG_DIGEST);
    else if (object->hashed_tag == entry_tag(&object->entry))
        cached_pronounce(object, VERDICT_SOUND);
    pthread_mutex_unlock(&object->writing);
    free(object->hasher);
    object->hasher = NULL;
    object->hashed = 0;
}

/* Hashes up to so many more blocks, as far as they are present. Returns the next one to hash. */
static uint64_t hash_on(struct object *object, uint64_t count)
{
    uint8_t block[BLOCK_SIZE];
    uint64_t size = object->facts.size;
    pthread_mutex_lock(&object->hashing);
    if (entry_verdict(&object->entry) >= VERDICT_SOUND)
        count = 0;
    if (count > 0 && !object->hasher) {
        object->hasher = hasher_new(DIGEST_SHA256);
        object->hashed_tag = entry_tag(&object->entry);
    }
    for (;
         count > 0 && object->hasher && entry_read_blocks(&object->entry, block, object->hashed, 1);
         count--) {
        size_t length = min_u64(BLOCK_SIZE, size - object->hashed * BLOCK_SIZE);
        hasher_update(object->hasher, block, length);
        object_count_progress(object, length);
        if (++object->hashed == entry_blocks(size))
            conclude(object);
    }
    uint64_t next = object->hashed;
    pthread_mutex_unlock(&object->hashing);
    return next;
}

void checking_follow(struct object *object, uint64_t block)
{
    if (!object->facts.has_digest)
        return;
    uint64_t next = hash_on(object, FOLLOW_BLOCKS);
    /* A short gap, such as an evicted header, would else have all that follows fetched twice. */
    if (source.is_tight && block > next && block - next <= GAP_MAX &&
        entry_verdict(&object->entry) < VERDICT_SOUND)
        schedule_ahead(object, next * BLOCK_SIZE, (block - next) * BLOCK_SIZE);
}

/* Fetches a segment again, and more ahead of it. */
static int fetch_from(struct object *object, uint64_t block, ztfs_error *error)
{
    uint64_t offset = block * BLOCK_SIZE, left = object->facts.size - offset;
    uint64_t length = min_u64(left, SEGMENT_SIZE);
    int ends[2];
    if (cached_repair(object, block, entry_blocks(offset + length), error))
        return -1;
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "cannot fetch");
    AUTO_CLOSE int answers = ends[0];
    schedule_demand(object, offset, length, ends[1]);
    schedule_ahead(object, offset, min_u64(left, source.counters->window));
    struct answer answer;
    if (read(answers, &answer, sizeof answer) != sizeof answer)
        return fail_errno(error, "cannot fetch");
    *error = answer.error;
    return error->code ? -1 : 0;
}

int checking_finish(struct object *object, int asker, ztfs_error *error)
{
    uint64_t next = hash_on(object, 0);
    for (unsigned futile = 0; entry_verdict(&object->entry) == VERDICT_DUE;) {
        if (futile == FUTILE_MAX || has_hung_up(asker))
            return fail(error, EIO, "the cache keeps losing what was fetched");
        uint64_t offset = next * BLOCK_SIZE;
        schedule_used(object, offset, min_u64(SEGMENT_SIZE, object->facts.size - offset));
        if (futile > 0 && fetch_from(object, next, error))
            return -1;
        uint64_t before = next;
        next = hash_on(object, SEGMENT_BLOCKS);
        futile = next == before ? futile + 1 : 0;
    }
    return verdict_check(object->condemned ? object->condemned : entry_verdict(&object->entry),
                         error);
}
