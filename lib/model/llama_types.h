/* The types in which llama.cpp can load a tensor, told from its GGUF name and its shape. */
#pragma once

#include "model.h"

/* The model's general.architecture. It is empty unless the model is one for llama.cpp. */
ztfs_bytes llama_architecture(const ztfs_model *model);

/* "f32" or "f16" for floats that llama.cpp computes with in that type alone, and otherwise NULL. */
const char *llama_required_type(const ztfs_object *object);

/* Whether the tensor is none of those, nor a small matrix that llama-quantize leaves as floats. */
bool llama_allows_blocks(ztfs_bytes architecture, const ztfs_object *object);

/* Whether a name of transformers is of a part that no GGUF has, such as a vision tower. */
bool llama_leaves_out(const char *name);
