/*
 * ggml's quantized blocks.
 *
 * A block holds 32 or 256 small integers, and f16 factors that turn them into values. In a block
 * of 256, each run of 16 or 32 integers has a small scale of its own, and perhaps a minimum, by
 * which the block's factors are multiplied.
 *
 * Integers are packed in planes: a row of bytes holds one run in its low bits, the next run in
 * the bits above those, and so on. Widths of 3, 5 and 6 bits are split over two such arrays.
 */
#include "codec.h"

#include "encoding/cbor.h"
#include "model/types.h"

#include <math.h>

typedef uint8_t half[2];

/* One group of integers. The compiler maps this to whatever vectors the processor has. */
typedef uint8_t lanes __attribute__((vector_size(GROUP_ELEMENTS)));

static float from_half(const half bytes)
{
    return half_to_float(bytes[0] | bytes[1] << 8);
}

/* The offset that adds `value`. A NaN keeps its sign, as it would in a sum. */
static float adding(float value)
{
    return isnan(value) ? value : -value;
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

/* 16 in each lane whose bit is set in a little-endian mask of two bytes. */
static inline lanes fifth_bits(const uint8_t *mask)
{
    typedef uint64_t halves __attribute__((vector_size(GROUP_ELEMENTS)));
    const uint64_t every_byte = UINT64_MAX / 0xff;
    const lanes bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    lanes spread = (lanes)(halves){mask[0] * every_byte, mask[1] * every_byte};
    return (lanes)((spread & bit) == bit) & 16;
}

static inline void put_group(struct tile *tile, size_t group, lanes quants, float scale,
                             float offset)
{
    memcpy(tile->quants[group], &quants, sizeof quants);
    tile->scales[group] = scale;
    tile->offsets[group] = offset;
}

/* ---- Blocks of 32 -------------------------------------------------------------------------- */

struct q4_0 {
    half scale;
    uint8_t quants[16];
};

static void unpack_q4_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q4_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, plane(block->quants, 16, 4, g) - 8, scale, 0);
}

struct q4_1 {
    half scale, minimum;
    uint8_t quants[16];
};

static void unpack_q4_1(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q4_1 *block = bytes;
    float scale = from_half(block->scale), offset = adding(from_half(block->minimum));
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, plane(block->quants, 16, 4, g), scale, offset);
}

struct q5_0 {
    half scale;
    uint8_t high[4], low[16];
};

static void unpack_q5_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q5_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++) {
        lanes quants = plane(block->low, 16, 4, g) | fifth_bits(block->high + 2 * g);
        put_group(tile, first_group + g, quants - 16, scale, 0);
    }
}

struct q5_1 {
    half scale, minimum;
    uint8_t high[4], low[16];
};

static void unpack_q5_1(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q5_1 *block = bytes;
    float scale = from_half(block->scale), offset = adding(from_half(block->minimum));
    for (size_t g = 0; g < 2; g++) {
        lanes quants = plane(block->low, 16, 4, g) | fifth_bits(block->high + 2 * g);
        put_group(tile, first_group + g, quants, scale, offset);
    }
}

struct q8_0 {
    half scale;
    uint8_t quants[32]; /* signed */
};

static void unpack_q8_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q8_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, plane(block->quants, 16, 8, g), scale, 0);
}

/* The IQ4 types store indexes into these levels, which lie closer together near zero. */
static inline lanes to_levels(lanes indexes)
{
    static const int8_t levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                      1,    13,   25,  38,  53,  69,  89,  113};
    lanes quants = {0};
#pragma GCC unroll 16
    for (uint8_t level = 0; level < 16; level++)
        quants |= (lanes)(indexes == level) & (uint8_t)levels[level];
    return quants;
}

static void unpack_iq4_nl(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q4_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, to_levels(plane(block->quants, 16, 4, g)), scale, 0);
}

/* ---- Blocks of 256 ------------------------------------------------------------------------- */

struct q2_k {
    uint8_t runs[16]; /* a scale in the low four bits, a minimum in the high four */
    uint8_t quants[64];
    half scale, minimum;
};

static void unpack_q2_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q2_k *block = bytes;
    float scale = from_half(block->scale), minimum = from_half(block->minimum);
    for (size_t g = 0; g < 16; g++)
        put_group(tile, first_group + g, plane(block->quants, 32, 2, g),
                  scale * (float)(block->runs[g] & 15), minimum * (float)(block->runs[g] >> 4));
}

struct q3_k {
    uint8_t high[32], low[64];
    uint8_t scales_low[8], scales_high[4]; /* planes of four bits and of two */
    half scale;
};

static void unpack_q3_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q3_k *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 16; g++) {
        int low = block->scales_low[g % 8] >> g / 8 * 4 & 15;
        int high = block->scales_high[g % 4] >> g / 4 * 2 & 3;
        lanes quants = plane(block->low, 32, 2, g) | plane(block->high, 32, 1, g) << 2;
        put_group(tile, first_group + g, quants - 4, scale * (float)((low | high << 4) - 32), 0);
    }
}

/*
 * Eight scales and eight minimums of six bits. The first four of each fill the low bits of their
 * own bytes. The last four have their top two bits above those, and their low four in `rest`.
 */
struct k_factors {
    half scale, minimum;
    uint8_t scales[4], minimums[4], rest[4];
};

static inline int six_bits(const uint8_t own[4], const uint8_t rest[4], int shift, size_t run)
{
    return run < 4 ? own[run] & 63 : (rest[run - 4] >> shift & 15) | own[run - 4] >> 6 << 4;
}

static inline void unpack_k(struct tile *tile, size_t first_group, const struct k_factors *factors,
                            const uint8_t *low, const uint8_t *high)
{
    float scale = from_half(factors->scale), minimum = from_half(factors->minimum);
    for (size_t run = 0; run < 8; run++) {
        float run_scale = scale * (float)six_bits(factors->scales, factors->rest, 0, run);
        float offset = minimum * (float)six_bits(factors->minimums, factors->rest, 4, run);
        for (size_t g = 2 * run; g < 2 * run + 2; g++) {
            lanes quants = plane(low, 32, 4, g);
            if (high)
                quants |= plane(high, 32, 1, g) << 4;
            put_group(tile, first_group + g, quants, run_scale, offset);
        }
    }
}

struct q4_k {
    struct k_factors factors;
    uint8_t quants[128];
};

static void unpack_q4_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q4_k *block = bytes;
    unpack_k(tile, first_group, &block->factors, block->quants, NULL);
}

struct q5_k {
    struct k_factors factors;
    uint8_t high[32], low[128];
};

static void unpack_q5_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q5_k *block = bytes;
    unpack_k(tile, first_group, &block->factors, block->low, block->high);
}

struct q6_k {
    uint8_t low[128], high[64];
    int8_t scales[16];
    half scale;
};

static void unpack_q6_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q6_k *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 16; g++) {
        lanes quants = plane(block->low, 64, 4, g) | plane(block->high, 32, 2, g) << 4;
        put_group(tile, first_group + g, quants - 32, scale * (float)block->scales[g], 0);
    }
}

struct iq4_xs {
    half scale;
    uint8_t scales_high[2], scales_low[4]; /* two bits and four, in order and not in planes */
    uint8_t quants[128];
};

static void unpack_iq4_xs(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq4_xs *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 16; g++) {
        size_t run = g / 2;
        int low = block->scales_low[run / 2] >> run % 2 * 4 & 15;
        int high = block->scales_high[run / 4] >> run % 4 * 2 & 3;
        put_group(tile, first_group + g, to_levels(plane(block->quants, 16, 4, g)),
                  scale * (float)((low | high << 4) - 32), 0);
    }
}

/* ---- Finding the codec --------------------------------------------------------------------- */

static const struct codec codecs[] = {
    {"gguf.q4_0/1", 32, sizeof(struct q4_0), unpack_q4_0, NULL},
    {"gguf.q4_1/1", 32, sizeof(struct q4_1), unpack_q4_1, NULL},
    {"gguf.q5_0/1", 32, sizeof(struct q5_0), unpack_q5_0, NULL},
    {"gguf.q5_1/1", 32, sizeof(struct q5_1), unpack_q5_1, NULL},
    {"gguf.q8_0/1", 32, sizeof(struct q8_0), unpack_q8_0, NULL},
    {"gguf.iq4_nl/1", 32, sizeof(struct q4_0), unpack_iq4_nl, NULL},
    {"gguf.q2_k/1", 256, sizeof(struct q2_k), unpack_q2_k, NULL},
    {"gguf.q3_k/1", 256, sizeof(struct q3_k), unpack_q3_k, NULL},
    {"gguf.q4_k/1", 256, sizeof(struct q4_k), unpack_q4_k, NULL},
    {"gguf.q5_k/1", 256, sizeof(struct q5_k), unpack_q5_k, NULL},
    {"gguf.q6_k/1", 256, sizeof(struct q6_k), unpack_q6_k, NULL},
    {"gguf.iq4_xs/1", 256, sizeof(struct iq4_xs), unpack_iq4_xs, NULL},
};

/* A .zt may give a familiar layout other constants, and then holds something else. */
static bool fits(const struct codec *codec, const ztfs_object *object)
{
    uint64_t elements = 0, stated = codec->block_elements, bytes = 0;
    cbor_uint(cbor_get(object->attributes, "elems_per_block"), &stated);
    return object->part_count == 1 && stated == codec->block_elements &&
           shape_elements(&elements, object->shape, object->rank) && elements % stated == 0 &&
           checked_mul(&bytes, elements / stated, codec->block_bytes) &&
           bytes == object->parts->nbytes;
}

const struct codec *codec_of_blocks(const ztfs_object *object)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (strcmp(object->layout, codecs[i].name) == 0)
            return fits(&codecs[i], object) ? &codecs[i] : NULL;
    return NULL;
}
