/*
 * What ggml's blocks are made of: f16 factors, and small integers in planes. A row of bytes holds
 * one run of integers in its low bits, the next run in the bits above those, and so on.
 */
#pragma once

#include "codec.h"

#include "model/types.h"

typedef uint8_t half[2];

/* One group of integers. The compiler maps this to whatever vectors the processor has. */
typedef uint8_t lanes __attribute__((vector_size(GROUP_ELEMENTS)));
typedef uint64_t lane_halves __attribute__((vector_size(GROUP_ELEMENTS)));

#define EVERY_BYTE (UINT64_MAX / 0xff)

static inline uint16_t load_u16(const uint8_t bytes[2])
{
    return bytes[0] | bytes[1] << 8;
}

static inline uint32_t load_u32(const uint8_t bytes[4])
{
    return load_u16(bytes) | (uint32_t)load_u16(bytes + 2) << 16;
}

static inline float from_half(const half bytes)
{
    return half_to_float(load_u16(bytes));
}

/* One of the integers of `width` bits that lie in order, and not in planes. */
static inline unsigned field(const uint8_t *bytes, size_t width, size_t index)
{
    return bytes[index * width / 8] >> index * width % 8 & ((1 << width) - 1);
}

static inline lanes load(const uint8_t *bytes)
{
    lanes loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* Group `group` of integers of `width` bits, which are packed in rows of `row` bytes. */
static inline lanes plane(const uint8_t *bytes, size_t row, size_t width, size_t group)
{
    size_t run = group * GROUP_ELEMENTS / row, planes = 8 / width;
    lanes packed = load(bytes + run / planes * row + group * GROUP_ELEMENTS % row);
    return packed >> (uint8_t)(run % planes * width) & (uint8_t)((1 << width) - 1);
}

/* 0xff in each lane whose bit is set in a little-endian mask of two bytes. */
static inline lanes set_bits(const uint8_t *mask)
{
    const lanes bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    lanes spread = (lanes)(lane_halves){mask[0] * EVERY_BYTE, mask[1] * EVERY_BYTE};
    return (lanes)((spread & bit) == bit);
}

static inline void put_group(struct tile *tile, size_t group, lanes quants, float scale,
                             float offset)
{
    memcpy(tile->quants[group], &quants, sizeof quants);
    tile->scales[group] = scale;
    tile->offsets[group] = offset;
}

static inline void to_half(half bytes, float value)
{
    memcpy(bytes, &(uint16_t){float_to_half(value)}, sizeof(half));
}

/* The reverse of plane(), for `count` integers, of which it takes the bits from `shift` up. */
static inline void put_planes(uint8_t *bytes, size_t row, size_t width, const uint8_t *quants,
                              size_t count, size_t shift)
{
    size_t planes = 8 / width;
    for (size_t at = 0; at < count / planes; at += GROUP_ELEMENTS) {
        lanes packed = {0};
        for (size_t p = 0; p < planes; p++) {
            lanes run = load(quants + (at / row * planes + p) * row + at % row);
            packed |= (run >> (uint8_t)shift & (uint8_t)((1 << width) - 1)) << (uint8_t)(p * width);
        }
        memcpy(bytes + at, &packed, sizeof packed);
    }
}

/* The encoder of a type of blocks, for its row in a list of codecs. */
#define FITTED(how, function)                                                                      \
    &(const struct encoder)                                                                        \
    {                                                                                              \
        .limit = FIT_LIMIT, .method = (how), .pack = (function)                                    \
    }
