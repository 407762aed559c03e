#include "half.h"

/* A half is 1 sign, 5 exponent and 10 fraction bits; a float is 1, 8 and 23. */
enum { FRACTION_GAP = 23 - 10, BIAS_GAP = 127 - 15 };
#define FLOAT_INFINITY UINT32_C(0x7f800000)
#define HALF_INFINITY 0x7c00

union float_bits {
    float value;
    uint32_t bits;
};

float half_to_float(uint16_t half)
{
    uint32_t magnitude = half & 0x7fff;
    union float_bits result;
    if (magnitude >= HALF_INFINITY)
        result.bits = FLOAT_INFINITY | magnitude << FRACTION_GAP;
    else if (magnitude >= 0x400)
        result.bits = (magnitude << FRACTION_GAP) + ((uint32_t)BIAS_GAP << 23);
    else
        result.value = (float)magnitude * 0x1p-24f;
    result.bits |= (uint32_t)(half & 0x8000) << 16;
    return result.value;
}

uint16_t float_to_half(float value)
{
    union float_bits magnitude = {value};
    uint16_t sign = magnitude.bits >> 16 & 0x8000;
    magnitude.bits &= 0x7fffffff;
    if (magnitude.bits > FLOAT_INFINITY)
        return sign | HALF_INFINITY | 0x200 | (magnitude.bits >> FRACTION_GAP & 0x3ff);
    if (magnitude.value >= 65520.0f)
        return sign | HALF_INFINITY;
    if (magnitude.value < 0x1p-14f) {
        /* Floats from 0.5 up are 2^-24 apart, as subnormal halves are, so the sum rounds for us. */
        magnitude.value += 0.5f;
        return sign | (magnitude.bits & 0x7ff);
    }
    uint32_t rounded = magnitude.bits + 0xfff + (magnitude.bits >> FRACTION_GAP & 1);
    return sign | (uint16_t)((rounded - ((uint32_t)BIAS_GAP << 23)) >> FRACTION_GAP);
}
