/* What the ways of exporting share. */
#pragma once

#include "util.h"

/* Fails if the output would replace a file that the model reads. */
int export_check_not_input(const char *path, const ztfs_info *source, ztfs_error *error);
