/*
 * The float types. f32 holds each of the narrower ones exactly.
 *
 *   type         exponent  fraction  bias  not finite
 *   f8_e5m2         5         2       15   as in IEEE 754: it is the upper byte of an f16
 *   f8_e4m3fn       4         3        7   NaN where all seven bits are set
 *   f8_e5m2fnuz     5         2       16   NaN in place of negative zero
 *   f8_e4m3fnuz     4         3        8   the same
 *   f8_e8m0         8         0      127   NaN at 0xff; it has no sign and no zero
 *   f4_e2m1         2         1        1   none; two to a byte, the low four bits first
 */
#include "codec.h"

#include "model/types.h"

#include <math.h>
#include <pthread.h>

enum small_float { E5M2, E4M3FN, E5M2FNUZ, E4M3FNUZ, E8M0, E2M1, SMALL_FLOATS };

static float tables[SMALL_FLOATS][256];

static float finite_value(unsigned code, int exponent_bits, int fraction_bits, int bias)
{
    int fraction = code & ((1 << fraction_bits) - 1);
    int exponent = code >> fraction_bits & ((1 << exponent_bits) - 1);
    float magnitude = exponent == 0 ? ldexpf((float)fraction, 1 - bias - fraction_bits)
                                    : ldexpf((float)(fraction + (1 << fraction_bits)),
                                             exponent - bias - fraction_bits);
    return code >> (exponent_bits + fraction_bits) & 1 ? -magnitude : magnitude;
}

static void fill_tables(void)
{
    for (unsigned code = 0; code < 256; code++) {
        tables[E5M2][code] = half_to_float(code << 8);
        tables[E4M3FN][code] = (code & 0x7f) == 0x7f ? NAN : finite_value(code, 4, 3, 7);
        tables[E5M2FNUZ][code] = code == 0x80 ? NAN : finite_value(code, 5, 2, 16);
        tables[E4M3FNUZ][code] = code == 0x80 ? NAN : finite_value(code, 4, 3, 8);
        tables[E8M0][code] = code == 0xff ? NAN : ldexpf(1, (int)code - 127);
        tables[E2M1][code] = finite_value(code, 2, 1, 1);
    }
}

static const float *table_of(enum small_float type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return tables[type];
}

#define DEFINE_WIDEN(function, type)                                                               \
    static void function(float *out, const uint8_t *bytes, size_t count)                           \
    {                                                                                              \
        const float *table = table_of(type);                                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            out[i] = table[bytes[i]];                                                              \
    }

DEFINE_WIDEN(widen_e5m2, E5M2)
DEFINE_WIDEN(widen_e5m2fnuz, E5M2FNUZ)
DEFINE_WIDEN(widen_e4m3fnuz, E4M3FNUZ)
DEFINE_WIDEN(widen_e8m0, E8M0)

static void widen_e2m1(float *out, const uint8_t *bytes, size_t count)
{
    const float *table = table_of(E2M1);
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = table[bytes[i] & 15];
        out[2 * i + 1] = table[bytes[i] >> 4];
    }
}

void look_up_e4m3(float *out, const uint8_t *bytes, size_t count)
{
    const float *table = table_of(E4M3FN);
    for (size_t i = 0; i < count; i++)
        out[i] = table[bytes[i]];
}

static void widen_e4m3fn(float *out, const uint8_t *bytes, size_t count)
{
    best_kernels()->from_e4m3(out, bytes, count);
}

static void widen_f16(float *out, const uint8_t *bytes, size_t count)
{
    best_kernels()->from_f16(out, bytes, count);
}

static void widen_bf16(float *out, const uint8_t *bytes, size_t count)
{
    best_kernels()->from_bf16(out, bytes, count);
}

static void widen_f32(float *out, const uint8_t *bytes, size_t count)
{
    memcpy(out, bytes, count * sizeof *out);
}

static void from_f64(float *out, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, bytes + i * sizeof value, sizeof value);
        out[i] = (float)value;
    }
}

/* ---- Rounding to nearest, ties to even ----------------------------------------------------- */

/* The code of a magnitude that does not overflow. */
static unsigned finite_code(float magnitude, int fraction_bits, int bias)
{
    int exponent = magnitude < ldexpf(1, 1 - bias) ? 1 - bias : ilogbf(magnitude);
    unsigned fraction = (unsigned)nearbyintf(ldexpf(magnitude, fraction_bits - exponent));
    return ((unsigned)(exponent + bias - 1) << fraction_bits) + fraction;
}

/* A type whose NaN is 0x80 has no negative zero. */
static void narrow_to_byte(uint8_t *out, const float *values, int fraction_bits, int bias,
                           uint8_t nan)
{
    const unsigned infinity = 0x7c; /* only f8_e5m2 is given any */
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        float value = values[i];
        unsigned code = isnan(value)   ? nan
                        : isinf(value) ? infinity
                                       : finite_code(fabsf(value), fraction_bits, bias);
        out[i] = signbit(value) && (code != 0 || nan != 0x80) ? code | 0x80 : code;
    }
}

#define DEFINE_NARROW(function, fraction_bits, bias, nan)                                          \
    static void function(const struct kernels *kernels, void *out, const float *values)            \
    {                                                                                              \
        (void)kernels;                                                                             \
        narrow_to_byte(out, values, fraction_bits, bias, nan);                                     \
    }

DEFINE_NARROW(to_e5m2, 2, 15, 0x7f)
DEFINE_NARROW(to_e4m3fn, 3, 7, 0x7f)
DEFINE_NARROW(to_e5m2fnuz, 2, 16, 0x80)
DEFINE_NARROW(to_e4m3fnuz, 3, 8, 0x80)

static void to_f16(const struct kernels *kernels, void *out, const float *values)
{
    kernels->to_f16(out, values, TILE_ELEMENTS);
}

static void to_bf16(const struct kernels *kernels, void *out, const float *values)
{
    kernels->to_bf16(out, values, TILE_ELEMENTS);
}

static void to_f32(const struct kernels *kernels, void *out, const float *values)
{
    (void)kernels;
    memcpy(out, values, TILE_ELEMENTS * sizeof *values);
}

static void to_f64(const struct kernels *kernels, void *out, const float *values)
{
    (void)kernels;
    for (size_t i = 0; i < TILE_ELEMENTS; i++)
        ((double *)out)[i] = values[i];
}

/* A limit lies halfway from the greatest value to the next, or just above if that tie rounds down.
 */
#define ROUNDED(function, overflow, infinity)                                                      \
    &(const struct encoder)                                                                        \
    {                                                                                              \
        .limit = (overflow), .has_nan = true, .has_infinity = (infinity), .narrow = (function)     \
    }

const struct codec float_codecs[] = {
    {"f32", 1, 4, NULL, widen_f32, ROUNDED(to_f32, INFINITY, true)},
    {"bf16", 1, 2, NULL, widen_bf16, ROUNDED(to_bf16, 0x1.ffp127f, true)},
    {"f16", 1, 2, NULL, widen_f16, ROUNDED(to_f16, 65520, true)},
    {"f64", 1, 8, NULL, from_f64, ROUNDED(to_f64, INFINITY, true)},
    {"f8_e5m2", 1, 1, NULL, widen_e5m2, ROUNDED(to_e5m2, 61440, true)},
    {"f8_e4m3fn", 1, 1, NULL, widen_e4m3fn, ROUNDED(to_e4m3fn, 464.00003f, false)},
    {"f8_e5m2fnuz", 1, 1, NULL, widen_e5m2fnuz, ROUNDED(to_e5m2fnuz, 61440, false)},
    {"f8_e4m3fnuz", 1, 1, NULL, widen_e4m3fnuz, ROUNDED(to_e4m3fnuz, 248, false)},
    {"f8_e8m0", 1, 1, NULL, widen_e8m0, NULL},
    {"f4_e2m1", 2, 1, NULL, widen_e2m1, NULL},
    {0},
};
