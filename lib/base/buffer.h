/* Growing bytes. Start from zero. A failed allocation is remembered, so test once at the end. */
#pragma once

#include "util.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Lengthens the buffer and returns the new bytes, or NULL once it has failed. */
uint8_t *buffer_extend(struct buffer *buffer, size_t length);
void buffer_put(struct buffer *buffer, const void *bytes, size_t length);
void buffer_put_le(struct buffer *buffer, uint64_t value, size_t width);

/* Leaves a NUL after the bytes, which `size` does not count. */
void buffer_printf(struct buffer *buffer, const char *format, ...) ZTFS_PRINTF(2, 3);

/* Hands the bytes to `out` and empties the buffer, or fails with ENOMEM. */
int buffer_finish(struct buffer *buffer, ztfs_buffer *out, ztfs_error *error);
void buffer_free(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

static inline ztfs_bytes buffer_bytes(const struct buffer *buffer)
{
    return (ztfs_bytes){buffer->data, buffer->size};
}
