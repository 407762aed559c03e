/*
 * ggml's blocks of evenly spaced integers: Q4_0 to Q8_1, and the K types.
 *
 * A block holds 32 or 256 small integers, and f16 factors that turn them into values. In a block
 * of 256, each run of 16 or 32 integers has a small scale of its own, and perhaps a minimum, by
 * which the block's factors are multiplied.
 *
 * Integers of 3, 5 and 6 bits are split over two arrays of planes.
 */
#include "planes.h"

#include <math.h>

/* The offset that adds `value`. A NaN keeps its sign, as it would in a sum. */
static float adding(float value)
{
    return isnan(value) ? value : -value;
}

/* Masks the fifth bits of 32 integers. The product gathers a bit of each byte in its top byte. */
static inline void put_fifth_bits(uint8_t mask[4], const uint8_t *quants)
{
    for (size_t i = 0; i < 4; i++) {
        uint64_t eight;
        memcpy(&eight, quants + 8 * i, sizeof eight);
        mask[i] = (eight >> 4 & EVERY_BYTE) * UINT64_C(0x0102040810204080) >> 56;
    }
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

static void pack_q4_0(void *bytes, const struct fit *fit, size_t index)
{
    struct q4_0 *block = bytes;
    to_half(block->scale, fit->scales[index]);
    put_planes(block->quants, 16, 4, fit->quants + 32 * index, 32, 0);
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

static void pack_q4_1(void *bytes, const struct fit *fit, size_t index)
{
    struct q4_1 *block = bytes;
    to_half(block->scale, fit->scales[index]);
    to_half(block->minimum, fit->minimums[index]);
    put_planes(block->quants, 16, 4, fit->quants + 32 * index, 32, 0);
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
        lanes quants = plane(block->low, 16, 4, g) | (set_bits(block->high + 2 * g) & 16);
        put_group(tile, first_group + g, quants - 16, scale, 0);
    }
}

static void pack_q5_0(void *bytes, const struct fit *fit, size_t index)
{
    struct q5_0 *block = bytes;
    to_half(block->scale, fit->scales[index]);
    put_planes(block->low, 16, 4, fit->quants + 32 * index, 32, 0);
    put_fifth_bits(block->high, fit->quants + 32 * index);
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
        lanes quants = plane(block->low, 16, 4, g) | (set_bits(block->high + 2 * g) & 16);
        put_group(tile, first_group + g, quants, scale, offset);
    }
}

static void pack_q5_1(void *bytes, const struct fit *fit, size_t index)
{
    struct q5_1 *block = bytes;
    to_half(block->scale, fit->scales[index]);
    to_half(block->minimum, fit->minimums[index]);
    put_planes(block->low, 16, 4, fit->quants + 32 * index, 32, 0);
    put_fifth_bits(block->high, fit->quants + 32 * index);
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

static void pack_q8_0(void *bytes, const struct fit *fit, size_t index)
{
    struct q8_0 *block = bytes;
    to_half(block->scale, fit->scales[index]);
    memcpy(block->quants, fit->quants + 32 * index, 32);
}

struct q8_1 {
    half scale, sum; /* the sum only speeds up products */
    uint8_t quants[32];
};

static void unpack_q8_1(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q8_1 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, plane(block->quants, 16, 8, g), scale, 0);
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

static void pack_q3_k(void *bytes, const struct fit *fit, size_t index)
{
    struct q3_k *block = bytes;
    *block = (struct q3_k){0};
    to_half(block->scale, fit->scales[index]);
    for (size_t g = 0; g < 16; g++) {
        int biased = fit->run_scales[g] + 32;
        block->scales_low[g % 8] |= (biased & 15) << g / 8 * 4;
        block->scales_high[g % 4] |= biased >> 4 << g / 4 * 2;
    }
    put_planes(block->low, 32, 2, fit->quants, 256, 0);
    put_planes(block->high, 32, 1, fit->quants, 256, 2);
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

static void pack_k_factors(struct k_factors *factors, const struct fit *fit, size_t index)
{
    const int *scales = fit->run_scales, *minimums = fit->run_minimums;
    to_half(factors->scale, fit->scales[index]);
    to_half(factors->minimum, fit->minimums[index]);
    for (size_t run = 0; run < 4; run++) {
        factors->scales[run] = scales[run] | scales[run + 4] >> 4 << 6;
        factors->minimums[run] = minimums[run] | minimums[run + 4] >> 4 << 6;
        factors->rest[run] = (scales[run + 4] & 15) | (minimums[run + 4] & 15) << 4;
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

static void pack_q4_k(void *bytes, const struct fit *fit, size_t index)
{
    struct q4_k *block = bytes;
    pack_k_factors(&block->factors, fit, index);
    put_planes(block->quants, 32, 4, fit->quants, 256, 0);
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

static void pack_q5_k(void *bytes, const struct fit *fit, size_t index)
{
    struct q5_k *block = bytes;
    pack_k_factors(&block->factors, fit, index);
    put_planes(block->low, 32, 4, fit->quants, 256, 0);
    put_planes(block->high, 32, 1, fit->quants, 256, 4);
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

static void pack_q6_k(void *bytes, const struct fit *fit, size_t index)
{
    struct q6_k *block = bytes;
    to_half(block->scale, fit->scales[index]);
    for (size_t g = 0; g < 16; g++)
        block->scales[g] = (int8_t)fit->run_scales[g];
    put_planes(block->low, 64, 4, fit->quants, 256, 0);
    put_planes(block->high, 32, 2, fit->quants, 256, 4);
}

struct q8_k {
    uint8_t scale[4]; /* f32 */
    uint8_t quants[256], sums[32];
};

static void unpack_q8_k(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct q8_k *block = bytes;
    float scale;
    memcpy(&scale, block->scale, sizeof scale);
    for (size_t g = 0; g < 16; g++)
        put_group(tile, first_group + g, plane(block->quants, 16, 8, g), scale, 0);
}

/* ---- The codecs ---------------------------------------------------------------------------- */

const struct codec block_codecs[] = {
    {"q4_0", 32, sizeof(struct q4_0), unpack_q4_0, NULL, FITTED(FIT_Q4_0, pack_q4_0)},
    {"q4_1", 32, sizeof(struct q4_1), unpack_q4_1, NULL, FITTED(FIT_Q4_1, pack_q4_1)},
    {"q5_0", 32, sizeof(struct q5_0), unpack_q5_0, NULL, FITTED(FIT_Q5_0, pack_q5_0)},
    {"q5_1", 32, sizeof(struct q5_1), unpack_q5_1, NULL, FITTED(FIT_Q5_1, pack_q5_1)},
    {"q8_0", 32, sizeof(struct q8_0), unpack_q8_0, NULL, FITTED(FIT_Q8_0, pack_q8_0)},
    {"q8_1", 32, sizeof(struct q8_1), unpack_q8_1, NULL, NULL},
    {"q2_k", 256, sizeof(struct q2_k), unpack_q2_k, NULL, NULL},
    {"q3_k", 256, sizeof(struct q3_k), unpack_q3_k, NULL, FITTED(FIT_Q3_K, pack_q3_k)},
    {"q4_k", 256, sizeof(struct q4_k), unpack_q4_k, NULL, FITTED(FIT_Q4_K, pack_q4_k)},
    {"q5_k", 256, sizeof(struct q5_k), unpack_q5_k, NULL, FITTED(FIT_Q5_K, pack_q5_k)},
    {"q6_k", 256, sizeof(struct q6_k), unpack_q6_k, NULL, FITTED(FIT_Q6_K, pack_q6_k)},
    {"q8_k", 256, sizeof(struct q8_k), unpack_q8_k, NULL, NULL},
    {0},
};
