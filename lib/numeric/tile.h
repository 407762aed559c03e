/* The codecs work on tiles of 256 elements, which is a multiple of every block's elements. */
#pragma once

#include "util.h"

#define TILE_ELEMENTS 256
#define GROUP_ELEMENTS 16
#define TILE_GROUPS (TILE_ELEMENTS / GROUP_ELEMENTS)

/*
 * Every block type unpacks to this one form, in which element i of group g has the value
 * `scales[g] * quants[g][i] - offsets[g]`, rounded after each operation.
 */
struct tile {
    int8_t quants[TILE_GROUPS][GROUP_ELEMENTS];
    float scales[TILE_GROUPS];
    float offsets[TILE_GROUPS];
};
