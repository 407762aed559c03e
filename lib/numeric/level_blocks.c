/* ggml's blocks whose codes stand for a few fixed levels: IQ4, FP4, and the ternary and binary. */
#include "planes.h"

/* Inlined, so that the levels are constants. */
__attribute__((always_inline)) static inline lanes look_up(const int8_t levels[16], lanes codes)
{
    lanes quants = {0};
#pragma GCC unroll 16
    for (uint8_t code = 0; code < 16; code++)
        quants |= (lanes)(codes == code) & (uint8_t)levels[code];
    return quants;
}

/* ---- IQ4, whose levels lie closer together near zero --------------------------------------- */

struct iq4_nl {
    half scale;
    uint8_t codes[16];
};

static void unpack_iq4_nl(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq4_nl *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, look_up(iq4_levels, plane(block->codes, 16, 4, g)), scale,
                  0);
}

static void pack_iq4_nl(void *bytes, const struct fit *fit, size_t index)
{
    struct iq4_nl *block = bytes;
    to_half(block->scale, fit->scales[index]);
    put_planes(block->codes, 16, 4, fit->quants + 32 * index, 32, 0);
}

struct iq4_xs {
    half scale;
    uint8_t scales_high[2], scales_low[4];
    uint8_t codes[128];
};

static void unpack_iq4_xs(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq4_xs *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 16; g++) {
        unsigned run = field(block->scales_low, 4, g / 2) | field(block->scales_high, 2, g / 2)
                                                                << 4;
        put_group(tile, first_group + g, look_up(iq4_levels, plane(block->codes, 16, 4, g)),
                  scale * ((float)run - 32), 0);
    }
}

static void pack_iq4_xs(void *bytes, const struct fit *fit, size_t index)
{
    struct iq4_xs *block = bytes;
    *block = (struct iq4_xs){0};
    to_half(block->scale, fit->scales[index]);
    for (size_t run = 0; run < 8; run++) {
        int biased = fit->run_scales[run] + 32;
        block->scales_low[run / 2] |= (biased & 15) << run % 2 * 4;
        block->scales_high[run / 4] |= biased >> 4 << run % 4 * 2;
    }
    put_planes(block->codes, 16, 4, fit->quants, 256, 0);
}

/* ---- FP4. As in ggml, no code is a NaN or a negative zero. --------------------------------- */

static const int8_t doubled_e2m1[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

struct mxfp4 {
    uint8_t exponent; /* with a bias of 127 */
    uint8_t codes[16];
};

static void unpack_mxfp4(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct mxfp4 *block = bytes;
    uint32_t bits =
        block->exponent < 2 ? 0x200000u << block->exponent : (block->exponent - 1u) << 23;
    float halved;
    memcpy(&halved, &bits, sizeof halved);
    for (size_t g = 0; g < 2; g++)
        put_group(tile, first_group + g, look_up(doubled_e2m1, plane(block->codes, 16, 4, g)),
                  halved, 0);
}

struct nvfp4 {
    uint8_t scales[4];   /* f8_e4m3fn without its sign; 0x7f is zero */
    uint8_t codes[4][8]; /* in planes */
};

static void unpack_nvfp4(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct nvfp4 *block = bytes;
    for (size_t g = 0; g < 4; g++) {
        /* In the place of an f16's exponent and fraction, those bits mean 256 times less. */
        float halved =
            block->scales[g] == 0x7f ? 0 : half_to_float((block->scales[g] & 0x7f) << 7) * 128;
        uint64_t packed;
        memcpy(&packed, block->codes[g], sizeof packed);
        lanes codes = (lanes)(lane_halves){packed, packed >> 4} & 15;
        put_group(tile, first_group + g, look_up(doubled_e2m1, codes), halved, 0);
    }
}

/* ---- Ternary and binary -------------------------------------------------------------------- */

/* A byte is a fraction of 256 with five digits in base three. This is the one at `place`, less 1.
 */
static inline lanes trit(lanes fractions, size_t place)
{
    for (size_t i = 0; i < place; i++)
        fractions += fractions + fractions;
    return (lanes)((fractions < 86) - (fractions > 170));
}

struct tq1_0 {
    uint8_t wide[32], narrow[16], rest[4]; /* rows of five, five and four planes of digits */
    half scale;
};

static void unpack_tq1_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct tq1_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 10; g++)
        put_group(tile, first_group + g, trit(load(block->wide + g % 2 * 16), g / 2), scale, 0);
    for (size_t g = 0; g < 5; g++)
        put_group(tile, first_group + 10 + g, trit(load(block->narrow), g), scale, 0);
    const lanes powers = {1, 1, 1, 1, 3, 3, 3, 3, 9, 9, 9, 9, 27, 27, 27, 27};
    uint64_t twice = load_u32(block->rest) * UINT64_C(0x100000001);
    put_group(tile, first_group + 15, trit((lanes)(lane_halves){twice, twice} * powers, 0), scale,
              0);
}

struct tq2_0 {
    uint8_t codes[64];
    half scale;
};

static void unpack_tq2_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct tq2_0 *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 16; g++)
        put_group(tile, first_group + g, plane(block->codes, 32, 2, g) - 1, scale, 0);
}

/* Q1_0 and Q2_0, whose codes are in order and not in planes. */
struct sequence {
    half scale;
    uint8_t codes[16];
};

static void unpack_q1_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct sequence *block = bytes;
    float scale = from_half(block->scale);
    for (size_t g = 0; g < 8; g++)
        put_group(tile, first_group + g, (set_bits(block->codes + 2 * g) & 2) - 1, scale, 0);
}

static void unpack_q2_0(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct sequence *block = bytes;
    float scale = from_half(block->scale);
    typedef uint32_t fours __attribute__((vector_size(GROUP_ELEMENTS)));
    const lanes low = {1, 4, 16, 64, 1, 4, 16, 64, 1, 4, 16, 64, 1, 4, 16, 64}, high = low + low;
    for (size_t g = 0; g < 4; g++) {
        const uint8_t *four = block->codes + 4 * g;
        lanes spread = (lanes)((fours){four[0], four[1], four[2], four[3]} * 0x01010101);
        lanes codes = (lanes)(((spread & low) == low) & 1) | (lanes)(((spread & high) == high) & 2);
        put_group(tile, first_group + g, codes - 1, scale, 0);
    }
}

const struct codec level_codecs[] = {
    {"iq4_nl", 32, sizeof(struct iq4_nl), unpack_iq4_nl, NULL, FITTED(FIT_IQ4_NL, pack_iq4_nl)},
    {"iq4_xs", 256, sizeof(struct iq4_xs), unpack_iq4_xs, NULL, FITTED(FIT_IQ4_XS, pack_iq4_xs)},
    {"mxfp4", 32, sizeof(struct mxfp4), unpack_mxfp4, NULL, NULL},
    {"nvfp4", 64, sizeof(struct nvfp4), unpack_nvfp4, NULL, NULL},
    {"tq1_0", 256, sizeof(struct tq1_0), unpack_tq1_0, NULL, NULL},
    {"tq2_0", 256, sizeof(struct tq2_0), unpack_tq2_0, NULL, NULL},
    {"q1_0", 128, sizeof(struct sequence), unpack_q1_0, NULL, NULL},
    {"q2_0", 64, sizeof(struct sequence), unpack_q2_0, NULL, NULL},
    {0},
};
