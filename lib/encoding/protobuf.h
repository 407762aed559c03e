/* Walking the fields of a protocol buffer where it lies. */
#pragma once

#include "cursor.h"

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
