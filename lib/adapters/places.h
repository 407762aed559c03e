/* Finding a model's tensors by an adapter's names for them. */
#pragma once

#include "adapter.h"
#include "families/family.h"
#include "model/tally.h"

/* A part of the model that has one family: all of it, or an encoder or a decoder of any kind. */
struct submodel {
    const char *prefix; /* of its names and of its keys: "" or "decoder." */
    const json_t *config;
    const struct family *family; /* or NULL */
    bool guessed; /* from the embedding's name, so it tells only of that and the head */
    struct renamer *renamer;
};

/* A stored tensor, as the loader sees it. */
struct slot {
    const char *stored;
    const ztfs_object *object; /* NULL if it is not stored: it is tied, or the adapter adds it */
    const char *loaded;        /* with the submodel's prefix */
    const struct submodel *submodel;
    enum conversion conversion;
    size_t part, parts;
    uint64_t expert;
    bool within;       /* the adapter is for that part of that expert, and the tensor has all */
    struct slot *next; /* with the same loaded name */
    struct table_link by_stored, by_loaded;
};

/* Start from zero, but for `model` and its `config`. */
struct places {
    const ztfs_model *model;
    const json_t *config;
    const struct architecture *architecture; /* that the adapter was trained on, or NULL */
    struct submodel submodels[2];
    size_t submodel_count;
    struct tally by_other_name; /* those that were found by a tail, where that is not the custom */
    struct table by_stored, by_loaded, by_tail;
    struct arena *arena;
};

int places_open(struct places *places, const struct adapter *adapter, ztfs_error *error);
void places_free(struct places *places);

/* Joins the texts in the arena. NULL without memory. */
char *places_text(struct places *places, const char *first, const char *second, const char *third);

/* The slots of exactly that name in the submodel's family, or NULL. */
struct slot *places_loaded(const struct places *places, const struct submodel *submodel,
                           const char *name);

/* By any name that a program may have had for it. `*out` may be NULL. Fails if it fits several. */
int places_find(const struct slot **out, struct places *places, const struct adapter *adapter,
                const struct address *address, const char *name, ztfs_error *error);

/* For a tensor that is not stored. NULL without memory. */
struct slot *places_add(struct places *places, const char *stored, const char *loaded);

/* The loaded name as the slot's family has it. */
static inline const char *slot_name(const struct slot *slot)
{
    return slot->loaded + strlen(slot->submodel->prefix);
}

/* Whether the family calls it so. */
bool slot_is(const struct slot *slot, const char *name);
