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
