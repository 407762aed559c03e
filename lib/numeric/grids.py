"""Prints grids.c from the tables of the gguf package: python grids.py > grids.c"""

import textwrap

from gguf import quants

HEAD = """\
/*
 * The codebooks of the IQ types, which are the work of the ggml authors (MIT licence).
 * grids.py made this file from the gguf package. grids.h says how to read it.
 */
#include "grids.h"

/* clang-format off */"""


def print_grid(name: str) -> None:
    kind = getattr(quants, name.upper())
    kind.init_grid()
    count, width = kind.grid_shape
    points = [sum(kind.grid_map.index(value) << i * 16 // width for i, value in enumerate(point))
              for point in kind.grid.reshape(count, width).tolist()]
    levels = ", ".join(map(str, kind.grid_map))
    print(f"\nconst struct grid {name}_grid = {{")
    print(f"    {count}, {width}, {{{levels}}}, (const uint16_t[]){{")
    print(textwrap.fill(" ".join(f"{point}," for point in points), 100, initial_indent="    ",
                        subsequent_indent="    "))
    print("}};")


print(HEAD)
for grid_name in "iq1_s", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s":
    print_grid(grid_name)
