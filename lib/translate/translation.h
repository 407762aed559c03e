/* What the files of this folder share, and architectures have no need of. */
#pragma once

#include "architecture.h"
#include "steps/step.h"

#define EMBEDDING_NAME "token_embd.weight"

/* Marks the translation as failed if `result` is not 0. True while all is well. */
static inline bool translation_check(struct translation *how, int result)
{
    how->failed |= result != 0;
    return !how->failed;
}

/* Whether `word` is among `words`, which have spaces between them. */
bool is_one_of(const char *word, const char *words);

/* ---- Architectures and the common tables (tables.c) ---------------------------------------- */

/* Each is NULL if there is none. */
const struct gguf_architecture *architecture_for_type(const char *model_type);
const struct gguf_architecture *architecture_for_keys(ztfs_bytes attributes);

extern const struct key_rule common_keys[];
extern const struct setting_rule common_defaults[], common_fixed[];

/* The value of a key of that architecture, such as "block_count". */
ztfs_bytes architecture_key(ztfs_bytes attributes, ztfs_bytes architecture, const char *key);

/* ---- Settings and keys --------------------------------------------------------------------- */

void settings_from_config(struct translation *how, json_t *config);
void settings_from_keys(struct translation *how);

/* Refuses settings that llama.cpp would not follow. */
void settings_check(struct translation *how);

/* The architecture's keys, and any tensors that are made from the settings. */
void put_architecture_keys(struct translation *how);

/* ---- Names (rules.c) ----------------------------------------------------------------------- */

/* What a name has where its pattern has '#', '%' and '*'. */
struct name_parts {
    uint64_t layer, expert;
    ztfs_bytes expert_digits;
    const char *ending;
};

/* The first rule whose `naming` side fits, or NULL. `other` fits as `gguf` does. */
const struct tensor_rule *rule_for(struct name_parts *parts,
                                   const struct gguf_architecture *architecture, const char *name,
                                   enum naming naming);

/* The name that a pattern of `naming` gives, in the model's memory. */
const char *rule_name(struct translation *how, const char *pattern, const struct name_parts *parts,
                      enum naming naming);

/* Whether any name starts as the architecture's do in that naming, also in a PEFT adapter. */
bool has_names(const ztfs_model *model, const struct gguf_architecture *architecture,
               enum naming naming);

/* ---- Arrays (operations.c) ----------------------------------------------------------------- */

struct array array_of(struct translation *how, const ztfs_object *object);

/* Takes the storage, unless that is NULL because making it has failed. */
void array_set(struct translation *how, struct array *array, ztfs_storage *storage);
void array_decode(struct translation *how, struct array *array);

/* Keeps `count` places of an axis, from `first` on and `step` apart. */
void array_take(struct translation *how, struct array *array, size_t axis, uint64_t first,
                uint64_t count, uint64_t step);

/* Joins arrays of one shape: on a new first axis, or two by taking turns on the second axis. */
struct array array_stack(struct translation *how, struct array *arrays, size_t count);
struct array array_alternate(struct translation *how, struct array pair[2]);

/* ---- Tensors (tensors.c) ------------------------------------------------------------------- */

/* Adds the parent's tensors. `undone` is the layer that translated the other way, or NULL. */
void translate_tensors(struct translation *how, const ztfs_model *undone, bool has_keys);

/* Adds them as they are (names.c). */
int pass_objects_on(ztfs_model *model, ztfs_error *error);
