/* IEEE half precision. */
#pragma once

#include <stdint.h>

float half_to_float(uint16_t half);

/* Rounds to nearest, ties to even. */
uint16_t float_to_half(float value);
