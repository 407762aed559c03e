/* Between tensors' names and their paths in a mount. docs/reference/usage.md gives the rules. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define SIDECAR_SUFFIX ".meta"
#define STAGING_NAME "staging"
#define CONTROL_NAME ".ztfs"
#define STATUS_NAME "status"
#define PATH_COMPONENT_MAX (NAME_MAX - (sizeof SIDECAR_SUFFIX - 1))

/* Whether the name can be its own path, unless another tensor is in the way. */
bool path_is_ordinary(const char *name);

/* The same for a file of a view, where dot files and sidecars mean nothing. */
bool path_is_valid(const char *name);

/*
 * Escapes a name, or a part's role, into one component. Each higher `attempt` spells it another
 * way, for when the place is taken.
 */
void path_escape(char out[PATH_COMPONENT_MAX + 1], const char *name, unsigned attempt);

/* Whether the path was shortened with a hash, so that it does not tell the name. */
bool path_is_shortened(const char *path);

/* The name or role that a path spells, from malloc. NULL without memory. */
char *path_unescape(const char *path);
