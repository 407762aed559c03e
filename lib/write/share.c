/*
 * Parts with equal bytes share one blob. They are found before anything is written, by three ever
 * dearer tests that each see only what the last could not tell apart: the size, a hash of the first
 * bytes, and the digest. The bytes themselves then confirm it. So most inputs are read just once.
 */
#include "plan.h"

#define HEAD_SIZE 4096
#define COMPARE_PIECE (256 * KIB)

struct shared_candidate {
    struct blob *blob;
    size_t order;
    uint64_t head;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* By all that is known so far; what is not known is zero. */
static int compare_content(const struct shared_candidate *a, const struct shared_candidate *b)
{
    const struct blob *left = a->blob, *right = b->blob;
    int order = compare_numbers(left->part->nbytes, right->part->nbytes);
    if (!order)
        order = compare_numbers(left->owner->encoding.zstd, right->owner->encoding.zstd);
    if (!order)
        order = compare_numbers(left->digest.algorithm, right->digest.algorithm);
    if (!order)
        order = compare_numbers(a->head, b->head);
    return order ? order
                 : memcmp(left->digest.value, right->digest.value, sizeof left->digest.value);
}

static int compare_candidates(const void *a, const void *b)
{
    const struct shared_candidate *left = a, *right = b;
    int order = compare_content(left, right);
    return order ? order : compare_numbers(left->order, right->order);
}

/* Sorts the candidates, drops those that are like no other, and returns how many are left. */
static size_t keep_alike(struct shared_candidate *candidates, size_t count)
{
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    size_t kept = 0;
    bool like_previous = false;
    for (size_t i = 0; i < count; i++) {
        bool like_next = i + 1 < count && compare_content(&candidates[i], &candidates[i + 1]) == 0;
        if (like_previous || like_next)
            candidates[kept++] = candidates[i];
        like_previous = like_next;
    }
    return kept;
}

/* Small parts share their pages with others, which would only have to map them again. */
static void let_go(ztfs_storage *storage, uint64_t offset, uint64_t length)
{
    if (storage->size > COMPARE_PIECE)
        storage_advise(storage, offset, length, ZTFS_EVICT_MAP);
}

static int hash_head(struct shared_candidate *candidate, ztfs_error *error)
{
    const ztfs_part *part = candidate->blob->part;
    uint8_t head[HEAD_SIZE];
    size_t size = min_u64(sizeof head, part->nbytes);
    if (storage_read(part->storage, head, 0, size, error) < 0)
        return fail_reading(candidate->blob, error);
    let_go(part->storage, 0, part->nbytes);
    candidate->head = xxh3_of((ztfs_bytes){head, size});
    return 0;
}

int storages_equal(bool *equal, ztfs_storage *a, ztfs_storage *b, ztfs_error *error)
{
    *equal = true;
    size_t piece = min_u64(COMPARE_PIECE, a->size);
    if (a == b || piece == 0)
        return 0;
    AUTO_FREE uint8_t *pair = malloc(2 * piece);
    if (!pair)
        return fail_memory(error);
    for (uint64_t at = 0; *equal && at < a->size; at += piece) {
        size_t size = min_u64(piece, a->size - at);
        if (storage_read(a, pair, at, size, error) < 0 ||
            storage_read(b, pair + piece, at, size, error) < 0)
            return -1;
        *equal = memcmp(pair, pair + piece, size) == 0;
        let_go(a, at, size);
        let_go(b, at, size);
    }
    return 0;
}

/* The first of the blobs from `first` on is the twin, unless their digests merely collide. */
static int find_twin(ztfs_writer *writer, const struct shared_candidate *first,
                     const struct shared_candidate *candidate, ztfs_error *error)
{
    struct blob *blob = candidate->blob;
    for (; first < candidate && !blob->twin; first++) {
        bool equal = false;
        if (!first->blob->twin &&
            storages_equal(&equal, first->blob->part->storage, blob->part->storage, error) < 0)
            return -1;
        if (equal) {
            blob->twin = first->blob;
            writer->done += blob->part->nbytes;
        }
    }
    return progress_report(writer->progress, writer->done, writer->total, error);
}

int find_twin_blobs(ztfs_writer *writer, ztfs_error *error)
{
    AUTO_FREE struct shared_candidate *candidates =
        calloc(writer->blob_count + 1, sizeof *candidates);
    if (!candidates)
        return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < writer->blob_count; i++)
        if (blob_is_new(writer->blobs[i]))
            candidates[count++] = (struct shared_candidate){.blob = writer->blobs[i], .order = i};

    count = keep_alike(candidates, count);
    for (size_t i = 0; i < count; i++)
        if (hash_head(&candidates[i], error) < 0)
            return -1;
    count = keep_alike(candidates, count);
    for (size_t i = 0; i < count; i++)
        if (blob_digest(writer, candidates[i].blob, error) < 0)
            return -1;
    count = keep_alike(candidates, count);

    for (size_t i = 0, first = 0; i < count; i++) {
        if (compare_content(&candidates[first], &candidates[i]) != 0)
            first = i;
        if (find_twin(writer, &candidates[first], &candidates[i], error) < 0)
            return -1;
    }
    return 0;
}
