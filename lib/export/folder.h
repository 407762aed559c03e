/* Writing the files of a view to a folder, which appears whole or not at all. */
#pragma once

#include "pour.h"

/* Fails unless `path`, which ends in "/", is absent or empty, and outside the source's folder. */
int folder_check(const char *path, const ztfs_model *tensors, ztfs_error *error);

int folder_write(const char *path, ztfs_model *files, struct meter *meter, ztfs_error *error);
