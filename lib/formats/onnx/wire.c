#include "wire.h"

#include "buffer.h"

#define MAX_FIELD_NUMBER ((1u << 29) - 1)
#define MALLOC_OVERHEAD 32

bool next_field(struct cursor *message, struct field *field)
{
    if (cursor_left(message) == 0)
        return false;
    uint64_t tag = cursor_varint(message), start = message->position;
    field->number = tag >> 3;
    field->type = tag & 7;
    if (tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER)
        message->failed = true;
    switch (field->type) {
    case WIRE_VARINT:
        cursor_varint(message);
        field->value = (ztfs_bytes){message->data + start, message->position - start};
        break;
    case WIRE_BYTES: {
        uint64_t length = cursor_varint(message);
        field->value = (ztfs_bytes){message->data + message->position, length};
        cursor_skip(message, length);
        break;
    }
    case WIRE_FIXED32:
    case WIRE_FIXED64:
        field->value = cursor_skip(message, field->type == WIRE_FIXED32 ? 4 : 8);
        break;
    default: /* ONNX has no groups */
        message->failed = true;
    }
    return !message->failed;
}

bool next_bytes(struct cursor *message, uint32_t number, ztfs_bytes *value)
{
    for (struct field field; next_field(message, &field);)
        if (field.number == number) {
            message->failed = field.type != WIRE_BYTES;
            *value = field.value;
            return !message->failed;
        }
    return false;
}

int check_message(const struct cursor *message, const char *what, ztfs_error *error)
{
    return message->failed ? fail(error, EINVAL, "malformed protobuf in %s", what) : 0;
}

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
