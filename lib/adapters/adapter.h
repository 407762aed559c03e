/* A LoRA adapter in one form, whichever program wrote it. Errors give the cause alone. */
#pragma once

#include "arena.h"
#include "model/side_files.h"

enum adapter_kind {
    ADAPTER_PEFT,
    ADAPTER_DIFFUSERS, /* and ComfyUI: PEFT's tensors, with no configuration beside them */
    ADAPTER_KOHYA,
    ADAPTER_GGUF,
    ADAPTER_MLX,
    ADAPTER_KINDS
};

enum piece { PIECE_DOWN, PIECE_UP, PIECE_UP_BIAS, PIECE_MAGNITUDE, PIECE_ALPHA, PIECES };

/* The start of a name that says which component of a pipeline it is for. */
struct address {
    const char *prefix;
    const char *component, *other_component;
};

/* What the adapter adds to one weight: `scale` * up * down. */
struct lora_module {
    const struct address *address;     /* or NULL */
    const char *path;                  /* what follows that: the weight's name, without ".weight" */
    const ztfs_object *pieces[PIECES]; /* down and up are there, and are at least matrices */
    size_t depth;                      /* how many other modules PEFT has wrapped around it */
    bool is_parameter;                 /* `path` is the whole name, as target_parameters has it */
    bool embedding;                    /* the weight is the transpose of that product */
    uint64_t rank, experts;            /* each expert has that rank; an ordinary layer is one */
    double scale;
    struct table_link link;
};

/* The inputs of a convolution are its channels times its kernel. */
static inline uint64_t inputs_of(const struct lora_module *module)
{
    return elements_of(module->pieces[PIECE_DOWN]) / module->experts / module->rank;
}

static inline uint64_t outputs_of(const struct lora_module *module)
{
    return elements_of(module->pieces[PIECE_UP]) / module->experts / module->rank;
}

/* A whole tensor, which takes the place of the model's; or some rows of it. */
struct saved_tensor {
    const char *name;
    const ztfs_object *object;
    bool is_rows;
    const json_t *indices; /* of those rows */
};

struct adapter {
    enum adapter_kind kind;
    const ztfs_model *input;
    struct lora_module *modules;
    struct saved_tensor *saved;
    size_t module_count, saved_count;
    json_t *config; /* ADAPTER_CONFIG, or for diffusers what its metadata holds; or NULL */
    struct arena *arena;
};

#define ADAPTER_CONFIG "adapter_config.json"

/*
 * Sorts the tensors of `input` into a zeroed adapter, which is to be freed on failure too. Refuses
 * what cannot be merged. `model` is being built, and keeps the files that are opened.
 */
int adapter_read(struct adapter *adapter, ztfs_model *model, const ztfs_model *input,
                 ztfs_error *error);

/* Sets the ranks and the scales. Call it once `is_parameter` is settled. */
int adapter_set_scales(struct adapter *adapter, ztfs_error *error);

void adapter_free(struct adapter *adapter);

/* Gives `model` the adapter's tokenizer, chat template and generation configuration (files.c). */
int adapter_bring_files(const struct adapter *adapter, ztfs_model *model, ztfs_error *error);

/* ---- Configurations (peft.c, mlx.c) -------------------------------------------------------- */

/* The list ends with NULL. */
bool is_among(const char *word, const char *const *words);

/* Absent, null, false or empty. */
bool is_off(const json_t *value);

int peft_check_features(json_t *config, ztfs_error *error);

/* For the modules with that address. */
int peft_set_scales(struct adapter *adapter, const json_t *config, const struct address *address,
                    ztfs_error *error);

/* Gives each set of trained rows its indices. */
int peft_find_indices(struct adapter *adapter, ztfs_error *error);

/* False for any other kind of adapter. */
bool peft_flag(const struct adapter *adapter, const char *key);

/* Whether modules_to_save, or the task, names this one component of a path. */
bool peft_saves(const struct adapter *adapter, ztfs_bytes component);

/* Whether the path is `tail`, or ends with a dot and that. */
bool path_ends_with(const char *path, const char *tail);

int mlx_set_scales(struct adapter *adapter, ztfs_error *error);
