/* ztfs undo: back to the generation before the newest. */
#include "cli.h"

#include <stdlib.h>

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    ztfs_target *target = NULL;
    ztfs_error error;
    bool done = ztfs_target_open(&target, model, &error) == 0 && ztfs_undo(target, &error) == 0;
    ztfs_target_close(target);
    ztfs_close(model);
    return done ? EXIT_SUCCESS : cli_fail(&error);
}

const struct command undo_command = {
    .name = "undo",
    .usage = "SOURCE",
    .summary = "take back the latest commit; a second undo restores it",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
