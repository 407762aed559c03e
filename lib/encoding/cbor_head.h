/*
 * What the CBOR decoder and encoder share. An item starts with a head: three bits of major type
 * and five of information, which is the argument itself (below 24) or says that the argument
 * follows in 1, 2, 4 or 8 big-endian bytes (24 to 27). The majors 0 to 5 are `enum cbor_kind`.
 */
#pragma once

#include "cbor.h"

enum { MAJOR_TAG = 6, MAJOR_SIMPLE = 7 };
enum { INFO_ONE_BYTE = 24, INFO_EIGHT_BYTES = 27, INFO_INDEFINITE = 31 };
enum { INFO_FALSE = 20, INFO_TRUE, INFO_NULL, INFO_HALF = 25, INFO_FLOAT, INFO_DOUBLE };

struct head {
    unsigned major, info;
    uint64_t argument;
};

static inline size_t argument_width(unsigned info)
{
    return info >= INFO_ONE_BYTE && info <= INFO_EIGHT_BYTES ? 1u << (info - INFO_ONE_BYTE) : 0;
}

static inline struct head shortest_head(unsigned major, uint64_t argument)
{
    unsigned doublings = (argument > UINT8_MAX) + (argument > UINT16_MAX) + (argument > UINT32_MAX);
    unsigned info = argument < INFO_ONE_BYTE ? (unsigned)argument : INFO_ONE_BYTE + doublings;
    return (struct head){major, info, argument};
}

/* Bytewise order of encoded keys, which for text means the shorter first. */
static inline int compare_keys(ztfs_bytes a, ztfs_bytes b)
{
    return memcmp(a.data, b.data, min_u64(a.size, b.size)); /* no item is a prefix of another */
}

struct head float_head(double value);
double float_of_head(struct head head);
void put_head(struct buffer *out, struct head head);

/* The first byte after the valid item at `item`. */
const uint8_t *skip_item(const uint8_t *item);
