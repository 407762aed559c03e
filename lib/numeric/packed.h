/*
 * Weights that a quantization scheme has spread over several tensors, known by their names. The
 * names share a stem, which is usually a module's path, and differ in their endings.
 */
#pragma once

#include "model/builder.h"

enum packed_kind {
    FAMILY_SCALED,  /* FP8, FP4 or int8 under the weight's own name */
    FAMILY_QWEIGHT, /* GPTQ, AWQ */
    FAMILY_COMPRESSED,
    FAMILY_BITSANDBYTES_4,
    FAMILY_BITSANDBYTES_8,
    FAMILY_MXFP4,
    FAMILY_MLX,
};

struct packed {
    const ztfs_model *owner;
    enum packed_kind family;
    const ztfs_object *codes;
    const ztfs_object *proof; /* the scales, or the codes if their name says enough */
    size_t stem_length;
    const char *plain_ending; /* of the weight before it was quantized */

    /* The owner's objects whose names start with the stem. */
    const ztfs_object *const *kin;
    size_t kin_count;
};

/* False if the model surely has no such weight. */
bool may_have_packed(const ztfs_model *owner);

/* Whether the object holds the codes of such a weight. */
bool packed_find(struct packed *out, const ztfs_model *owner, const ztfs_object *object);

/* The tensor with the weight's stem and this ending, or NULL. */
const ztfs_object *packed_sibling(const struct packed *packed, const char *ending);

/* The place of the codes, or of such a tensor, in the owner's list. */
size_t packed_index_of(const struct packed *packed, const ztfs_object *object);

/* The endings of all the tensors besides codes that a weight's values may depend on, then NULL. */
extern const char *const packed_endings[];

/*
 * If `name`, which need not exist, is such a weight of `owner` or one of its scales: the tensor
 * that shows so. Otherwise NULL.
 */
const ztfs_object *packing_of(const ztfs_model *owner, const char *name);

/*
 * Records that in `model` and the layers above it, `storage` no longer matches `partner`, the
 * tensor that it was quantized with. Their names would not show that.
 */
int packed_part(ztfs_model *model, const ztfs_storage *storage, const ztfs_object *partner,
                ztfs_error *error);

/* That partner, or NULL. */
const ztfs_object *packed_parted_from(const ztfs_model *owner, const ztfs_object *object);

/* Fails if there is one. */
int packed_refuse_parted(const ztfs_model *owner, const ztfs_object *object, ztfs_error *error);
