/* ztfs delta: a tuned model as its difference from a base. */
#include "cli.h"
#include "progress.h"

#include <signal.h>
#include <stdlib.h>

static struct cli_side sides[2];

static int take_flag(int flag, const char *value)
{
    return cli_side_add(&sides[flag == 'b'], value);
}

static int write_delta(char **operands)
{
    ztfs_model *base = cli_open(operands[0], &sides[0].options);
    ztfs_model *tuned = base ? cli_open(operands[1], &sides[1].options) : NULL;
    int status = EXIT_FAILURE;
    if (tuned) {
        ztfs_error error;
        signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
        bool done = ztfs_delta(base, tuned, operands[2], progress_begin("writing"), &error) == 0;
        progress_end();
        status = done ? EXIT_SUCCESS : cli_fail(&error);
    }
    ztfs_close(tuned);
    ztfs_close(base);
    return status;
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    int status = cli_side_settle(&sides[0], options) || cli_side_settle(&sides[1], options)
                     ? EXIT_USAGE
                     : write_delta(operands);
    options_release(&sides[0].options.model);
    options_release(&sides[1].options.model);
    return status;
}

const struct command delta_command = {
    .name = "delta",
    .usage = "[-a OPT,...] [-b OPT,...] BASE TUNED OUT.zt",
    .summary = "store a model as its difference from another",
    .help = "-o add=OUT.zt then makes TUNED of BASE, exactly.\n\n"
            "  -a OPT,...   options for BASE alone, such as add= of earlier deltas\n"
            "  -b OPT,...   the same for TUNED\n",
    .letters = "a:b:",
    .min_operands = 3,
    .max_operands = 3,
    .take_flag = take_flag,
    .run = run,
};
