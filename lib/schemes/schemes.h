/*
 * Quantization schemes that spread a weight over several tensors, such as GPTQ. The tensors' names,
 * types and shapes say most of what a scheme is, and the model's configuration says the rest.
 *
 * A scheme is known only if every key of its configuration, every marker and every tensor beside
 * the weight is accounted for. Anything else might change the values, so it fails with ENOTSUP.
 */
#pragma once

#include "packings.h"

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
    METHOD_MLX,
};

/* All zero for a model that has no configuration. */
struct quantization {
    enum method method;

    /*
     * A configuration assigns settings to modules by regular expressions. Shapes tell them apart as
     * well, and still do after a tensor has been renamed.
     */
    struct setting settings[SETTINGS_MAX];
    size_t setting_count;

    bool true_zeros;    /* GPTQ's first format stores zero points less one, and later ones do not */
    unsigned in_planes; /* a bit for each width whose codes are cut into planes */
    bool reordered;     /* GPTQ's columns are not in the order of their groups */
    bool symmetric;     /* every zero point is the middle code */
    bool always_offset; /* every weight has zero points */

    /* The family of the model, or of a part of it, that has Conv1D layers; or NULL. */
    const struct family *transposing;

    json_t *config;       /* all of config.json, or NULL */
    json_t *stated;       /* the object that the above was read from, or NULL */
    json_t *comfy_layers; /* ComfyUI's settings by module, from the attributes; or NULL */
};

/* ---- What a model says (config.c, descriptions.c) ------------------------------------------ */

/* Reads a quantization_config, or a file that does its job. `usual` is its method if it has none.
 */
int quantization_parse(struct quantization *out, const json_t *config, enum method usual,
                       ztfs_error *error);

/* Fails if `object` has a key that is not null, false or empty, and not among the spaced words. */
int check_keys(const json_t *object, const char *known, ztfs_error *error);

/* Reads all that describes the quantization of `owner`. Free it also after a failure. */
int quantization_read(struct quantization *out, ztfs_model *model, const ztfs_model *owner,
                      ztfs_error *error);
void quantization_free(struct quantization *quantization);

#define AUTO_QUANTIZATION __attribute__((cleanup(quantization_free)))

/* The same, and fails if `owner` has a quantized tensor that no packing accounts for. */
int quantization_check(struct quantization *out, ztfs_model *model, const ztfs_model *owner,
                       ztfs_error *error);

/* Whether a tensor outside the packings is there only for the sake of the quantization. */
bool quantization_owns(const struct quantization *quantization, const ztfs_object *object);

/* Takes all that describes a quantization out of a model's configuration, files and attributes. */
int quantization_remove(ztfs_model *model, const struct quantization *quantization,
                        ztfs_error *error);

/* ---- Decoding (reading.c) ------------------------------------------------------------------ */

#define WEIGHT_PARTS_MAX 16

/* A packed weight as f32, and the tensors that it is made of. */
struct real_weight {
    ztfs_storage *values;
    uint64_t shape[ZTFS_MAX_RANK];
    size_t rank;
    const ztfs_object *parts[WEIGHT_PARTS_MAX];
    size_t part_count;

    const ztfs_object *divisors; /* optional: the one part that is no member of its packing */

    /* Optional: reading it fails if the stored numbers belie the configuration. */
    ztfs_storage *checked;
};

int scheme_unpack(struct real_weight *out, ztfs_model *model, const struct packing *packing,
                  const struct quantization *quantization, ztfs_error *error);
