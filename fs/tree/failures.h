/*
 * The latest failures of the mount's requests. Their callers get only an error number, and a
 * container may have no system log, so the status tells the causes. Any thread may call these.
 */
#pragma once

#include "ztfs.h"

#include <jansson.h>

/* `file` is the name of the one that was being read, or NULL. */
void failures_add(const char *file, const ztfs_error *error);

/* An array with the newest last, or NULL without memory. */
json_t *failures_report(void);
