/* ztfs id: the content digest. */
#include "cli.h"
#include "progress.h"

#include <stdio.h>
#include <stdlib.h>

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    char id[ZTFS_ID_SIZE];
    ztfs_error error;
    int result = ztfs_content_id(id, model, progress_begin("hashing"), &error);
    progress_end();
    ztfs_close(model);
    if (result < 0)
        return cli_fail(&error);
    puts(id);
    return EXIT_SUCCESS;
}

const struct command id_command = {
    .name = "id",
    .usage = "SOURCE",
    .summary = "print a digest of the tensors, the same however they are stored",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
