/*
 * Tensors as f32 and back, by range: all that arithmetic on models needs to know of types.
 * The functions that make storages return NULL after filling the error, and name the tensor in it.
 */
#pragma once

#include "model/builder.h"

/* One way to store floats: a float type, or a type of ggml's blocks. Compare them by address. */
struct codec;

/* NULL for integers, complex numbers, other layouts and unknown types. */
const struct codec *codec_of(const ztfs_object *object);

/* As in "bf16", "f8_e4m3fn" or "q4_k"; NULL if there is none. */
const struct codec *codec_named(const char *name);
const char *codec_name(const struct codec *codec);

/* Whether the object can be stored so: the codec has an encoder, and rows are whole blocks. */
bool codec_can_encode(const struct codec *codec, const ztfs_object *object);

/* The object's elements as f32. It computes on the reader's thread, and keeps nothing. */
ztfs_storage *storage_values(ztfs_model *model, const ztfs_object *object, ztfs_error *error);

/*
 * The f32 of `values`, rounded to nearest or quantized. Pieces are computed on all cores ahead of
 * a sequential reader and cached, so this belongs once at the end of a computation, also for f32.
 * It reads `values` in whole elements, into aligned memory. Reading fails where a value is beyond
 * the type's range, or is a NaN or an infinity that the type lacks. `name` is for that message,
 * and must live as long as the model.
 */
ztfs_storage *storage_encoded(ztfs_model *model, ztfs_storage *values, const struct codec *codec,
                              const char *name, ztfs_error *error);

/* What an encoder may know besides the values. Each storage may be NULL. */
struct encoding_hints {
    /* Bytes of the same type and size, of which a block stays if its values do. */
    ztfs_storage *replaced;

    /* For each matrix of `rows` by `columns` values, an f32 for each column, not negative. */
    ztfs_storage *importance;
    uint64_t rows, columns;

    /* Without importance, Q4_0 to Q5_1 round as llama.cpp does. This has them search all the same.
     */
    bool search;
};

ztfs_storage *storage_encoded_with(ztfs_model *model, ztfs_storage *values,
                                   const struct codec *codec, struct encoding_hints hints,
                                   const char *name, ztfs_error *error);

/* Adds a tensor of the name, shape and attributes of `like`, whose `storage` is in that codec. */
int model_add_floats(ztfs_model *model, const ztfs_object *like, const struct codec *codec,
                     ztfs_storage *storage, ztfs_error *error);
