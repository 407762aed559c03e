/*
 * What the schemes share in reading one weight. A function that gives a storage gives NULL after
 * filling the error, and also when it is given a NULL, so that a formula can be written as one.
 */
#pragma once

#include "numeric/scaled.h"
#include "schemes.h"

#define NVFP4_GROUP 16
#define MX_GROUP 32

struct reading {
    ztfs_model *model;
    const struct packing *packing;
    const struct quantization *quantization;
    struct real_weight *weight;
    ztfs_error *error;
};

/* ---- Tensors ------------------------------------------------------------------------------- */

/* Counts a tensor among the weight's parts, once it is seen to be dense and not empty. */
int take(struct reading *reading, const ztfs_object *object);

/* The same by ending. `*out` is NULL if there is none, which for the second is an error. */
int take_optional(const ztfs_object **out, struct reading *reading, const char *ending);
int take_needed(const ztfs_object **out, struct reading *reading, const char *ending);

bool has_type(const ztfs_object *object, const char *type);

/* These fail, saying that a tensor's type or shape is not what the scheme has there. */
int fail_type(struct reading *reading, const ztfs_object *object, const char *wanted);
int fail_shape(struct reading *reading, const ztfs_object *object);

/* Gives the weight the shape of its codes, with `per_element` values for each element of a row. */
int shape_like_codes(struct reading *reading, unsigned per_element);

/* Takes a tensor of bytes that hold JSON, and parses it. The caller releases `*out`. */
int take_json(json_t **out, struct reading *reading, const ztfs_object *object);

/* ---- Settings ------------------------------------------------------------------------------ */

/* The one width, of those that the settings allow, at which `count` codes fill an axis of words. */
int choose_bits(unsigned *out, struct reading *reading, uint64_t count, const ztfs_object *words,
                size_t axis);

/* Sets the size of a group, given the matrix in `grouping` and how many groups it has each way. */
int choose_groups(struct grouping *grouping, struct reading *reading, uint64_t down,
                  uint64_t across, const ztfs_object *scales);

/* How scales of that shape cover the weight. `width`, unless 0, is the scheme's own group size. */
int grouping_of(struct grouping *out, struct reading *reading, const ztfs_object *scales,
                uint64_t width);

/* Lets a tensor say which group of `count` each column is in. */
int assign_groups(struct grouping *grouping, struct reading *reading, const ztfs_object *groups,
                  uint64_t count);

/* ---- Storages ------------------------------------------------------------------------------ */

/* The elements of a tensor of floats or of signed bytes. */
ztfs_storage *numbers_of(struct reading *reading, const ztfs_object *object);

/* `count` numbers of a float type, such as "f4_e2m1", whatever the bytes were declared as. */
ztfs_storage *numbers_as(struct reading *reading, ztfs_storage *bytes, const char *type,
                         uint64_t count);

ztfs_storage *constants(struct reading *reading, const float *values, size_t count);

/* As storage_strided(), for a reader who takes a few elements at a time. */
ztfs_storage *gathered(struct reading *reading, ztfs_storage *storage, size_t width,
                       const uint64_t *shape, const uint64_t *strides, size_t rank);

/* Swaps the rows and columns of each matrix, whose elements are `width` bytes long. */
ztfs_storage *transposed(struct reading *reading, ztfs_storage *storage, size_t width,
                         uint64_t rows, uint64_t columns);

/* The codes in `words`, which come from `object`. `levels` is optional. */
ztfs_storage *unpack(struct reading *reading, const ztfs_object *object, ztfs_storage *words,
                     ztfs_storage *levels, struct code_layout layout);

/* The same for FP4. It fills in the layout's bits. */
ztfs_storage *unpack_fp4(struct reading *reading, ztfs_storage *bytes, struct code_layout layout);

ztfs_storage *combine(struct reading *reading, ztfs_storage *values, enum operation operation,
                      ztfs_storage *operands, const struct grouping *grouping);

/* The same where each operand serves `run` values that follow each other, or for 0 an equal share.
 */
ztfs_storage *combine_runs(struct reading *reading, ztfs_storage *values, enum operation operation,
                           ztfs_storage *operands, uint64_t run);

/* ---- The schemes: each sets the weight's shape and gives its values ------------------------ */

ztfs_storage *read_scaled(struct reading *reading);
ztfs_storage *read_gguf(struct reading *reading);
ztfs_storage *read_mlx(struct reading *reading);
ztfs_storage *read_compressed(struct reading *reading);
ztfs_storage *read_mxfp4(struct reading *reading);
ztfs_storage *read_qweight(struct reading *reading);
ztfs_storage *read_bitsandbytes_4(struct reading *reading);
ztfs_storage *read_bitsandbytes_8(struct reading *reading);

/* For a weight that has ComfyUI's marker, or whose model has ComfyUI's list of layers. */
ztfs_storage *read_comfy(struct reading *reading);
