/* The fitters in vectors of four, which every 64-bit processor has. */
#define LANES 4
#define TARGET
#define FITTERS portable_fitters
#define lesser(a, b) choose((a) < (b), a, b)
#define greater(a, b) choose((a) > (b), a, b)

#include "fit_lanes.h"
