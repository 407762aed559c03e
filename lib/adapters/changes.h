/* What an adapter does to each tensor of a model. Errors give the cause alone. */
#pragma once

#include "places.h"

/* A module that adds to a tensor, or to a part of it. */
struct term {
    const struct lora_module *module;
    const struct slot *slot;
    const struct slot *siblings; /* all the slots that the module is for */
    bool is_bias;                /* it adds its bias here, not its product */
    struct term *next;
};

/* The tensor starts as `saved` or else as `base`. Its trained rows go in, and terms are added. */
struct change {
    const struct slot *slot;
    const ztfs_object *base; /* the model's, or the one that it is tied to; NULL if it is new */
    const ztfs_object *saved;
    const struct saved_tensor *rows;
    struct term *terms;
    bool left_tied; /* it needs no tensor of its own */
    struct change *next;
    struct table_link link;
};

/* Start from zero, but for `model`, `strength` and the model and configuration of `places`. */
struct changes {
    ztfs_model *model; /* that is being built */
    double strength;
    struct adapter adapter;
    struct places places;
    struct change *first, *last;
    struct table by_name; /* the stored one */
    struct table layouts; /* see frames.c */
    size_t placed;
    struct tally left_out; /* tensors for what a GGUF lacks */

    /* The first tensor of the adapter that has no place, and the name that was looked for. */
    const ztfs_object *homeless;
    const char *missing;
};

/* ---- plan.c -------------------------------------------------------------------------------- */

/* Whether what has that address is for this model, and not for another in its pipeline. */
bool is_addressed_to(const ztfs_model *model, const struct address *address);

/* Finds a place for every tensor of the adapter. One without is no failure, but sets `homeless`. */
int changes_plan(struct changes *changes, ztfs_error *error);
void changes_free(struct changes *changes);

/* Makes it if there is none. NULL without memory. */
struct change *change_of(struct changes *changes, const struct slot *slot);
struct change *change_named(const struct changes *changes, const char *stored);

/* ---- saved.c ------------------------------------------------------------------------------- */

/* Checks the shapes of saved tensors, and gives the configuration the labels of a saved head. */
int changes_follow_saved(struct changes *changes, ztfs_error *error);

/* Once the model has its objects: refuses new tokens that only the embedding or the head has. */
int changes_check_vocabulary(const struct changes *changes, ztfs_error *error);

int refuse_shape(const ztfs_object *tensor, const ztfs_object *place, ztfs_error *error);

/* ---- ties.c -------------------------------------------------------------------------------- */

/* Gives a slot to each tensor that is not stored because it is tied to another. */
int ties_add_slots(struct places *places, ztfs_error *error);

/* Refuses a loaded name within layers that share their weights. */
int ties_refuse_shared(const struct places *places, const char *name, ztfs_error *error);

/* Shares changes among tied tensors, and unties those that the adapter changed apart. */
int ties_settle(struct changes *changes, ztfs_error *error);

/* ---- frames.c ------------------------------------------------------------------------------ */

/* Where a term goes. The stored tensor is `matrices` of `rows` by `columns`. */
struct frame {
    uint64_t matrices, rows, columns;
    uint64_t first_row, row_count;        /* that it changes in a stored matrix */
    uint64_t loaded_rows, loaded_columns; /* which its product must have */
    uint64_t first_loaded_row;
    bool flipped; /* the loaded tensor is the transpose of the product */
};

/* Learns which way round the factors are. Call it once, before term_locate(). */
int changes_learn_layouts(struct changes *changes, ztfs_error *error);

/* Refuses factors that do not fit `like`, the stored tensor. */
int term_locate(struct frame *out, const struct changes *changes, const struct term *term,
                const ztfs_object *like, ztfs_error *error);

/* mlx-lm names an embedding's factors as it does any others. */
bool is_mlx_embedding(const struct changes *changes, const struct slot *slot);

/* ---- terms.c ------------------------------------------------------------------------------- */

/* Puts the rows and the terms into `*values`, the f32 of `like`, whose rows may become more. */
int change_apply(ztfs_storage **values, ztfs_object *like, struct changes *changes,
                 const struct change *change, ztfs_error *error);
