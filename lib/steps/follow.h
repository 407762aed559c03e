/* Keeping the configuration true of a model that has other tensors than its parent. */
#pragma once

#include "model/config.h"

/*
 * To be called once the model has all its objects. The vocabulary's size, the number of layers and
 * the float type follow the tensors, and a note names those that no longer fit. It reads the
 * configuration only if a tensor is gone, new, or of another shape or type.
 */
int config_follow(ztfs_model *model, ztfs_error *error);

/* Only the vocabulary's size, for a step that accounts for its other changes itself. */
int config_follow_vocabulary(ztfs_model *model, ztfs_error *error);

/* For prefix=: as config_follow(), unless that leaves just the text model of a multimodal one. */
int config_follow_prefix(ztfs_model *model, const char *prefix, ztfs_error *error);
