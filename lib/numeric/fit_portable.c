/* The fitters in vectors of four, which every 64-bit processor has. */
#define LANES 4
#define TARGET
#include "fit_lanes.h"

INLINE floats lesser(floats a, floats b)
{
    return choose(a < b, a, b);
}

INLINE floats greater(floats a, floats b)
{
    return choose(a > b, a, b);
}

INLINE ints iq4_height(ints codes)
{
    ints levels = {iq4_levels[codes[0]], iq4_levels[codes[1]], iq4_levels[codes[2]],
                   iq4_levels[codes[3]]};
    return levels - iq4_levels[0];
}

INLINE void load_runs(floats *x, const float *values, size_t length)
{
    for (size_t i = 0; i < length; i++)
        x[i] =
            (floats){values[i], values[length + i], values[2 * length + i], values[3 * length + i]};
}

#define FITTERS portable_fitters
#include "fitters.h"
