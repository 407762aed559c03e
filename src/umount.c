#include "cli.h"

#include <stdlib.h>

static int run_umount(struct fs_options *options, char **operands, int count)
{
    (void)options;
    (void)count;
    ztfs_error error;
    return fs_unmount(operands[0], &error) < 0 ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command umount_command = {
    .name = "umount",
    .usage = "MOUNTPOINT",
    .summary = "unmount, and wait until the daemon has finished",
    .min_operands = 1,
    .max_operands = 1,
    .scope = SCOPE_NONE,
    .run = run_umount,
};
