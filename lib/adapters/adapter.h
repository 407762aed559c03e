/* A LoRA adapter in one form, whichever program wrote it. Errors give the cause alone. */
#pragma once

#include "arena.h"
#include "model/tally.h"

#include <jansson.h>

enum adapter_kind { ADAPTER_PEFT, ADAPTER_KOHYA, ADAPTER_GGUF };

enum piece { PIECE_DOWN, PIECE_UP, PIECE_UP_BIAS, PIECE_MAGNITUDE, PIECE_ALPHA, PIECES };

/* What the adapter adds to one weight: `scale` * up * down. */
struct lora_module {
    const char *path;                  /* the weight's name, without ".weight" */
    const ztfs_object *pieces[PIECES]; /* down and up are there, and are at least matrices */
    bool embedding;                    /* the weight is the transpose of that product */
    bool down_transposed;              /* down is stored with the rank last */
    uint64_t rank;
    double scale;
    struct table_link link;
};

/* A whole tensor, which takes the place of the model's. */
struct saved_tensor {
    const char *name;
    const ztfs_object *object;
};

struct adapter {
    enum adapter_kind kind;
    struct lora_module *modules;
    struct saved_tensor *saved;
    size_t module_count, saved_count;
    json_t *config; /* PEFT's, or NULL */
    struct arena *arena;
};

#define PEFT_CONFIG "adapter_config.json"

/* Sorts the tensors into a zeroed adapter, which is to be freed on failure too. */
int adapter_read(struct adapter *adapter, const ztfs_model *model, ztfs_error *error);
void adapter_free(struct adapter *adapter);

/* ---- PEFT's configuration (peft.c) --------------------------------------------------------- */

/* Refuses what cannot be merged, and sets the scales. Call it once `config` is set. */
int peft_configure(struct adapter *adapter, ztfs_error *error);

bool peft_flag(const struct adapter *adapter, const char *key);

/* Whether modules_to_save, or the task, names this one component of a path. */
bool peft_saves(const struct adapter *adapter, ztfs_bytes component);

/* ---- Finding a model's tensor by an adapter's name for it (places.c) ----------------------- */

/* Start from zero, but for `model`. */
struct places {
    const ztfs_model *model;
    struct tally by_other_name; /* those that were found so, where that is not the custom */
    bool indexed;
    struct table by_tail;
    struct arena *arena;
};

/* `*out` is NULL if the name fits no tensor. Fails if it fits several. */
int places_find(const ztfs_object **out, struct places *places, enum adapter_kind kind,
                const char *name, ztfs_error *error);
void places_free(struct places *places);
