/* Rounding a tensor for good, as cast= does. */
#pragma once

#include "step.h"

/* Adds a tensor of the parent in another type. One that has the type already stays as it is. */
int step_add_cast(ztfs_model *model, const ztfs_object *object, const struct codec *codec,
                  struct encoding_hints hints, ztfs_error *error);

/* The f32 that cast= made these bytes of, or NULL. It is for a tensor that cannot keep that type.
 */
ztfs_storage *step_before_cast(const ztfs_storage *bytes);
