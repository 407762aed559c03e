/*
 * The one form of weights that are quantized over several tensors. Codes are unpacked to numbers,
 * and those are combined with a zero point, a scale or both, which each serve a group of them.
 * Scales and zero points may be made in the same way.
 *
 * These storages hold f32, and are read in whole elements into aligned memory. Each function
 * returns NULL after filling the error.
 */
#pragma once

#include "model/builder.h"

/* How many operands a row may have if a table assigns them: 131,072 columns in groups of 32. */
#define ASSIGNED_GROUPS_MAX 4096

/* Where the codes of a sequence lie in its stream of bits, which starts at the lowest. */
enum code_order {
    CODES_IN_ORDER,
    CODES_HIGH_FIRST, /* of 4 bits: the two in each byte are swapped */
    CODES_EVEN_FIRST, /* of 4 bits: each eight lie as 0 2 4 6 1 3 5 7 */
    CODES_IN_PLANES,  /* of each 32, the low 4 bits, then the next 2, then the next 1 */
};

/* Matrices of codes, one after another. A sequence is padded to whole words. */
struct code_layout {
    uint64_t matrices, rows, columns;
    unsigned bits;       /* 1 to 8 */
    unsigned word_bytes; /* 1 to 8 */
    enum code_order order;

    /* Without a table, a code stands for itself plus `shift`, which wraps, and minus `bias`. */
    unsigned shift, bias;

    bool down; /* a sequence is a column and its words lie a row apart; otherwise it is a row */
    uint8_t byte_addend; /* for `down`: added to every byte first, with carries within a word */
};

/* `levels`, unless NULL, is the table: an f32 for each code. */
ztfs_storage *storage_unpacked(ztfs_model *model, ztfs_storage *words, ztfs_storage *levels,
                               const struct code_layout *layout, ztfs_error *error);

enum operation { SUBTRACT, MULTIPLY, DIVIDE, ADD };

/* Matrices that are cut into groups, of which those at the edges may be partial. */
struct grouping {
    uint64_t rows, columns;
    uint64_t group_rows, group_columns;

    /* Optional: an i32 for each column gives its group, of `group_count` in a row. */
    ztfs_storage *assigned;
    uint64_t group_count;
    const char *assigned_name; /* for the error of a read; it must live as long as the model */
};

/* Each value with the operand of its group. */
ztfs_storage *storage_grouped(ztfs_model *model, ztfs_storage *values, enum operation operation,
                              ztfs_storage *operands, const struct grouping *grouping,
                              ztfs_error *error);
