#include "buffer.h"

#include <stdarg.h>
#include <stdio.h>

uint8_t *buffer_extend(struct buffer *buffer, size_t length)
{
    if (length > SIZE_MAX / 4 - buffer->size)
        buffer->failed = true;
    if (buffer->failed)
        return NULL;
    if (!buffer->data || length > buffer->capacity - buffer->size) {
        size_t capacity = max_u64(buffer->size + length, buffer->capacity * 2 + 128);
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size += length;
    return buffer->data + buffer->size - length;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t length)
{
    uint8_t *place = buffer_extend(buffer, length);
    if (place && length > 0)
        memcpy(place, bytes, length);
}

void buffer_put_le(struct buffer *buffer, uint64_t value, size_t width)
{
    uint8_t *place = buffer_extend(buffer, width);
    for (size_t i = 0; place && i < width; i++, value >>= 8)
        place[i] = (uint8_t)value;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *place = (char *)buffer_extend(buffer, length == SIZE_MAX ? length : length + 1);
    if (!place)
        return;
    va_start(arguments, format);
    vsnprintf(place, length + 1, format, arguments);
    va_end(arguments);
    buffer->size--;
}

int buffer_finish(struct buffer *buffer, ztfs_buffer *out, ztfs_error *error)
{
    if (buffer->failed) {
        buffer_free(buffer);
        return fail_memory(error);
    }
    *out = (ztfs_buffer){buffer->data, buffer->size};
    *buffer = (struct buffer){0};
    return 0;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
