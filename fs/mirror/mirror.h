/* A folder of many models as one read-only mount. docs/reference/many-models.md gives the rules. */
#pragma once

#include "../tree/mount.h"

#include <jansson.h>

struct mirror;

/* Answers every request of such a mount. `init` is left to the caller. */
extern const struct fuse_lowlevel_ops mirror_ops;

/* Becomes `mount->mirror`. Lists nothing yet, and starts no thread. */
int mirror_open(struct mount *mount, ztfs_error *error);

/* Closes the models that have gone unused for long. Call it now and then. */
void mirror_tidy(struct mirror *mirror);

/*
 * Refuses what would touch the disk from now on, and waits for what does. Call it while the loop
 * still serves, since a link can lead the server itself to the mount.
 */
void mirror_quiesce(struct mirror *mirror);
void mirror_close(struct mirror *mirror);

/* Adds "open_models", "notes" and "skipped" to the status. -1 without memory. */
int mirror_report(struct mirror *mirror, json_t *status);
ztfs_cache_stats mirror_cache_stats(const struct mirror *mirror);
