/* The options that -o takes. */
#pragma once

#include "../fs/fs.h"

extern const char options_help[];

struct fs_options options_default(void);

/*
 * Applies a comma-separated list, in which a backslash protects a comma or a backslash. The list
 * is taken apart in place, and `options` points into it. `sloppy` ignores unknown options.
 * Returns 0, or cli_usage().
 */
int options_parse(struct fs_options *options, char *list, bool sloppy);

/* Call it after the last list: what shows other tensors than the source's cannot be staged into. */
void options_finish(struct fs_options *options);
