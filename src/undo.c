/* ztfs undo: back to the generation before the newest, or to any other. */
#include "cli.h"
#include "util.h"

enum { FLAG_TO = 256 };

static int64_t generation = -1;

static int take_flag(int flag, const char *value)
{
    (void)flag;
    return generation_from_text(&generation, value)
               ? 0
               : cli_usage("--to takes " GENERATION_WANTED ", not '%s'", value);
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    ztfs_target *target = NULL;
    ztfs_error error;
    bool done = ztfs_target_open(&target, model, &error) == 0 &&
                ztfs_undo_to(target, generation, &error) == 0;
    ztfs_target_close(target);
    ztfs_close(model);
    return done ? EXIT_SUCCESS : cli_fail(&error);
}

const struct command undo_command = {
    .name = "undo",
    .usage = "[--to N] SOURCE",
    .summary = "take back the latest commit; a second undo restores it",
    .help = "  --to N   commit generation N again, as `ztfs log` numbers it; -2 is two before the "
            "newest\n",
    .flags = (const struct option[]){{"to", required_argument, NULL, FLAG_TO}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .take_flag = take_flag,
    .run = run,
};
