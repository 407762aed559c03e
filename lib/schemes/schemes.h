/*
 * Quantization schemes that spread a weight over several tensors, such as GPTQ. The tensors' names,
 * types and shapes say most of what a scheme is, and the model's configuration says the rest.
 */
#pragma once

#include "numeric/packed.h"

#include <jansson.h>

#define SETTINGS_MAX 64

/* One way in which the configuration says that weights are quantized. */
struct setting {
    unsigned bits;                      /* 0 if it does not say */
    uint64_t group_rows, group_columns; /* 0 for all of them */
};

enum method {
    METHOD_UNSTATED,
    METHOD_FP8,
    METHOD_MXFP4,
    METHOD_MODELOPT,
    METHOD_COMPRESSED,
    METHOD_GPTQ,
    METHOD_AWQ,
    METHOD_BITSANDBYTES,
};

/* All zero for a model that has no configuration. */
struct quantization {
    enum method method;
    char unknown[128]; /* what it asks for that is not known here, or nothing */

    /*
     * A configuration assigns settings to modules by regular expressions. Shapes tell them apart as
     * well, and still do after a tensor has been renamed.
     */
    struct setting settings[SETTINGS_MAX];
    size_t setting_count;

    bool true_zeros; /* GPTQ's first format stores zero points less one, and later ones do not */
    bool in_planes;
    bool reordered; /* GPTQ's columns are not in the order of their groups */

    /* GPT-2 keeps c_attn, c_fc and c_proj transposed, which GPTQ, AWQ and bitsandbytes do not. */
    bool transposes;
};

/* Reads a quantization_config, or a file that does its job. `usual` is its method if it has none.
 */
int quantization_parse(struct quantization *out, const json_t *config, enum method usual,
                       ztfs_error *error);

#define WEIGHT_PARTS_MAX 16

/* A packed weight as f32, and the tensors that it is made of. */
struct real_weight {
    ztfs_storage *values;
    uint64_t shape[ZTFS_MAX_RANK];
    size_t rank;
    const ztfs_object *parts[WEIGHT_PARTS_MAX];
    size_t part_count;
};

/* Fails with ENOTSUP, and a few words that name it, for a scheme that is not known. */
int scheme_unpack(struct real_weight *out, ztfs_model *model, const struct packed *packed,
                  const struct quantization *quantization, ztfs_error *error);
