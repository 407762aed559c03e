/* What a .zt that is a delta holds besides plain tensors. `stored` is a parsed model. */
#pragma once

#include "model/model.h"

/* Absent unless it is a delta. */
ztfs_bytes source_delta_record(const ztfs_model *stored);

/* A tensor of the file, or NULL. The storage of a coded part has the coded bytes. */
const ztfs_object *source_delta_object(const ztfs_model *stored, const char *name);

/* Whether a .zt may name a file so. Such a path cannot lead out of a folder. */
bool source_is_file_path(const char *path);
