/* Where a model's overlay is. overlay_layer() in layers.h lays it over the model. */
#pragma once

#include "model/model.h"

/* The overlay of the entry, existing or not, and whatever `no_overlay` says. NULL without memory.
 */
const char *overlay_path(ztfs_model *model);

/* Puts the files that `model->overlay` holds, if there is one, among those of the model. */
int overlay_show_files(ztfs_model *model, ztfs_error *error);
