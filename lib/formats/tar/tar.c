/*
 * A tar archive is made of blocks of 512 bytes: for each member a header and then its bytes, and
 * at the end blocks of zeros. Numbers are octal text, or big-endian after a first byte of 0x80.
 *
 * What does not fit a header precedes it, as a member of its own. GNU's type L holds a name. The
 * type x of pax holds records of the form "LENGTH KEY=VALUE\n", whose length counts all of that.
 */
#include "tar.h"

#include <stdio.h>

#define BLOCK 512
#define MAX_RECORDS MIB /* of one member */
#define MAX_PADDING (16 * MIB)

struct header {
    char name[100], unused[24], size[12], more_unused[20], type, link[100];
    char magic[8], owners_and_device[80], prefix[155], padding[12];
};

_Static_assert(sizeof(struct header) == BLOCK, "a header is one block");

bool tar_recognize(const struct file *file)
{
    return file->size >= BLOCK &&
           bytes_are(file_peek(file, offsetof(struct header, magic), strlen("ustar")), "ustar");
}

/* Takes the digits that `text` starts with. False on overflow. */
static bool take_number(uint64_t *out, ztfs_bytes *text, unsigned base)
{
    for (*out = 0; text->size > 0 && (unsigned)(*text->data - '0') < base;
         text->data++, text->size--)
        if (!checked_mul(out, *out, base) || !checked_add(out, *out, *text->data - '0'))
            return false;
    return true;
}

static bool read_size(uint64_t *out, const struct header *header)
{
    ztfs_bytes field = {(const uint8_t *)header->size, sizeof header->size};
    if (field.data[0] == 0x80) {
        struct cursor in = {.data = field.data + 1, .size = field.size - 1, .big_endian = true};
        bool fits = cursor_uint(&in, 3) == 0;
        *out = cursor_u64(&in);
        return fits;
    }
    while (field.size > 0 && *field.data == ' ')
        field.data++, field.size--;
    return take_number(out, &field, 8) && (field.size == 0 || strchr(" ", *field.data));
}

/* What the members before a header say of it. */
struct overrides {
    ztfs_bytes name;
    bool has_size, sparse;
    uint64_t size;
};

static bool take_key(ztfs_bytes *record, const char *key)
{
    if (!bytes_start_with(*record, key))
        return false;
    *record = (ztfs_bytes){record->data + strlen(key), record->size - strlen(key)};
    return true;
}

static bool read_records(struct overrides *out, ztfs_bytes records)
{
    while (records.size > 0) {
        ztfs_bytes record = records;
        uint64_t length;
        if (!take_number(&length, &record, 10) || length > records.size ||
            length < records.size - record.size + strlen(" \n"))
            return false;
        record.size -= records.size - length + strlen("\n");
        records = (ztfs_bytes){records.data + length, records.size - length};
        out->sparse |= bytes_start_with(record, " GNU.sparse.");
        if (take_key(&record, " path=") || take_key(&record, " GNU.sparse.name="))
            out->name = record;
        else if (take_key(&record, " size=") &&
                 !(out->has_size = take_number(&out->size, &record, 10)))
            return false;
    }
    return true;
}

static int damaged(const struct tar_reader *reader, ztfs_error *error)
{
    return fail(error, EINVAL, "damaged: no valid tar header at byte %" PRIu64, reader->position);
}

/* Returns 0 at the end of the archive. */
static int read_header(struct tar_reader *reader, struct header *header, ztfs_error *error)
{
    static const struct header zeros;
    const struct file *file = reader->file;
    if (!range_within(reader->position, BLOCK, file->size))
        return fail_truncated(error, reader->position + BLOCK, file->size);
    if (file_read(file, header, reader->position, BLOCK, error) < 0)
        return -1;
    if (memcmp(header, &zeros, BLOCK) != 0)
        return memcmp(header->magic, "ustar", strlen("ustar")) == 0 ? 1 : damaged(reader, error);
    ztfs_bytes rest = file_peek(file, reader->position, MAX_PADDING);
    for (size_t i = 0; i < rest.size && rest.data[i] == 0; i++)
        reader->position++;
    return 0;
}

static int set_name(struct tar_reader *reader, const struct header *header, ztfs_bytes given,
                    ztfs_error *error)
{
    /* GNU's headers, whose magic ends with spaces, use the prefix for other things. */
    int prefix = header->magic[5] == '\0' ? strnlen(header->prefix, sizeof header->prefix) : 0;
    int length =
        given.size > 0
            ? snprintf(reader->name, sizeof reader->name, "%.*s", (int)given.size, given.data)
            : snprintf(reader->name, sizeof reader->name, "%.*s%s%.*s", prefix, header->prefix,
                       prefix ? "/" : "", (int)sizeof header->name, header->name);
    if (length > TAR_MAX_NAME)
        return fail(error, EINVAL, "a member's name is past the limit of %d bytes", TAR_MAX_NAME);
    return 0;
}

static const char *obstacle_of(char type, bool sparse)
{
    if (sparse || type == 'S')
        return "stored as a sparse file";
    if (type == '1' || type == '2')
        return "a link";
    return strchr("07", type) ? NULL : "not a regular file";
}

int tar_next(struct tar_reader *reader, struct tar_member *member, ztfs_error *error)
{
    const struct file *file = reader->file;
    for (struct overrides given = {0};;) {
        struct header header;
        int result = read_header(reader, &header, error);
        if (result <= 0)
            return result;
        bool describes_next = header.type && strchr("xgLK", header.type);
        uint64_t offset = reader->position + BLOCK, size = given.size;
        if ((describes_next || !given.has_size) && !read_size(&size, &header))
            return damaged(reader, error);
        if (header.type >= '1' && header.type <= '6')
            size = 0;
        if (!range_within(offset, size, file->size))
            return fail_truncated(error, offset + min_u64(size, INT64_MAX), file->size);
        if (describes_next && size > MAX_RECORDS)
            return fail(error, EINVAL, "a member's description is past the limit of 1 MiB");
        if (header.type == 'L')
            given.name = file_peek(file, offset, size);
        if (header.type == 'x' && !read_records(&given, file_peek(file, offset, size)))
            return damaged(reader, error);
        reader->position = offset + divide_up(size, BLOCK) * BLOCK;

        if (header.type == '5') {
            given = (struct overrides){0};
        } else if (!describes_next) {
            if (set_name(reader, &header, given.name, error) < 0)
                return -1;
            *member = (struct tar_member){bytes_of(reader->name), offset, size,
                                          obstacle_of(header.type, given.sparse)};
            return 1;
        }
    }
}
