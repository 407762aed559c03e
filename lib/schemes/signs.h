/* Telling packings by the names and types of their tensors. Private to this folder. */
#pragma once

#include "packings.h"

/* A run of a model's objects, which are in order of name. */
struct object_run {
    const ztfs_object *const *first, *const *end;
};

/* Those whose names start with the stem. */
struct object_run objects_with_stem(const ztfs_model *model, ztfs_bytes stem);

/* The same, more quickly, for the first `length` bytes of the name at a place in that list. */
struct object_run objects_around(const ztfs_model *model, size_t place, size_t length);

/* The one in such a run that has this ending after `stem_length` bytes, or NULL. */
const ztfs_object *object_with_ending(struct object_run run, size_t stem_length,
                                      const char *ending);

/* Whether a tensor with this ending belongs to the weight of its stem. */
bool is_member_ending(const struct packing *packing, const char *ending);

/* Each fills all of `out` but the members if the object at that place gives a packing away. */
bool shows_known_scheme(struct packing *out, const ztfs_model *model, size_t place);
bool shows_unknown_scheme(struct packing *out, const ztfs_model *model, size_t place);

/* Whether a tensor outside any packing would be a part of one in a model that is quantized. */
bool looks_quantized(const ztfs_object *object);

/* The endings of AWQ's divisors, after the module that also has the layer which they feed. */
#define ACTIVATION_DIVISORS                                                                        \
    {                                                                                              \
        ".act.scales", ".gelu_impl.scales"                                                         \
    }
