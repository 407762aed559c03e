/* ztfs repair: a torn .zt file back to its last whole generation. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>

static int run(struct fs_options *options, char **operands, int count)
{
    (void)options, (void)count;
    const char *path = operands[0];
    uint64_t dropped;
    ztfs_error error;
    if (ztfs_repair(&dropped, path, &error) < 0)
        return cli_fail(&error);
    if (dropped == 0)
        cli_warn("%s: ends with a whole generation; nothing to repair", path);
    else
        cli_warn("%s: back at its last whole generation; the %" PRIu64
                 " bytes after it are now in %s.cut",
                 path, dropped, path);
    return EXIT_SUCCESS;
}

const struct command repair_command = {
    .name = "repair",
    .usage = "FILE.zt",
    .summary = "return a .zt file that lost its footer to its last whole generation",
    .min_operands = 1,
    .max_operands = 1,
    .scope = SCOPE_NONE,
    .run = run,
};
