/* AWS's config and credentials files, read as Python's configparser and botocore read them. */
#pragma once

#include "util.h"

#include <jansson.h>

/*
 * Gives an object of sections, each an object of values by their keys in lower case. A value that
 * starts on the line after its key is an object of the KEY = VALUE lines indented there.
 */
int ini_parse(json_t **out, ztfs_bytes text, ztfs_error *error);
