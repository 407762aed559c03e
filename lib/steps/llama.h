/* Keeping a model for llama.cpp one that it can load, whatever the steps have done. */
#pragma once

#include "model/builder.h"

/*
 * The model with each tensor in the type that llama.cpp requires of it, and with a
 * general.file_type that is true of the rest. It is `model`, retained, if nothing is amiss.
 */
ztfs_model *llama_conform(ztfs_model *model, ztfs_error *error);

/* The general.file_type of the type that has the most elements. */
unsigned llama_file_type_of(const ztfs_model *model);

/* Sets general.file_type, which then holds until a later step gives most weights another type. */
int llama_set_file_type(ztfs_model *model, uint64_t file_type, ztfs_error *error);

/*
 * Translates a model that has a configuration of transformers, and retains any other (pipeline.c).
 * This is for where no step asks for it, so it refuses a model that llama.cpp could not run.
 */
ztfs_model *llama_translate(ztfs_model *model, ztfs_error *error);

/* ---- What the pipeline needs of lib/translate/ --------------------------------------------- */

/* The same with no regard for steps. hf_layer() gives a GGUF transformers' names until the next. */
ztfs_model *gguf_layer(ztfs_model *model, ztfs_error *error);
ztfs_model *hf_layer(ztfs_model *model, ztfs_error *error);

/* Whether gguf_layer() would translate it. */
int needs_gguf_layer(bool *out, ztfs_model *model, ztfs_error *error);

/* Whether it has the keys of a GGUF, but for now the names of transformers. */
bool has_hf_names(const ztfs_model *model);

/* Whether the model has llama.cpp's names, and the step's input those of transformers. */
bool input_needs_hf_names(ztfs_model *model, const struct planned_step *given);
