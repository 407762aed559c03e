#include "protobuf.h"

#define MAX_FIELD_NUMBER ((1u << 29) - 1)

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
    default: /* groups are obsolete */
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
