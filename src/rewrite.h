/* What convert and remove share: writing a source's tensors to a new .zt file. */
#pragma once

#include "cli.h"

extern const struct option rewrite_flags[];
int rewrite_take_flag(int flag, const char *value);

/* Fills in what the flags say of an export. Returns the name of one that cannot apply, or NULL. */
const char *rewrite_export_flags(ztfs_export_options *options);

#define REWRITE_HELP                                                                               \
    "  --zstd[=LEVEL]         compress each tensor, at level 1 to 22 (default 3)\n"                \
    "  --digest xxh3|sha256   the digest of each tensor and shard (default xxh3)\n"                \
    "  --align N              start each tensor at a multiple of N bytes (default 64K)\n"          \
    "  --shard-size N         put the tensors in files of about N bytes each\n"                    \
    "  --skip-unsupported     leave out what cannot be read or stored, instead of failing\n"

#define UNUSED_SHARD "%s is now unused by %s; delete it unless a copy of the old root needs it"

/* Leaves out what the names or globs of `omitted` match, and sorts that. Returns the exit status.
 */
int rewrite(const struct fs_options *options, const char *source, const char *output,
            char **omitted, size_t omitted_count);
