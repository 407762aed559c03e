/* What add= does with a delta. */
#pragma once

#include "model/builder.h"

/* Gives `model` the tensors, attributes and files that `delta` makes of its parent's. */
int add_delta(ztfs_model *model, const ztfs_model *delta, ztfs_error *error);
