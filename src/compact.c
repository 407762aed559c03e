/* ztfs compact: giving back the space of older generations. */
#include "progress.h"
#include "rewrite.h"
#include "util.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static int compact(ztfs_model *model, ztfs_error *error)
{
    ztfs_target *target;
    if (ztfs_target_open(&target, model, error) < 0)
        return -1;
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
    int result = ztfs_compact(target, progress_begin("compacting"), error);
    progress_end();
    ztfs_target_close(target);
    return result;
}

static bool reads(const ztfs_info *info, const struct stat *file)
{
    struct stat other;
    for (size_t i = 0; i < info->file_count; i++)
        if (stat(info->files[i], &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return true;
    return false;
}

static int name_unused_shards(ztfs_model *model, ztfs_error *error)
{
    ztfs_model *compacted;
    if (ztfs_reopen(&compacted, model, error) < 0)
        return -1;
    const ztfs_info *info = ztfs_model_info(model);
    struct stat file;
    for (size_t i = 0; i < info->file_count; i++)
        if (stat(info->files[i], &file) == 0 && !reads(ztfs_model_info(compacted), &file))
            cli_warn(UNUSED_SHARD, info->files[i], info->target);
    ztfs_close(compacted);
    return 0;
}

/* A source whose commits would go to an overlay is never rewritten. */
static int report_no_overlay(const ztfs_info *info, ztfs_error *error)
{
    if (info->wasted_bytes > 0)
        return fail(error, EMLINK,
                    "%s: is left as it is, since it is a link, has other hard links or is used "
                    "with -o overlay; `ztfs convert` writes a compact copy",
                    info->entry);
    cli_note("%s: nothing to compact: it has no overlay", info->entry);
    return 0;
}

static int compact_and_report(ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    const char *path = info->target;
    struct stat before, after;
    if (path && stat(path, &before) < 0)
        return report_no_overlay(info, error);
    if (compact(model, error) < 0 || !path)
        return -1;
    if (stat(path, &after) < 0 || after.st_ino == before.st_ino) {
        cli_note("%s: nothing to compact", path);
        return 0;
    }
    char sizes[2][16];
    cli_note("%s: compacted from %s to %s", path, cli_format_size(sizes[0], before.st_size),
             cli_format_size(sizes[1], after.st_size));
    return name_unused_shards(model, error);
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    ztfs_error error;
    int result = compact_and_report(model, &error);
    ztfs_close(model);
    return result == 0 ? EXIT_SUCCESS : cli_fail(&error);
}

const struct command compact_command = {
    .name = "compact",
    .usage = "SOURCE",
    .summary = "give back the space that older commits take in a .zt or an overlay",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
