/*
 * An importance matrix, as llama-imatrix writes it: for each column of a weight, the sum of the
 * squares of the inputs that it met on some text. The encoders compare only columns that lie
 * together, so the counts by which llama.cpp divides these sums make no difference.
 */
#pragma once

#include "step.h"

/* Opens the file that the step names, in either format. It lives as long as `model`. */
const ztfs_model *imatrix_open(ztfs_model *model, const struct planned_step *given,
                               ztfs_error *error);

/* Adds the importance of a matrix to the hints, unless there is none. Fails if it does not fit. */
int imatrix_find(struct encoding_hints *hints, const ztfs_model *imatrix, const ztfs_object *matrix,
                 ztfs_error *error);

/* Puts the keys and values by which a quantized GGUF records it. */
void imatrix_put_keys(struct buffer *entries, const ztfs_model *imatrix);
