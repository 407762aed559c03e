/* The codebooks from which the IQ types pick four or eight integers at a time. */
#pragma once

#include <stdint.h>

struct grid {
    unsigned count, width; /* how many points there are, and how many integers each has */
    int8_t levels[8];
    const uint16_t *points; /* each is `width` indexes into `levels`, from its low bits up */
};

extern const struct grid iq1_s_grid, iq2_xxs_grid, iq2_xs_grid, iq2_s_grid, iq3_xxs_grid,
    iq3_s_grid;
