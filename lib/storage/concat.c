/* A storage made of others, end to end. */
#include "views/view.h"

struct piece {
    uint64_t start;
    ztfs_storage *storage; /* never empty */
};

struct concat {
    ztfs_storage storage;
    size_t count;
    struct piece pieces[];
};

/* The share of a range that lies in its first piece. */
struct share {
    ztfs_storage *storage;
    uint64_t offset, length;
};

static struct share first_share(const ztfs_storage *storage, uint64_t offset, uint64_t length)
{
    const struct concat *concat = (const struct concat *)storage;
    size_t low = 0, high = concat->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (concat->pieces[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    const struct piece *piece = &concat->pieces[low];
    uint64_t within = offset - piece->start;
    return (struct share){piece->storage, within, min_u64(length, piece->storage->size - within)};
}

static int read_concat(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    for (size_t done = 0; done < length;) {
        struct share share = first_share(storage, offset + done, length - done);
        if (storage_read_verified(share.storage, (uint8_t *)out + done, share.offset, share.length,
                                  error))
            return -1;
        done += share.length;
    }
    return 0;
}

static int borrow_concat(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    *out = NULL;
    if (offset >= storage->size)
        return 0;
    struct share share = first_share(storage, offset, length);
    if (share.length < length)
        return 0;
    return storage_borrow_verified(share.storage, out, share.offset, length, error);
}

static void advise_concat(ztfs_storage *storage, uint64_t offset, uint64_t length,
                          ztfs_advice advice)
{
    while (length > 0 && offset < storage->size) {
        struct share share = first_share(storage, offset, length);
        storage_advise(share.storage, share.offset, share.length, advice);
        offset += share.length;
        length -= share.length;
    }
}

static const struct storage_ops concat_ops = {
    .encoding = "view",
    .read = read_concat,
    .borrow = borrow_concat,
    .advise = advise_concat,
};

/* Generated pieces have no file. What all the others have in common holds for the whole. */
static void inherit(struct concat *concat)
{
    const ztfs_storage *first = NULL;
    bool one_file = true, one_checksum = true;
    for (size_t i = 0; i < concat->count; i++) {
        const ztfs_storage *piece = concat->pieces[i].storage;
        if (!first && piece->file)
            first = piece;
        one_file &= !first || piece->file == first->file;
        one_checksum &= !first || piece->checksum == first->checksum;
    }
    concat->storage.file = first && one_file ? first->file : NULL;
    concat->storage.checksum = first && one_checksum ? first->checksum : NULL;
}

ztfs_storage *storage_concat(ztfs_model *model, ztfs_storage *const *pieces, size_t count,
                             ztfs_error *error)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!checked_add(&size, size, pieces[i]->size) || size > INT64_MAX) {
            ztfs_error_set(error, EFBIG, "it would be larger than a file can be");
            return NULL;
        }
    }
    struct concat *concat = storage_new(model, sizeof *concat + count * sizeof(struct piece),
                                        &concat_ops, NULL, size, error);
    if (!concat)
        return NULL;
    uint64_t start = 0;
    for (size_t i = 0; i < count; start += pieces[i++]->size)
        if (pieces[i]->size > 0)
            concat->pieces[concat->count++] = (struct piece){start, pieces[i]};
    inherit(concat);
    return &concat->storage;
}
