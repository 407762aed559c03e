/* Choosing the integers and factors of quantized blocks, a tile at a time. */
#pragma once

#include "tile.h"

/* What a tile's blocks are to hold, before it is packed. */
struct fit {
    uint8_t quants[TILE_ELEMENTS];
    float scales[8], minimums[8]; /* of each block, to be rounded to f16 */
    int run_scales[TILE_GROUPS], run_minimums[TILE_GROUPS]; /* within a block of 256 */
};

/* Every value is below this magnitude, which no block reaches. It keeps sums of squares finite. */
#define FIT_LIMIT 0x1p30f

/* `importance`, unless it is NULL, says how much each value's error counts. It is not negative. */
typedef void fitter(struct fit *fit, const float values[TILE_ELEMENTS], const float *importance);

enum fit_method {
    FIT_Q4_0,
    FIT_Q4_1,
    FIT_Q5_0,
    FIT_Q5_1,
    FIT_Q8_0,
    FIT_Q3_K,
    FIT_Q4_K,
    FIT_Q5_K,
    FIT_Q6_K,
    FIT_IQ4_NL,
    FIT_IQ4_XS,
    FIT_METHODS,
};

extern fitter *const portable_fitters[FIT_METHODS], *const avx2_fitters[FIT_METHODS];

/* What the codes of IQ4_NL and IQ4_XS stand for. They lie closer together near zero. */
static const int8_t iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                      1,    13,   25,  38,  53,  69,  89,  113};
