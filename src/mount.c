#include "cli.h"
#include "progress.h"

#include <stdlib.h>

static void announce(const ztfs_model *model)
{
    progress_end();
    cli_announce(model);
}

static int run_mount(struct fs_options *options, char **operands, int count)
{
    (void)count;
    options->source = operands[0];
    options->mountpoint = operands[1];
    options->announce = announce;
    /* What shows other tensors than the source's cannot be staged into. */
    options->read_only |= options->model.step_count > 0 ||
                          (options->model.view != ZTFS_VIEW_TENSORS && !options->edit);
    progress_of_fetches(); /* the server inherits it */
    ztfs_error error;
    int result = fs_mount(options, &error);
    if (result < 0 && ztfs_is_remote(operands[0]))
        progress_erase(); /* the server may have left its bar */
    progress_end();
    return result < 0 ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command mount_command = {
    .name = "mount",
    .usage = "[-f] [-o OPT,...] SOURCE MOUNTPOINT",
    .summary = "show a model's tensors as files",
    .help = "  -f, --foreground      stay in the foreground, and log to stderr\n"
            "  -s                    ignore unknown options, as mount(8) does\n",
    .min_operands = 2,
    .max_operands = 2,
    .scope = SCOPE_MOUNT,
    .run = run_mount,
};
