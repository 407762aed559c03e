/* ztfs convert: any model as a new .zt file. */
#include "rewrite.h"

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    return rewrite(options, operands[0], operands[1], NULL, 0);
}

const struct command convert_command = {
    .name = "convert",
    .usage = "[OPTION...] SOURCE OUT.zt",
    .summary = "write a model as a new .zt file, by default in canonical form",
    .help = REWRITE_HELP,
    .flags = rewrite_flags,
    .min_operands = 2,
    .max_operands = 2,
    .take_flag = rewrite_take_flag,
    .run = run,
};
