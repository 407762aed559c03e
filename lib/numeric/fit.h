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

/* `levels` is how many integers there are to choose from. */
typedef void fitter(struct fit *fit, const float values[TILE_ELEMENTS], int levels);

enum fit_method {
    FIT_PEAK,       /* Q4_0, Q5_0 */
    FIT_RANGE,      /* Q4_1, Q5_1 */
    FIT_MAGNITUDE,  /* Q8_0 */
    FIT_RUN_RANGES, /* Q4_K, Q5_K */
    FIT_RUN_PEAKS,  /* Q6_K */
    FIT_METHODS,
};

extern fitter *const portable_fitters[FIT_METHODS], *const avx2_fitters[FIT_METHODS];
