/* The arithmetic of the codecs: portable, and for x86 with AVX2 and F16C. */
#include "codec.h"

#include "model/types.h"

#include <math.h>

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void scalar_expand(float *out, const struct tile *tile, size_t groups)
{
    for (size_t g = 0; g < groups; g++)
        for (size_t i = 0; i < GROUP_ELEMENTS; i++)
            *out++ = tile->scales[g] * (float)tile->quants[g][i] - tile->offsets[g];
}

static void scalar_to_f16(uint16_t *out, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = float_to_half(values[i]);
}

/* A NaN is made quiet instead of rounded, which could turn it into an infinity or a zero. */
static void scalar_to_bf16(uint16_t *out, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = bits_of(values[i]);
        out[i] = (isnan(values[i]) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
}

/* A bf16 is the upper half of an f32. */
static void scalar_from_bf16(float *out, const uint8_t *bytes, size_t count)
{
    typedef uint16_t narrow_lanes __attribute__((vector_size(16)));
    typedef uint32_t wide_lanes __attribute__((vector_size(32)));
    size_t i = 0;
    for (narrow_lanes narrow; i + 8 <= count; i += 8) {
        memcpy(&narrow, bytes + 2 * i, sizeof narrow);
        wide_lanes wide = __builtin_convertvector(narrow, wide_lanes) << 16;
        memcpy(out + i, &wide, sizeof wide);
    }
    for (; i < count; i++) {
        uint32_t bits = (uint32_t)(bytes[2 * i] | bytes[2 * i + 1] << 8) << 16;
        memcpy(out + i, &bits, sizeof bits);
    }
}

static void scalar_from_f16(float *out, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = half_to_float(bytes[2 * i] | bytes[2 * i + 1] << 8);
}

static bool scalar_all_below(const float values[TILE_ELEMENTS], float limit)
{
    unsigned below = 0;
    for (size_t i = 0; i < TILE_ELEMENTS; i++)
        below += fabsf(values[i]) < limit;
    return below == TILE_ELEMENTS;
}

#define INLINE __attribute__((always_inline)) static inline
#define OPERATE(operation, a, b)                                                                   \
    ((operation) == SUBTRACT   ? (a) - (b)                                                         \
     : (operation) == MULTIPLY ? (a) * (b)                                                         \
     : (operation) == DIVIDE   ? (a) / (b)                                                         \
                               : (a) + (b))

/* The compiler makes these vectors of whatever the function that it is inlined in may use. */
INLINE void combine_as(float *values, size_t count, const enum operation operation,
                       struct runs runs)
{
    typedef float lanes __attribute__((vector_size(32), aligned(4), may_alias));
    const float *operand = runs.operands;
    size_t i = 0;
    for (; runs.length == 1 && i + 8 <= count; i += 8, operand += 8)
        *(lanes *)(values + i) =
            OPERATE(operation, *(lanes *)(values + i), *(const lanes *)operand);
    for (uint64_t length = runs.first_length; i < count; length = runs.length) {
        size_t end = i + min_u64(length, count - i);
        float number = *operand++;
        for (; i + 8 <= end; i += 8)
            *(lanes *)(values + i) = OPERATE(operation, *(lanes *)(values + i), number);
        for (; i < end; i++)
            values[i] = OPERATE(operation, values[i], number);
    }
}

/* Each operation gets loops of its own. */
INLINE void combine_any(float *values, size_t count, enum operation operation, struct runs runs)
{
    if (operation == SUBTRACT)
        combine_as(values, count, SUBTRACT, runs);
    else if (operation == MULTIPLY)
        combine_as(values, count, MULTIPLY, runs);
    else if (operation == DIVIDE)
        combine_as(values, count, DIVIDE, runs);
    else
        combine_as(values, count, ADD, runs);
}

static void scalar_combine(float *values, size_t count, enum operation operation, struct runs runs)
{
    combine_any(values, count, operation, runs);
}

const struct kernels scalar_kernels = {scalar_expand,   scalar_to_f16,    scalar_to_bf16,
                                       scalar_from_f16, scalar_from_bf16, look_up_e4m3,
                                       scalar_combine,  scalar_all_below, portable_fitters};

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>

#define AVX2 __attribute__((target("avx2,f16c")))

AVX2 static void avx2_expand(float *out, const struct tile *tile, size_t groups)
{
    for (size_t g = 0; g < groups; g++) {
        __m256 scale = _mm256_set1_ps(tile->scales[g]), offset = _mm256_set1_ps(tile->offsets[g]);
        for (size_t i = 0; i < GROUP_ELEMENTS; i += 8, out += 8) {
            __m256i quants =
                _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)&tile->quants[g][i]));
            _mm256_storeu_ps(out, scale * _mm256_cvtepi32_ps(quants) - offset);
        }
    }
}

AVX2 static void avx2_to_f16(uint16_t *out, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i += 8)
        _mm_storeu_si128((void *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(values + i), _MM_FROUND_TO_NEAREST_INT));
}

AVX2 static __m256i avx2_round_to_bf16(const float *eight)
{
    typedef uint32_t words __attribute__((vector_size(32)));
    __m256 values = _mm256_loadu_ps(eight);
    words bits = (words)values, is_nan = (words)_mm256_cmp_ps(values, values, _CMP_UNORD_Q);
    words rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (__m256i)(((is_nan & (bits | 0x400000)) | (~is_nan & rounded)) >> 16);
}

AVX2 static void avx2_to_bf16(uint16_t *out, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i += 16) {
        /* Packing interleaves the halves of its operands, and the permutation undoes that. */
        __m256i packed =
            _mm256_packus_epi32(avx2_round_to_bf16(values + i), avx2_round_to_bf16(values + i + 8));
        _mm256_storeu_si256((void *)(out + i), _mm256_permute4x64_epi64(packed, 0xd8));
    }
}

AVX2 static void avx2_from_f16(float *out, const uint8_t *bytes, size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(bytes + 2 * i))));
    scalar_from_f16(out + i, bytes + 2 * i, count - i);
}

AVX2 static void avx2_from_bf16(float *out, const uint8_t *bytes, size_t count)
{
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + 8 <= count; i += 8) {
        __m256i wide = _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(bytes + 2 * i)));
        _mm256_storeu_ps(out + i, (__m256)_mm256_slli_epi32(wide, 16));
    }
    scalar_from_bf16(out + i, bytes + 2 * i, count - i);
}

/* With its exponent moved down one bit, an f8_e4m3fn is the f16 of 1/256 of its value. */
AVX2 static void avx2_from_e4m3(float *out, const uint8_t *bytes, size_t count)
{
    typedef int16_t halves __attribute__((vector_size(32)));
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i codes = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)(bytes + i)));
        halves moved = (halves)_mm256_slli_epi16(codes, 7) & ~0x4000;
        halves is_nan = (moved & 0x7fff) == 0x3f80;
        __m256i half = (__m256i)((is_nan & 0x7e00) | (~is_nan & moved));
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm256_castsi256_si128(half)) * 256);
        _mm256_storeu_ps(out + i + 8, _mm256_cvtph_ps(_mm256_extracti128_si256(half, 1)) * 256);
    }
    if (i < count)
        look_up_e4m3(out + i, bytes + i, count - i);
}

AVX2 static void avx2_combine(float *values, size_t count, enum operation operation,
                              struct runs runs)
{
    combine_any(values, count, operation, runs);
}

/* Magnitudes are ordered as their bits are, with the NaNs last. */
AVX2 static bool avx2_all_below(const float values[TILE_ELEMENTS], float limit)
{
    __m256i greatest = _mm256_setzero_si256(), magnitude = _mm256_set1_epi32(INT32_MAX);
#pragma GCC unroll 8
    for (size_t i = 0; i < TILE_ELEMENTS; i += 8)
        greatest = _mm256_max_epi32(greatest, (__m256i)_mm256_loadu_ps(values + i) & magnitude);
    return _mm256_movemask_ps((__m256)((__m256)greatest < limit)) == 0xff;
}

static const struct kernels avx2_kernels = {avx2_expand,   avx2_to_f16,    avx2_to_bf16,
                                            avx2_from_f16, avx2_from_bf16, avx2_from_e4m3,
                                            avx2_combine,  avx2_all_below, avx2_fitters};
static const struct kernels *chosen = &scalar_kernels;

/* Not every compiler's __builtin_cpu_supports() knows F16C. */
static void choose_kernels(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (__builtin_cpu_supports("avx2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C)
        chosen = &avx2_kernels;
}

const struct kernels *best_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_kernels);
    return chosen;
}

#else

const struct kernels *best_kernels(void)
{
    return &scalar_kernels;
}

#endif
