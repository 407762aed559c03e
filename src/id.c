/* ztfs id: the content digest. */
#include "cli.h"
#include "progress.h"

#include <stdio.h>
#include <stdlib.h>

enum { FLAG_STATED = 256 };

static bool stated;

static int take_flag(int flag, const char *value)
{
    (void)flag, (void)value;
    stated = true;
    return 0;
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    char id[ZTFS_ID_SIZE];
    ztfs_error error;
    int result = stated ? ztfs_stated_id(id, model, &error)
                        : ztfs_content_id(id, model, progress_begin("hashing"), &error);
    progress_end();
    size_t skipped = ztfs_model_info(model)->skipped_count;
    ztfs_close(model);
    if (result < 0)
        return cli_fail(&error);
    if (skipped > 0)
        cli_warn("%s: the id leaves out %zu skipped entr%s, so another model may have it too",
                 operands[0], skipped, skipped == 1 ? "y" : "ies");
    puts(id);
    return EXIT_SUCCESS;
}

const struct command id_command = {
    .name = "id",
    .usage = "[--stated] SOURCE",
    .summary = "print a digest of the tensors, the same however they are stored",
    .help = "  --stated   use the digests that the file states, as the .zt specification does\n",
    .flags = (const struct option[]){{"stated", no_argument, NULL, FLAG_STATED}, {0}},
    .take_flag = take_flag,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
