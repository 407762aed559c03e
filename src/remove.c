/* ztfs remove: a conversion that leaves some tensors out. */
#include "rewrite.h"

#include <limits.h>

static int run(struct fs_options *options, char **operands, int count)
{
    return rewrite(options, operands[0], operands[1], operands + 2, count - 2);
}

const struct command remove_command = {
    .name = "remove",
    .usage = "[OPTION...] SOURCE OUT.zt NAME|GLOB...",
    .summary = "write a new .zt file without the named tensors",
    .help = REWRITE_HELP,
    .flags = rewrite_flags,
    .min_operands = 3,
    .max_operands = INT_MAX,
    .take_flag = rewrite_take_flag,
    .run = run,
};
