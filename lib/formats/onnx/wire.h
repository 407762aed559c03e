/* Protocol buffers as they lie in the file: walking fields in place, and decoding small ones. */
#pragma once

#include "io/file.h"

#include <protobuf-c/protobuf-c.h>

/* The memory that a model's or a tensor's description may take when it is decoded. */
#define MAX_DESCRIPTION (64 * MIB)

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct field {
    uint32_t number;
    enum wire_type type;
    ztfs_bytes value; /* after the tag and any length; skipped, so perhaps not present */
};

/* Seven bits a byte, lowest first; the top bit says that more follow. Ten bytes at most. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70 && cursor_reach(cursor, 1); shift += 7) {
        uint8_t byte = cursor->data[cursor->position++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* False at the message's end, and at a malformed field, which fails the cursor. */
bool next_field(struct cursor *message, struct field *field);

/* The same, passing over all but the strings and messages of one number. */
bool next_bytes(struct cursor *message, uint32_t number, ztfs_bytes *value);

/* Fails if the walk met a malformed field. `what` names the message, as in "a node". */
int check_message(const struct cursor *message, const char *what, ztfs_error *error);

/* Decodes those fields of `message` that the descriptor has, or returns NULL with the error. */
void *decode_description(const ProtobufCMessageDescriptor *descriptor, const struct file *file,
                         ztfs_bytes message, const char *what, ztfs_error *error);
void cleanup_description(void *variable);

#define AUTO_DESCRIPTION __attribute__((cleanup(cleanup_description)))

static inline ztfs_bytes bytes_from(ProtobufCBinaryData data)
{
    return data.len > 0 ? (ztfs_bytes){data.data, data.len} : bytes_of("");
}
