/*
 * Seekable zstd, whose layout zt.h draws. A block of the cache is one frame, or a run of small
 * ones.
 *
 * The seek table lies at the end of the blob, so it is checked at the first read and not at the
 * mount. Its entries stay in the file; only the offsets of some evenly spaced frames are kept.
 */
#include "compressed.h"
#include "cursor.h"
#include "zt.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_MARKS 1024
#define MIN_BLOCK (16 * KIB) /* a smaller one costs more to keep than to decode */
#define DECODE_AHEAD (8 * MIB)
#define MAX_BLOCKS_AHEAD 64

#define FRAME_HAS_CHECKSUM 0x04 /* in the byte after a frame's magic */
#define MIN_FRAME_SIZE 13       /* magic, two bytes of header, a block's header, checksum */

struct seek_table {
    uint64_t frames_end; /* where the table starts */
    uint64_t frame_count;
    uint64_t frame_size, last_frame_size; /* decoded */
    const uint8_t *entries;               /* in the mapping */
    size_t entry_size;
    uint64_t frames_per_mark;
    uint64_t marks[]; /* the offset of every such frame */
};

struct seekable {
    ztfs_storage storage;
    struct seek_table *_Atomic table; /* once it is set, so is the storage's block size */
};

struct seekable_frame {
    uint64_t stored_size, size;
    uint32_t checksum;
};

static struct seekable_frame frame_entry(const struct seek_table *table, uint64_t index)
{
    struct cursor cursor =
        cursor_over((ztfs_bytes){table->entries + index * table->entry_size, table->entry_size});
    struct seekable_frame frame = {0};
    frame.stored_size = cursor_u32(&cursor);
    frame.size = cursor_u32(&cursor);
    if (table->entry_size == 12)
        frame.checksum = cursor_u32(&cursor);
    return frame;
}

/* The cursor is empty if the blob is shorter than that. */
static int open_tail(struct cursor *out, const ztfs_storage *blob, uint64_t size, ztfs_error *error)
{
    size = size <= blob->size ? size : 0;
    *out = cursor_over((ztfs_bytes){storage_range(blob, blob->size - size, size, error), size});
    return out->data ? 0 : -1;
}

static int locate_table(struct seek_table *table, const ztfs_storage *blob, ztfs_error *error)
{
    struct cursor cursor;
    if (open_tail(&cursor, blob, ZT_SEEKABLE_FOOTER_SIZE, error))
        return -1;
    table->frame_count = cursor_u32(&cursor);
    uint8_t descriptor = cursor_u8(&cursor);
    if (cursor_u32(&cursor) != ZT_SEEKABLE_TABLE_MAGIC)
        return fail(error, EIO, "the zstd data does not end with a seek table");
    if (descriptor & ~ZT_SEEKABLE_HAS_CHECKSUMS)
        return fail(error, EIO, "the zstd seek table has reserved bits set");

    table->entry_size = descriptor ? 12 : 8;
    uint64_t content = table->frame_count * table->entry_size + ZT_SEEKABLE_FOOTER_SIZE;
    table->frames_end = blob->size - content - ZT_SEEKABLE_HEADER_SIZE;
    if (open_tail(&cursor, blob, ZT_SEEKABLE_HEADER_SIZE + content, error))
        return -1;
    if (cursor_u32(&cursor) != ZT_SEEKABLE_SKIPPABLE_MAGIC || cursor_u32(&cursor) != content)
        return fail(error, EIO, "the zstd seek table has a bad header");
    table->entries = cursor.data + cursor.position;
    table->frames_per_mark = table->frame_count / MAX_MARKS + 1;
    return 0;
}

static int check_entries(struct seek_table *table, uint64_t size, ztfs_error *error)
{
    uint64_t offset = 0, decoded = 0;
    for (uint64_t i = 0; i < table->frame_count; i++) {
        struct seekable_frame frame = frame_entry(table, i);
        if (i % table->frames_per_mark == 0)
            table->marks[i / table->frames_per_mark] = offset;
        if (i == 0)
            table->frame_size = frame.size;
        table->last_frame_size = frame.size;
        if (frame.size > ZT_SEEKABLE_MAX_FRAME)
            return fail(error, EIO, "a zstd frame is over the limit of 16 MiB");
        if (i + 1 < table->frame_count && (frame.size != table->frame_size || frame.size == 0))
            return fail(error, EIO, "the zstd frames before the last are unequal or empty");
        offset += frame.stored_size;
        decoded += frame.size;
    }
    if (decoded != size)
        return fail(error, EIO,
                    "the zstd frames hold %" PRIu64 " bytes, but 'decoded_length' is %" PRIu64,
                    decoded, size);
    if (offset != table->frames_end)
        return fail(error, EIO, "the zstd frames do not end where their seek table starts");
    return 0;
}

/* Release the result with free(). */
static struct seek_table *read_table(const ztfs_storage *blob, uint64_t size, ztfs_error *error)
{
    struct seek_table head = {0};
    if (locate_table(&head, blob, error))
        return NULL;
    uint64_t marks = divide_up(head.frame_count, head.frames_per_mark);
    struct seek_table *table = malloc(sizeof head + marks * sizeof head.marks[0]);
    if (!table) {
        (void)fail_memory(error);
        return NULL;
    }
    *table = head;
    if (check_entries(table, size, error) == 0)
        return table;
    free(table);
    return NULL;
}

/* Threads may race to read the table; the first to finish wins. */
static int load_table(struct seekable *self, ztfs_error *error)
{
    static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;
    ztfs_storage *storage = &self->storage;
    struct seek_table *table = read_table(storage->inner, storage->size, error);
    if (!table)
        return -1;
    /* The last frame may be the longest, and must not be decoded for more than two blocks. */
    uint64_t least = max_u64(MIN_BLOCK, table->last_frame_size);
    uint64_t block_size = divide_up(least, table->frame_size) * table->frame_size;

    pthread_mutex_lock(&publishing);
    if (self->table) {
        free(table);
    } else {
        storage->block_size = (uint32_t)block_size;
        storage->blocks_ahead = min_u64(DECODE_AHEAD / block_size + 1, MAX_BLOCKS_AHEAD);
        self->table = table;
    }
    pthread_mutex_unlock(&publishing);
    return 0;
}

static int decode_frame(void *out, const struct seek_table *table,
                        const struct seekable_frame *frame, ztfs_bytes stored, ztfs_error *error)
{
    struct cursor cursor = cursor_over(stored);
    if (stored.size < MIN_FRAME_SIZE || cursor_u32(&cursor) != ZSTD_MAGICNUMBER)
        return fail(error, EIO, "damaged zstd data: no frame is where the seek table says");
    if (!(cursor_u8(&cursor) & FRAME_HAS_CHECKSUM))
        return fail(error, EIO, "a zstd frame has no checksum");
    if (ZSTD_findFrameCompressedSize(stored.data, stored.size) != stored.size)
        return fail(error, EIO, "damaged zstd data: a frame is not as long as the seek table says");
    cursor_seek(&cursor, stored.size - sizeof frame->checksum);
    if (table->entry_size == 12 && cursor_u32(&cursor) != frame->checksum)
        return fail(error, EIO, "damaged zstd data: a frame's checksum is not the seek table's");
    return zstd_decode_exactly(out, frame->size, stored, error);
}

/* Decodes `length` bytes of the frame, from `skip` on. */
static int decode_piece(void *out, const struct seek_table *table,
                        const struct seekable_frame *frame, ztfs_bytes stored, uint64_t skip,
                        size_t length, ztfs_error *error)
{
    if (length == frame->size)
        return decode_frame(out, table, frame, stored, error);
    AUTO_FREE uint8_t *whole = malloc(frame->size);
    if (!whole)
        return fail_memory(error);
    if (decode_frame(whole, table, frame, stored, error))
        return -1;
    memcpy(out, whole + skip, length);
    return 0;
}

static int seekable_decode(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                           ztfs_error *error)
{
    const struct seek_table *table = ((struct seekable *)storage)->table;
    uint64_t start = index * storage->block_size, last = table->frame_count - 1;
    uint64_t first = min_u64(start / table->frame_size, last);

    uint64_t offset = table->marks[first / table->frames_per_mark];
    for (uint64_t i = first - first % table->frames_per_mark; i < first; i++)
        offset += frame_entry(table, i).stored_size;

    for (uint64_t i = first, done = 0; done < size; i++) {
        struct seekable_frame frame = frame_entry(table, i);
        /* The file may have changed since the table was checked. */
        frame.size = i == last ? table->last_frame_size : table->frame_size;
        uint64_t skip = start + done - i * table->frame_size;
        size_t length = min_u64(frame.size - skip, size - done);
        if (!range_within(offset, frame.stored_size, table->frames_end))
            return fail(error, EIO, "damaged zstd data: no frame is where the seek table says");
        AUTO_FREE void *spare = NULL;
        ztfs_bytes stored = {storage_view(storage->inner, &spare, offset, frame.stored_size, error),
                             frame.stored_size};
        if (!stored.data ||
            decode_piece((uint8_t *)out + done, table, &frame, stored, skip, length, error))
            return fail_within(error, "frame %" PRIu64, i);
        offset += frame.stored_size;
        done += length;
    }
    return 0;
}

static int seekable_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    struct seekable *self = (struct seekable *)storage;
    if (!self->table && load_table(self, error))
        return -1;
    return storage_read_blocks(storage, out, offset, length, error);
}

static void seekable_destroy(ztfs_storage *storage)
{
    free(((struct seekable *)storage)->table);
}

static const struct storage_ops seekable_ops = {.encoding = "zstd",
                                                .copies_empty = true,
                                                .checks_itself = true,
                                                .read = seekable_read,
                                                .decode = seekable_decode,
                                                .same = storage_has_no_parameters,
                                                .destroy = seekable_destroy};

bool zt_is_seekable(const ztfs_storage *storage)
{
    return storage->ops == &seekable_ops;
}

/* No read will ever reach an empty part, so it is checked at once. It has one frame or none. */
static int check_empty(const ztfs_storage *blob, ztfs_error *error)
{
    AUTO_FREE struct seek_table *table = read_table(blob, 0, error);
    return table ? 0 : -1;
}

ztfs_storage *zt_seekable(ztfs_model *model, ztfs_storage *blob, uint64_t size, ztfs_error *error)
{
    ztfs_storage *storage =
        storage_new(model, sizeof(struct seekable), &seekable_ops, blob, size, error);
    return storage && size == 0 && check_empty(storage->inner, error) ? NULL : storage;
}
