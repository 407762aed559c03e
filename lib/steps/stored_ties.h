/* The tensors of one model that its family may tie, such as a head and an embedding. */
#pragma once

#include "families/family.h"
#include "model/builder.h"

#define STORED_TIES_MAX 16

struct stored_tie {
    const struct tie *tie;
    const ztfs_object *copy, *source; /* a file may store either, both or neither */
    bool tied;
};

/* Two models of one family have their ties in the same places. */
struct stored_ties {
    const struct family *family;
    struct stored_tie list[STORED_TIES_MAX];
    size_t count;
};

/* Without a family, it knows only how llama.cpp ties a head. Ties within layers are left out. */
int ties_find(struct stored_ties *out, const ztfs_model *owner, const struct family *family,
              const json_t *config, ztfs_error *error);

/* What plays the part in `ties` that `object` has in the other model's; or NULL. */
const ztfs_object *ties_counterpart(const struct stored_ties *ties, const struct stored_ties *other,
                                    const ztfs_object *object);

/* Records that a tie of the parent no longer holds in `model`, in its configuration too. */
int ties_part(ztfs_model *model, const struct stored_ties *ties, struct stored_tie *tie,
              const json_t *config, ztfs_error *error);
