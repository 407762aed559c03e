/* Compact encodings of floats: ggml's quantized blocks, and the floats narrower than f32. */
#pragma once

#include "fit.h"
#include "floats.h"
#include "scaled.h"

struct kernels;

/* How values become a float type, through `narrow`, or blocks, through the rest. */
struct encoder {
    float limit; /* the least magnitude that overflows */
    bool has_nan, has_infinity;
    void (*narrow)(const struct kernels *kernels, void *out, const float values[TILE_ELEMENTS]);
    enum fit_method method;
    void (*pack)(void *block, const struct fit *fit, size_t index);
};

/* Has `unpack` or `widen`. A number that is narrower than a byte comes in a block too. */
struct codec {
    const char *name;
    uint32_t block_elements;
    uint32_t block_bytes;
    void (*unpack)(struct tile *tile, size_t first_group, const void *block);
    void (*widen)(float *out, const uint8_t *blocks, size_t count);
    const struct encoder *encoder; /* NULL if there is none */
};

/* Each list ends with a NULL name. */
extern const struct codec float_codecs[], block_codecs[], level_codecs[], grid_codecs[];

/* NULL unless the object is made of blocks that can be decoded, and is as large as they say. */
const struct codec *codec_of_blocks(const ztfs_object *object);

/* NULL unless the part holds floats narrower than f32. */
const struct codec *codec_of_floats(const ztfs_part *part);

/* Each operand serves `length` values that follow each other, but the first only `first_length`. */
struct runs {
    const float *operands;
    uint64_t first_length, length;
};

/* The portable from_e4m3. */
void look_up_e4m3(float *out, const uint8_t *bytes, size_t count);

/* The arithmetic, in as many versions as there are instruction sets. All give the same bits. */
struct kernels {
    void (*expand)(float *out, const struct tile *tile, size_t groups);

    /* These round to nearest, ties to even. `count` is a multiple of GROUP_ELEMENTS. */
    void (*to_f16)(uint16_t *out, const float *values, size_t count);
    void (*to_bf16)(uint16_t *out, const float *values, size_t count);

    /* Of any `count`. A signalling NaN may come out quiet. */
    void (*from_f16)(float *out, const uint8_t *bytes, size_t count);
    void (*from_bf16)(float *out, const uint8_t *bytes, size_t count);
    void (*from_e4m3)(float *out, const uint8_t *bytes, size_t count);

    /* Applies the operands to the values, in place. */
    void (*combine)(float *values, size_t count, enum operation operation, struct runs runs);

    /* Whether every magnitude is below the limit, which no NaN is. */
    bool (*all_below)(const float values[TILE_ELEMENTS], float limit);

    fitter *const *fitters; /* by method */
};

extern const struct kernels scalar_kernels;

/* The fastest that this processor runs. */
const struct kernels *best_kernels(void);

/* Decodes whole blocks into `dtype`: ZTFS_F32 or, for quantized blocks, ZTFS_F16 or ZTFS_BF16. */
void codec_decode(const struct codec *codec, const struct kernels *kernels, ztfs_dtype dtype,
                  void *out, const uint8_t *blocks, size_t count);

/* An element of a tensor, for messages. */
struct element_ref {
    const char *name;
    uint64_t element;
};

/* Fails with ERANGE: the type cannot hold the value. */
int codec_refuse(const char *type, double value, struct element_ref place, ztfs_error *error);

/*
 * Encodes whole blocks into `out`, which is aligned for the type, or refuses a value. `importance`
 * is NULL, or says how much the error of each value counts.
 */
int codec_encode(const struct codec *codec, const struct kernels *kernels, void *out,
                 const float *values, const float *importance, size_t count,
                 struct element_ref first, ztfs_error *error);

/* The first `elements` values of `inner`, decoded by range. NULL after filling the error. */
ztfs_storage *storage_decoded(ztfs_model *model, ztfs_storage *inner, const struct codec *codec,
                              ztfs_dtype dtype, uint64_t elements, ztfs_error *error);

/*
 * The f64 of `inner` as f32. Reading fails where one overflows. `round_again` rounds to odd, which
 * a second rounding to a narrower type turns into the nearest.
 */
ztfs_storage *storage_narrowed(ztfs_model *model, ztfs_storage *inner, bool round_again,
                               const char *name, ztfs_error *error);
