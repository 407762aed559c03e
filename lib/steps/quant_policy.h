/* llama-quantize's mixes: which type each matrix of a model gets. */
#pragma once

#include "model/model.h"

struct quant_mix {
    const char *name;
    unsigned file_type; /* for general.file_type */
    const char *type;   /* of most matrices */
};

/* Ends with a NULL name. */
extern const struct quant_mix quant_mixes[];

/*
 * Fills `types`, which has a NULL for each of the model's objects, with the names of their types
 * in the mix. Tensors that llama.cpp does not quantize keep the NULL.
 */
int quant_choose_types(const char **types, const ztfs_model *model, const struct quant_mix *mix,
                       bool has_importance, ztfs_error *error);
