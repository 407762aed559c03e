/* The options that -o takes. */
#pragma once

#include "../fs/fs.h"

void options_print_help(void);

struct fs_options options_default(void);

/*
 * Applies a comma-separated list, in which a backslash protects a comma or a backslash. The list
 * is taken apart in place, and `options` points into it. `sloppy` ignores unknown options.
 * Returns 0, or cli_usage().
 */
int options_parse(struct fs_options *options, char *list, bool sloppy);

/* Appends one step, whose strings are not copied. Returns 0, or cli_usage(). */
int options_add_step(struct fs_options *options, const char *name, const char *value);

/* Call it after the last list: what shows other tensors than the source's cannot be staged into. */
void options_finish(struct fs_options *options);
