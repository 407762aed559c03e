/* Writing the listing, and putting failures into words. */
#include "lister.h"

#include <stdarg.h>
#include <stdio.h>

#define FLUSH_SIZE (64 * KIB)
#define MESSAGE_SIZE 1024

static struct buffer pending;
static uint64_t written, most_bytes;

static _Noreturn void leave(int status)
{
#ifdef ZTFS_COVERAGE
    extern void __gcov_dump(void);
    __gcov_dump();
#endif
    _exit(status); /* the libraries' destructors would need calls that are denied */
}

static void write_at(uint64_t offset, const void *bytes, size_t size)
{
    if (pwrite_all(LISTER_LISTING, bytes, size, offset) != 0)
        leave(EXIT_FAILURE);
}

static void write_out(const struct buffer *buffer)
{
    if (buffer->failed)
        refuse("out of memory while listing its datasets");
    if (!range_within(written, buffer->size, most_bytes))
        refuse("the list of its names and chunks expands past the limit of %" PRIu64
               " bytes for a file of its size",
               most_bytes);
    write_at(written, buffer->data, buffer->size);
    written += buffer->size;
}

void output_start(uint64_t limit)
{
    most_bytes = limit;
}

void output_record(const struct buffer *record)
{
    if (!record->failed && pending.size + record->size < FLUSH_SIZE) {
        buffer_put(&pending, record->data, record->size);
        return;
    }
    write_out(&pending);
    pending.size = 0;
    write_out(record);
}

void output_end(void)
{
    buffer_put_le(&pending, RECORD_SIZE, 1);
    buffer_put_le(&pending, driver_stated_size(), 8);
    buffer_put_le(&pending, RECORD_END, 1);
    write_out(&pending);
    leave(EXIT_SUCCESS);
}

/* Allocates nothing, since the reason may be that memory has run out. */
void refuse(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t size = strlen(text);
    const uint8_t head[5] = {RECORD_REFUSAL, size & 0xff, size >> 8};
    write_at(0, head, sizeof head);
    write_at(sizeof head, text, size);
    leave(EXIT_SUCCESS);
}

void put_blob(struct buffer *record, ztfs_bytes bytes)
{
    buffer_put_le(record, bytes.size, 4);
    buffer_put(record, bytes.data, bytes.size);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth == 0 && entry->desc)
        snprintf(cause, MESSAGE_SIZE / 4, "%s", entry->desc);
    return 0;
}

const char *library_failure(void)
{
    static char words[MESSAGE_SIZE];
    char cause[MESSAGE_SIZE / 4] = "no reason given";
    unsigned major = 0, minor = 0, release = 0;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    H5get_libversion(&major, &minor, &release);
    /* A bad signature or checksum is found first, but old structures have neither. */
    if (strstr(cause, "version"))
        snprintf(words, sizeof words, "needs a newer HDF5 than %u.%u.%u, or is damaged (%s)", major,
                 minor, release, cause);
    else
        snprintf(words, sizeof words, "libhdf5 cannot read it (%s)", cause);
    return words;
}
