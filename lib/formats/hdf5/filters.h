/* Undoing the filters that a chunk went through when it was written. */
#pragma once

#include "compression.h"

#define CHECKSUM_SIZE 4

struct filter {
    enum filter_kind kind;
    uint32_t parameter; /* shuffle: the size of an element */
};

struct pipeline {
    const struct filter *filters; /* in the order of writing */
    size_t count;
    size_t chunk_size; /* decoded */
    bool verify;       /* whether to compare checksums */
};

/* Working memory for the chunks of one pipeline, on one thread. Start from zero. */
struct decoder {
    struct expander expander;
    uint8_t *scratch[2];
    size_t scratch_size;
};

/*
 * Returns the chunk's decoded bytes, which last until the decoder's next use, or NULL with EIO if
 * it is damaged. Bit n of `mask` says that the writer left filter n out.
 */
const uint8_t *decode_chunk(struct decoder *decoder, const struct pipeline *pipeline,
                            ztfs_bytes stored, uint32_t mask, ztfs_error *error);
void decoder_free(struct decoder *decoder);

void unshuffle(uint8_t *out, ztfs_bytes in, size_t width);

/* Continues a sum, which starts at 0. Only the last piece may have an odd size. */
uint32_t fletcher32(uint32_t sum, ztfs_bytes bytes);
bool fletcher32_matches(uint32_t sum, uint32_t stored);
