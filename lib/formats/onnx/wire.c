#include "wire.h"

#include "buffer.h"

#define MALLOC_OVERHEAD 32

/* protobuf-c spends some fifty bytes on a field of two, so its memory is counted. */
static void *allocate(void *context, size_t size)
{
    uint64_t *used = context;
    *used += size + MALLOC_OVERHEAD;
    return *used <= MAX_DESCRIPTION ? malloc(size) : NULL;
}

static void release(void *context, void *pointer)
{
    (void)context;
    free(pointer);
}

void *decode_description(const ProtobufCMessageDescriptor *descriptor, const struct file *file,
                         ztfs_bytes message, const char *what, ztfs_error *error)
{
    AUTO_BUFFER struct buffer known = {0};
    struct cursor cursor = file_cursor_over(file, message);
    struct field field;
    uint64_t used = 0;
    for (uint64_t start = 0; next_field(&cursor, &field); start = cursor.position) {
        if (!protobuf_c_message_descriptor_get_field(descriptor, field.number))
            continue;
        ztfs_bytes whole = {message.data + start, cursor.position - start};
        used += whole.size;
        if (used <= MAX_DESCRIPTION)
            buffer_put(&known, file_present(file, whole).data, whole.size);
    }
    if (check_message(&cursor, what, error) != 0)
        return NULL;

    ProtobufCAllocator allocator = {allocate, release, &used};
    ProtobufCMessage *decoded =
        known.failed ? NULL
                     : protobuf_c_message_unpack(descriptor, &allocator, known.size, known.data);
    if (decoded)
        return decoded;
    if (known.failed)
        ztfs_error_set(error, ENOMEM, "out of memory");
    else if (used > MAX_DESCRIPTION)
        ztfs_error_set(error, EINVAL, "the description of %s passes the limit of %" PRIu64 " MiB",
                       what, MAX_DESCRIPTION / MIB);
    else
        ztfs_error_set(error, EINVAL, "malformed protobuf in %s", what);
    return NULL;
}

void cleanup_description(void *variable)
{
    protobuf_c_message_free_unpacked(*(ProtobufCMessage **)variable, NULL);
}
