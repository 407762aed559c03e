/* One frame of a tensor, coded against the same bytes of another. See docs/stored-formats.md. */
#pragma once

#include "util.h"

#define DELTA_FRAME (512 * KIB) /* decoded bytes of every frame but a part's last */

/* What the coding knows of a part's elements. */
struct delta_type {
    unsigned width; /* 1, 2, 4 or 8 bytes, of which every frame has a whole number */
    bool is_float;  /* a sign and a magnitude, with the exponent first */
};

struct delta_type delta_type_of(const ztfs_part *part);

/* It serves one thread. NULL without memory. */
struct delta_encoder *delta_encoder_new(void);
void delta_encoder_free(struct delta_encoder *encoder);

/* Puts at most `size + 1` bytes, and tells how many. */
size_t delta_encode(struct delta_encoder *encoder, uint8_t *out, const uint8_t *base,
                    const uint8_t *tuned, size_t size, struct delta_type type);

/* Turns the `size` bytes of the base into those that `coded` stands for. EIO if it is malformed. */
int delta_decode(uint8_t *values, size_t size, ztfs_bytes coded, struct delta_type type,
                 ztfs_error *error);
