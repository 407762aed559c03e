/* A model's lists of layers: which tensors are in them, and what the configuration says of them. */
#pragma once

#include "families/family.h"
#include "model/config.h"

#define LAYERS_MAX 100000

/* ---- Finding them (layer_lists.c) ---------------------------------------------------------- */

/* How a model is made of layers. For a GGUF or an unknown family, the one list is inferred. */
struct layering {
    json_t *config; /* config.json, a GGUF's keys without the architecture's name, or NULL */
    ztfs_bytes architecture;     /* of a GGUF, or empty */
    const struct family *family; /* never NULL; its `layers` may be */
    struct family inferred;
    struct layer_list only_list[2];
};

/* Of `model->parent`. Start from zero, and do not move it. */
int layering_read(struct layering *layering, ztfs_model *model, ztfs_error *error);
void layering_free(struct layering *layering);

#define AUTO_LAYERING __attribute__((cleanup(layering_free)))

/* Where a tensor is. Lists that one key counts are all given as the first of them. */
struct layer_ref {
    const struct layer_list *list; /* NULL if it is in none */
    uint64_t layer;
    ztfs_bytes digits; /* that number, within the tensor's name */
};

/* One for each of the objects, from malloc. */
int layering_locate(struct layer_ref **out, const struct layering *layering, const ztfs_info *info,
                    ztfs_error *error);

/* What the configuration says, or else what those tensors show. */
uint64_t layering_count(const struct layering *layering, const struct layer_list *list,
                        const struct layer_ref *refs, size_t ref_count);

/* ---- Changing them (layer_keys.c) ---------------------------------------------------------- */

struct layer_order {
    const uint64_t *from; /* the old number of each new layer; an added one has its own */
    size_t count;
    uint64_t old_count;
    bool moves_kinds; /* some layer has other tensors than the one whose place it takes */
};

/*
 * Makes the configuration describe the layers in that order. Fails with ENOTSUP, and changes
 * nothing, if a key depends on the layers' numbers in a way that cannot follow them.
 */
int layer_keys_follow(ztfs_model *model, const struct layering *layering,
                      const struct layer_list *list, const struct layer_order *order,
                      ztfs_error *error);
