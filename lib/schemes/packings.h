/*
 * Packings: the groups of tensors that together are one quantized weight. None of them holds the
 * weight's values, so arithmetic on one would give wrong numbers with no other sign.
 *
 * Their names share a stem, which is usually a module's path, and differ in their endings. They are
 * recognised by names and types alone, where those names first appear. A derived model inherits
 * them with the tensors, whatever it calls those, so a step cannot hide one. Nothing is looked at
 * until somebody asks.
 */
#pragma once

#include "model/builder.h"

enum scheme {
    SCHEME_UNKNOWN, /* codes beside something like a scale, as quanto and HQQ have them */
    SCHEME_SCALED,  /* FP8, FP4 or int8 under the weight's own name */
    SCHEME_QWEIGHT, /* GPTQ, AWQ, AutoRound */
    SCHEME_COMPRESSED,
    SCHEME_BITSANDBYTES_4,
    SCHEME_BITSANDBYTES_8,
    SCHEME_MXFP4,
    SCHEME_MLX,
    SCHEME_GGUF, /* a GGUF's weight with a factor for all of it, or for each expert */
};

struct packing {
    enum scheme scheme;
    const ztfs_object *codes;
    const ztfs_object *scales; /* or whichever tensor gave the scheme away; may be the codes */
    size_t stem_length;
    const char *plain_ending; /* of the weight before it was quantized */

    /* Every tensor of the stem but its bias, in order of name. */
    const ztfs_object **members;
    size_t member_count;

    /* Where it was recognised. That model's configuration describes it, under the stem there. */
    const ztfs_model *origin;
    ztfs_bytes original_stem;

    /* If a step took it apart: a tensor that it belonged with. `codes` is then its only member. */
    const ztfs_object *lost;
};

struct packings {
    size_t count;
    struct packing *list;
    const struct packing **of_object; /* by place in the model's list; NULL if `count` is 0 */
};

/* Those of a finished model, which keeps them. Any thread may ask. NULL after filling the error. */
const struct packings *model_packings(const ztfs_model *model, ztfs_error *error);

/* For a step that has decoded them all, under names that were their codes'. */
int model_clear_packings(ztfs_model *model, ztfs_error *error);

/* The one that has a tensor of that name, or whose plain weight would be so named; or NULL. */
int packing_of(const struct packing **out, const ztfs_model *model, const char *name,
               ztfs_error *error);

/* The member with this ending, or NULL. */
const ztfs_object *packing_member(const struct packing *packing, const char *ending);

/* For messages: the tensor that shows that its codes are not the weight. */
static inline const ztfs_object *packing_partner(const struct packing *packing)
{
    return packing->lost ? packing->lost : packing->scales;
}

/* Whether it is the name of a tensor by which AWQ divides an activation's outputs. */
bool is_activation_divisor(const char *name);

/* Whether a member serves only to compute with the codes, as a scale for the inputs does. */
bool packing_can_spare(const struct packing *packing, const ztfs_object *member);
