/* ztfs verify: check a model, and say how much of it could be checked. */
#include "cli.h"
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDINARY, MANIFEST = 256, DEEP, CANONICAL };

static int mode = ORDINARY;

static int take_flag(int flag, const char *value)
{
    (void)value;
    if (mode != ORDINARY && mode != flag)
        return cli_usage("verify takes only one of --manifest, --deep and --canonical");
    mode = flag;
    return 0;
}

static void print_report(const ztfs_verify_report *report, const ztfs_info *info)
{
    const char *extent = report->objects_summed == report->objects ? "ok"
                         : report->objects_summed > 0              ? "ok in part"
                         : report->files_summed > 0                ? "ok"
                                                                   : "ok, structure only";
    printf("%s: %" PRIu64 " of %" PRIu64 " tensors have digests", extent, report->objects_summed,
           report->objects);
    if (mode == DEEP)
        printf(", and %" PRIu64 " of %zu files", report->files_summed, info->file_count);
    char size[16];
    if (report->bytes > 0)
        printf("; read %s", cli_format_size(size, report->bytes));
    if (info->skipped_count > 0)
        printf("; %zu skipped and not checked", info->skipped_count);
    if (report->unknown_call_count > 0)
        printf("; it calls what torch's weights_only refuses:");
    putchar('\n');
    for (size_t i = 0; i < report->unknown_call_count; i++)
        printf("  %s\n", report->unknown_calls[i]);
}

/* Leaves out a dequant= whose result no later step could need. */
static void forget_final_dequant(struct fs_options *options)
{
    size_t end = options->model.step_count;
    while (end > 0 && strcmp(options->model.steps[end - 1].name, "prefix") == 0)
        end--;
    if (end > 0 && strcmp(options->model.steps[end - 1].name, "dequant") == 0)
        memmove(&options->model.steps[end - 1], &options->model.steps[end],
                (options->model.step_count-- - end) * sizeof *options->model.steps);
}

static int verify_model(const char *path, struct fs_options *options)
{
    /* The digests belong to the tensors as they are stored. */
    options->model.view = ZTFS_VIEW_TENSORS;
    forget_final_dequant(options);
    ztfs_model *model = cli_open(path, options);
    if (!model)
        return EXIT_FAILURE;
    ztfs_verify_report report;
    ztfs_error error;
    int result = ztfs_verify(&report, model, mode == DEEP, progress_begin("verifying"), &error);
    progress_end();
    if (result == 0)
        print_report(&report, ztfs_model_info(model));
    ztfs_close(model);
    return result < 0 ? cli_fail(&error) : EXIT_SUCCESS;
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    if (mode == ORDINARY || mode == DEEP)
        return verify_model(operands[0], options);
    ztfs_error error;
    int result = mode == MANIFEST
                     ? ztfs_verify_manifest(operands[0], &options->model.remote, &error)
                     : ztfs_verify_canonical(operands[0], &options->model.remote,
                                             progress_begin("verifying"), &error);
    progress_end();
    if (result < 0)
        return cli_fail(&error);
    puts(mode == MANIFEST ? "ok, manifest only: no tensor or shard was read"
                          : "ok: canonical, and every digest matches");
    return EXIT_SUCCESS;
}

const struct command verify_command = {
    .name = "verify",
    .usage = "[--manifest|--deep|--canonical] SOURCE",
    .summary = "check structure, digests, data rules and what a pickle calls",
    .help =
        "  --manifest    check only a .zt file's own structure, and open no shard\n"
        "  --deep        also hash whole shards, and files that a model cache names by SHA-256\n"
        "  --canonical   also demand that a .zt file be in canonical form\n",
    .flags = (const struct option[]){{"manifest", no_argument, NULL, MANIFEST},
                                     {"deep", no_argument, NULL, DEEP},
                                     {"canonical", no_argument, NULL, CANONICAL},
                                     {0}},
    .min_operands = 1,
    .max_operands = 1,
    .take_flag = take_flag,
    .run = run,
};
