/*
 * ggml's blocks of 256 whose integers come from codebooks: IQ1, IQ2 and IQ3.
 *
 * Each octet, or eight integers, is one point of a grid or two, and has a byte of signs or, in the
 * IQ1 types, a shift of an eighth. Runs of 16 or 32 have a small odd scale.
 */
#include "grids.h"
#include "planes.h"

/* The grids with one integer in each byte, and 0xff in each byte whose bit is set in the index. */
static struct {
    uint64_t iq1_s[2048], iq2_xxs[256], iq2_xs[512], iq2_s[1024], iq3_xxs[256], iq3_s[512];
    uint64_t masks[256];
} tables;

static void spread(uint64_t *out, const struct grid *grid)
{
    unsigned bits = 16 / grid->width;
    for (size_t point = 0; point < grid->count; point++) {
        for (unsigned i = 0; i < grid->width; i++) {
            uint8_t level = grid->levels[grid->points[point] >> i * bits & ((1 << bits) - 1)];
            out[point] |= (uint64_t)level << 8 * i;
        }
    }
}

static void fill_tables(void)
{
    spread(tables.iq1_s, &iq1_s_grid);
    spread(tables.iq2_xxs, &iq2_xxs_grid);
    spread(tables.iq2_xs, &iq2_xs_grid);
    spread(tables.iq2_s, &iq2_s_grid);
    spread(tables.iq3_xxs, &iq3_xxs_grid);
    spread(tables.iq3_s, &iq3_s_grid);
    for (unsigned bits = 0; bits < 256; bits++)
        for (unsigned i = 0; i < 8; i++)
            tables.masks[bits] |= (uint64_t)(bits >> i & 1) * 0xff << 8 * i;
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

/* The eighth sign is not stored: it makes the number of negative ones even. */
static inline unsigned with_parity(unsigned seven)
{
    return (seven & 127) | __builtin_parity(seven & 127) << 7;
}

static inline void put_octet(struct tile *tile, size_t octet, uint64_t quants, float scale)
{
    memcpy(tile->quants[octet / 2] + octet % 2 * 8, &quants, sizeof quants);
    tile->scales[octet / 2] = scale;
    tile->offsets[octet / 2] = 0;
}

/* No integer of these grids is zero, so negating one carries nothing into the next. */
static inline uint64_t with_signs(uint64_t point, unsigned signs)
{
    return (point ^ tables.masks[signs]) + (tables.masks[signs] & EVERY_BYTE);
}

static inline float odd(unsigned scale)
{
    return (float)(2 * scale + 1);
}

/* ---- Two bits: one point of eight ---------------------------------------------------------- */

struct iq2_xxs {
    half scale;
    struct {
        uint8_t points[4];
        uint8_t rest[4]; /* four times seven signs, then the scale */
    } runs[8];
};

static void unpack_iq2_xxs(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq2_xxs *block = bytes;
    float scale = from_half(block->scale) / 8;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        uint32_t rest = load_u32(block->runs[o / 4].rest);
        uint64_t point = tables.iq2_xxs[block->runs[o / 4].points[o % 4]];
        put_octet(tile, 2 * first_group + o, with_signs(point, with_parity(rest >> o % 4 * 7)),
                  scale * odd(rest >> 28));
    }
}

struct iq2_xs {
    half scale;
    uint8_t octets[32][2]; /* a point in nine bits, then seven signs */
    uint8_t scales[8];
};

static void unpack_iq2_xs(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq2_xs *block = bytes;
    float scale = from_half(block->scale) / 8;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        unsigned octet = load_u16(block->octets[o]);
        put_octet(tile, 2 * first_group + o,
                  with_signs(tables.iq2_xs[octet & 511], with_parity(octet >> 9)),
                  scale * odd(field(block->scales, 4, o / 2)));
    }
}

struct iq2_s {
    half scale;
    uint8_t low[32], signs[32], high[8], scales[8];
};

static void unpack_iq2_s(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq2_s *block = bytes;
    float scale = from_half(block->scale) / 8;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        uint64_t point = tables.iq2_s[block->low[o] | field(block->high, 2, o) << 8];
        put_octet(tile, 2 * first_group + o, with_signs(point, block->signs[o]),
                  scale * odd(field(block->scales, 4, o / 2)));
    }
}

/* ---- Three bits: two points of four -------------------------------------------------------- */

struct iq3_xxs {
    half scale;
    uint8_t points[32][2];
    uint8_t rest[8][4]; /* as in iq2_xxs */
};

static void unpack_iq3_xxs(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq3_xxs *block = bytes;
    float scale = from_half(block->scale) / 4;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        uint32_t rest = load_u32(block->rest[o / 4]);
        const uint8_t *points = block->points[o];
        uint64_t both = tables.iq3_xxs[points[0]] | tables.iq3_xxs[points[1]] << 32;
        put_octet(tile, 2 * first_group + o, with_signs(both, with_parity(rest >> o % 4 * 7)),
                  scale * odd(rest >> 28));
    }
}

struct iq3_s {
    half scale;
    uint8_t low[32][2], high[8], signs[32], scales[4];
};

static void unpack_iq3_s(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq3_s *block = bytes;
    float scale = from_half(block->scale);
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        unsigned high = field(block->high, 2, o);
        uint64_t both = tables.iq3_s[block->low[o][0] | (high & 1) << 8] |
                        tables.iq3_s[block->low[o][1] | high >> 1 << 8] << 32;
        put_octet(tile, 2 * first_group + o, with_signs(both, block->signs[o]),
                  scale * odd(field(block->scales, 4, o / 4)));
    }
}

/* ---- Less than two bits: one point of -1, 0 and 1 ------------------------------------------ */

/* The point in eighths, shifted by one. */
static inline uint64_t in_eighths(unsigned point, bool down)
{
    typedef uint8_t eight __attribute__((vector_size(8)));
    return (uint64_t)(((eight)tables.iq1_s[point] << 3) + (uint8_t)(down ? -1 : 1));
}

struct iq1_s {
    half scale;
    uint8_t low[32];
    uint8_t runs[8][2]; /* four times three high bits, a scale of three bits, and the shift */
};

static void unpack_iq1_s(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq1_s *block = bytes;
    float scale = from_half(block->scale) / 8;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        unsigned run = load_u16(block->runs[o / 4]);
        put_octet(tile, 2 * first_group + o,
                  in_eighths(block->low[o] | (run >> o % 4 * 3 & 7) << 8, run >> 15),
                  scale * odd(run >> 12 & 7));
    }
}

struct iq1_m {
    uint8_t low[32];
    uint8_t high[16];     /* three high bits and the shift */
    uint8_t scales[4][2]; /* four scales of three bits, then a quarter of the block's f16 */
};

static void unpack_iq1_m(struct tile *tile, size_t first_group, const void *bytes)
{
    const struct iq1_m *block = bytes;
    uint16_t gathered = 0;
    for (size_t i = 0; i < 4; i++)
        gathered |= load_u16(block->scales[i]) >> 12 << 4 * i;
    float scale = half_to_float(gathered) / 8;
    need_tables();
    for (size_t o = 0; o < 32; o++) {
        unsigned high = field(block->high, 4, o);
        put_octet(tile, 2 * first_group + o, in_eighths(block->low[o] | (high & 7) << 8, high >> 3),
                  scale * odd(load_u16(block->scales[o / 8]) >> o / 2 % 4 * 3 & 7));
    }
}

const struct codec grid_codecs[] = {
    {"iq1_s", 256, sizeof(struct iq1_s), unpack_iq1_s, NULL, NULL},
    {"iq1_m", 256, sizeof(struct iq1_m), unpack_iq1_m, NULL, NULL},
    {"iq2_xxs", 256, sizeof(struct iq2_xxs), unpack_iq2_xxs, NULL, NULL},
    {"iq2_xs", 256, sizeof(struct iq2_xs), unpack_iq2_xs, NULL, NULL},
    {"iq2_s", 256, sizeof(struct iq2_s), unpack_iq2_s, NULL, NULL},
    {"iq3_xxs", 256, sizeof(struct iq3_xxs), unpack_iq3_xxs, NULL, NULL},
    {"iq3_s", 256, sizeof(struct iq3_s), unpack_iq3_s, NULL, NULL},
    {0},
};
