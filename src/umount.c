#include "cli.h"

#include <stdlib.h>

enum { FLAG_LAZY = 256 };

static bool lazy;

static int take_flag(int flag, const char *value)
{
    (void)flag, (void)value;
    lazy = true;
    return 0;
}

static int run_umount(struct fs_options *options, char **operands, int count)
{
    (void)options;
    (void)count;
    ztfs_error error;
    return fs_unmount(operands[0], lazy, &error) < 0 ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command umount_command = {
    .name = "umount",
    .usage = "[--lazy] MOUNTPOINT",
    .summary = "unmount, and wait until the daemon has finished",
    .help = "  --lazy  if it is busy, detach it; the daemon ends once its files are closed\n",
    .flags = (const struct option[]){{"lazy", no_argument, NULL, FLAG_LAZY}, {0}},
    .take_flag = take_flag,
    .min_operands = 1,
    .max_operands = 1,
    .scope = SCOPE_NONE,
    .run = run_umount,
};
