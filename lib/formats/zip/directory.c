/*
 * A zip archive is read from its end. Integers are little-endian.
 *
 *     local header, name, extra fields, bytes, [data descriptor]     for each member
 *     directory entry, name, extra fields, comment                   for each member
 *     [ZIP64 end record, ZIP64 locator]
 *     end record, comment
 *
 * The end record says where the directory is. A size or an offset that does not fit its 32 bits is
 * all ones, and the real value is in the ZIP64 end record or the entry's ZIP64 extra field.
 *
 * A member that was written to a pipe has zeros for sizes and CRC in its local header. So those
 * always come from the directory, and the local header only tells where the bytes start.
 *
 * Offsets count from the archive's own start, which tells where it begins if several are in a row.
 */
#include "zip.h"

#include "cursor.h"

#define LOCAL_SIGNATURE 0x04034b50
#define ENTRY_SIGNATURE 0x02014b50
#define END_SIGNATURE 0x06054b50
#define END64_SIGNATURE 0x06064b50
#define LOCATOR_SIGNATURE 0x07064b50

#define LOCAL_SIZE 30
#define END_SIZE 22
#define END64_SIZE 56
#define LOCATOR_SIZE 20
#define EXTRA_ZIP64 1
#define FLAG_ENCRYPTED 1

struct directory {
    uint64_t offset;
    uint64_t size;
};

static bool has_signature(const struct file *file, uint64_t offset, uint32_t signature)
{
    struct cursor in = file_cursor(file);
    cursor_seek(&in, offset);
    return cursor_u32(&in) == signature;
}

bool zip_recognize(const struct file *file)
{
    return has_signature(file, 0, LOCAL_SIGNATURE) || has_signature(file, 0, END_SIGNATURE);
}

static bool has_locator(const struct file *file, uint64_t end)
{
    return end >= LOCATOR_SIZE && has_signature(file, end - LOCATOR_SIZE, LOCATOR_SIGNATURE);
}

/* Reads an end record of either kind. False unless it tells of a directory before itself. */
static bool read_place(struct directory *out, const struct file *file, uint64_t record, bool wide)
{
    struct cursor in = file_cursor(file);
    cursor_seek(&in, record + (wide ? 40 : 12));
    out->size = cursor_uint(&in, wide ? 8 : 4);
    out->offset = cursor_uint(&in, wide ? 8 : 4);
    return has_signature(file, record, wide ? END64_SIGNATURE : END_SIGNATURE) && !in.failed &&
           range_within(out->offset, out->size, record);
}

/* False if the record at `end` leads to no directory, as when it is only part of a member. */
static bool read_end_record(struct directory *out, const struct file *file, uint64_t end)
{
    bool wide = has_locator(file, end);
    if (wide) {
        struct cursor in = file_cursor(file);
        cursor_seek(&in, end - LOCATOR_SIZE + 8);
        end = cursor_u64(&in);
    }
    if (!read_place(out, file, end, wide))
        return false;
    return out->size == 0 ? end == 0 : has_signature(file, out->offset, ENTRY_SIGNATURE);
}

/* Where the comment of the end record at `end` stops. */
static uint64_t after_record(const struct file *file, uint64_t end)
{
    struct cursor in = file_cursor(file);
    cursor_seek(&in, end + END_SIZE - 2);
    return end + END_SIZE + cursor_u16(&in);
}

/* Where the archive with the end record at `end` starts, if it follows another; otherwise 0. */
static uint64_t later_start(const struct file *file, uint64_t end)
{
    bool wide = has_locator(file, end) && end >= LOCATOR_SIZE + END64_SIZE;
    uint64_t record = wide ? end - LOCATOR_SIZE - END64_SIZE : end;
    struct directory own;
    if (!read_place(&own, file, record, wide))
        return 0;
    uint64_t start = record - own.size - own.offset;
    return has_signature(file, start, own.size ? LOCAL_SIGNATURE : END_SIGNATURE) ? start : 0;
}

/* An archive within a member also starts late, but it does not reach to the end. */
static int find_directory(struct directory *out, struct zip *zip, ztfs_error *error)
{
    const struct file *file = zip->file;
    uint64_t size = file->size;
    for (uint64_t back = END_SIZE; back <= min_u64(size, END_SIZE + UINT16_MAX); back++) {
        uint64_t end = size - back;
        if (!has_signature(file, end, END_SIGNATURE))
            continue;
        uint64_t start = later_start(file, end);
        if (start > 0 && after_record(file, end) == size) {
            size = start;
            back = END_SIZE - 1;
        } else if (start == 0 && read_end_record(out, file, end)) {
            zip->end = after_record(file, end);
            return 0;
        }
    }
    return fail(error, EINVAL,
                "truncated or damaged: its %" PRIu64 " bytes do not end with a zip directory; "
                "download it again",
                file->size);
}

static bool read_zip64_field(struct zip_member *member, ztfs_bytes extra)
{
    struct cursor fields = cursor_over(extra);
    while (cursor_left(&fields) >= 4) {
        uint16_t id = cursor_u16(&fields);
        struct cursor field = cursor_over(cursor_take(&fields, cursor_u16(&fields)));
        if (id != EXTRA_ZIP64)
            continue;
        uint64_t *values[] = {&member->size, &member->stored_size, &member->header};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            if (*values[i] == UINT32_MAX)
                *values[i] = cursor_u64(&field);
        return !field.failed;
    }
    return true;
}

static bool read_entry(struct zip_member *member, struct cursor *in)
{
    uint32_t signature = cursor_u32(in);
    cursor_take(in, 4); /* versions */
    member->encrypted = cursor_u16(in) & FLAG_ENCRYPTED;
    member->method = cursor_u16(in);
    cursor_take(in, 4); /* time and date */
    member->crc = cursor_u32(in);
    member->stored_size = cursor_u32(in);
    member->size = cursor_u32(in);
    uint16_t name_size = cursor_u16(in);
    uint16_t extra_size = cursor_u16(in);
    uint16_t comment_size = cursor_u16(in);
    cursor_take(in, 8); /* disk and file attributes */
    member->header = cursor_u32(in);
    member->name = cursor_take(in, name_size);
    ztfs_bytes extra = cursor_take(in, extra_size);
    cursor_take(in, comment_size);
    return signature == ENTRY_SIGNATURE && !in->failed && read_zip64_field(member, extra);
}

/* Goes by the directory's size, since some writers let the 16-bit count of entries wrap. */
static int count_entries(size_t *count, struct cursor in, ztfs_error *error)
{
    for (*count = 0; cursor_left(&in) > 0; ++*count) {
        if (*count == ZTFS_MAX_OBJECTS)
            return fail(error, EINVAL, "more zip members than the limit of %d", ZTFS_MAX_OBJECTS);
        if (!read_entry(&(struct zip_member){0}, &in))
            return fail(error, EINVAL, "entry %zu of the zip directory is damaged", *count);
    }
    return 0;
}

static int read_entries(struct zip *zip, struct directory directory, ztfs_error *error)
{
    if (directory.size > ZTFS_MAX_HEADER)
        return fail(error, EINVAL,
                    "a zip directory of %" PRIu64 " bytes is past the limit of 1 GiB",
                    directory.size);
    struct cursor in = cursor_over(file_peek(zip->file, directory.offset, directory.size));
    size_t count;
    if (count_entries(&count, in, error) < 0)
        return -1;
    if (!(zip->members = calloc(max_u64(count, 1), sizeof *zip->members)))
        return fail_memory(error);
    for (; zip->count < count; zip->count++)
        if (!read_entry(&zip->members[zip->count], &in))
            return fail(error, EINVAL, "the zip directory changed while it was read");
    return 0;
}

/* Copies the header, since a fault in the mapping would read far ahead into each member. */
static int locate_bytes(const struct zip *zip, struct zip_member *member, uint64_t limit,
                        ztfs_error *error)
{
    uint8_t header[LOCAL_SIZE] = {0};
    if (range_within(member->header, sizeof header, zip->file->size) &&
        file_read(zip->file, header, member->header, sizeof header, error) < 0)
        return fail_within(error, "zip member '%.*s'", BYTES_ARG(member->name));
    struct cursor in = cursor_over((ztfs_bytes){header, sizeof header});
    if (cursor_u32(&in) != LOCAL_SIGNATURE)
        return fail(error, EINVAL, "damaged: zip member '%.*s' is not where the directory says",
                    BYTES_ARG(member->name));
    cursor_seek(&in, LOCAL_SIZE - 4);
    uint16_t name_size = cursor_u16(&in);
    member->offset = member->header + LOCAL_SIZE + name_size + cursor_u16(&in);
    if (!range_within(member->offset, member->stored_size, limit))
        return fail(error, EINVAL, "zip member '%.*s' overlaps what follows it",
                    BYTES_ARG(member->name));
    return 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct zip_member *a = left, *b = right;
    return (a->header > b->header) - (a->header < b->header);
}

int zip_open(struct zip *zip, struct file *file, ztfs_error *error)
{
    struct directory directory;
    zip->file = file;
    if (find_directory(&directory, zip, error) < 0 || read_entries(zip, directory, error) < 0)
        return -1;
    if (zip->count > 1)
        qsort(zip->members, zip->count, sizeof *zip->members, compare_places);
    for (size_t i = 0; i < zip->count; i++)
        file_expect_range(file, zip->members[i].header, LOCAL_SIZE);
    for (size_t i = 0; i < zip->count; i++) {
        uint64_t next = i + 1 < zip->count ? zip->members[i + 1].header : UINT64_MAX;
        if (locate_bytes(zip, &zip->members[i], min_u64(next, directory.offset), error) < 0)
            return -1;
    }
    return 0;
}

void zip_close(struct zip *zip)
{
    free(zip->members);
    *zip = (struct zip){0};
}
