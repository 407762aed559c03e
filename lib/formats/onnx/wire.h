/* Decoding the small messages of a file with protobuf-c. */
#pragma once

#include "encoding/protobuf.h"
#include "io/file.h"

#include <protobuf-c/protobuf-c.h>

/* The memory that a model's or a tensor's description may take when it is decoded. */
#define MAX_DESCRIPTION (64 * MIB)

/* Decodes those fields of `message` that the descriptor has, or returns NULL with the error. */
void *decode_description(const ProtobufCMessageDescriptor *descriptor, const struct file *file,
                         ztfs_bytes message, const char *what, ztfs_error *error);
void cleanup_description(void *variable);

#define AUTO_DESCRIPTION __attribute__((cleanup(cleanup_description)))

static inline ztfs_bytes bytes_from(ProtobufCBinaryData data)
{
    return data.len > 0 ? (ztfs_bytes){data.data, data.len} : bytes_of("");
}
