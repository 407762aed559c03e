/* ztfs convert: any model as a new .zt file, or as the files that a view shows. */
#include "progress.h"
#include "rewrite.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int export_view(struct fs_options *options, const char *source, const char *output)
{
    ztfs_export_options chosen = {.view = options->model.view};
    const char *flag = rewrite_export_flags(&chosen);
    if (flag)
        return cli_usage("--%s is for a .zt output, not for '%s'", flag, output);

    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
    ztfs_export *plan = NULL;
    ztfs_error error;
    bool done = ztfs_export_plan_source(&plan, source, options, output, &chosen, &error) == 0;
    if (done) {
        cli_announce(ztfs_export_files(plan));
        done = ztfs_export_commit(plan, progress_begin("writing"), &error) == 0;
        progress_end();
    }
    ztfs_export_free(plan);
    return done ? EXIT_SUCCESS : cli_fail(&error);
}

static bool has_zt_ending(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".zt") == 0;
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    if (ztfs_is_export_path(operands[1]))
        return export_view(options, operands[0], operands[1]);
    if (has_zt_ending(operands[1]))
        return rewrite(options, operands[0], operands[1], NULL, 0);
    cli_warn("%s: the ending says what to write; use .safetensors, .gguf or .zt, or '%s/' for a "
             "folder",
             operands[1], operands[1]);
    return EXIT_FAILURE;
}

const struct command convert_command = {
    .name = "convert",
    .usage = "[OPTION...] SOURCE OUT",
    .summary = "write a model as a new .zt, .safetensors or .gguf file, or as a folder",
    .help = "OUT.safetensors and OUT.gguf get what -o view=safetensors and -o view=gguf show.\n"
            "OUT/ gets what -o view=source shows, or another view that -o names, with the other\n"
            "files and models of the source's folder. OUT.zt is by default in canonical form,\n"
            "and only that takes --zstd, --digest and --align.\n\n" REWRITE_HELP,
    .flags = rewrite_flags,
    .min_operands = 2,
    .max_operands = 2,
    .scope = SCOPE_CONVERT,
    .take_flag = rewrite_take_flag,
    .run = run,
};
