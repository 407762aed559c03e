#include "rewrite.h"

#include "progress.h"
#include "util.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FLAG_ZSTD = 256, FLAG_DIGEST, FLAG_ALIGN, FLAG_SHARD_SIZE, FLAG_SKIP_UNSUPPORTED };
enum { MAX_LEVEL = 22, MIN_ALIGNMENT = 4096 };

const struct option rewrite_flags[] = {
    {"zstd", optional_argument, NULL, FLAG_ZSTD},
    {"digest", required_argument, NULL, FLAG_DIGEST},
    {"align", required_argument, NULL, FLAG_ALIGN},
    {"shard-size", required_argument, NULL, FLAG_SHARD_SIZE},
    {"skip-unsupported", no_argument, NULL, FLAG_SKIP_UNSUPPORTED},
    {0},
};

static ztfs_encoding encoding;
static ztfs_create_options placement;
static bool skip_unsupported;
static const char *flag_for_zt; /* one that was given, and that other outputs have no use for */

static int take_level(const char *value)
{
    char *end;
    long level = strtol(value, &end, 10);
    if (*end || level < 1 || level > MAX_LEVEL)
        return cli_usage("--zstd takes a level from 1 to %d, not '%s'", MAX_LEVEL, value);
    encoding.level = (int)level;
    return 0;
}

int rewrite_take_flag(int flag, const char *value)
{
    if (flag < FLAG_SHARD_SIZE)
        flag_for_zt = rewrite_flags[flag - FLAG_ZSTD].name;
    switch (flag) {
    case FLAG_ZSTD:
        encoding.zstd = true;
        return value ? take_level(value) : 0;
    case FLAG_DIGEST:
        encoding.digest = strcmp(value, "sha256") == 0 ? ZTFS_DIGEST_SHA256 : ZTFS_DIGEST_XXH3;
        if (encoding.digest == ZTFS_DIGEST_XXH3 && strcmp(value, "xxh3") != 0)
            return cli_usage("--digest takes xxh3 or sha256, not '%s'", value);
        return 0;
    case FLAG_ALIGN:
        if (!size_from_text(&placement.alignment, value) || placement.alignment == 0 ||
            placement.alignment % MIN_ALIGNMENT != 0)
            return cli_usage("--align takes a multiple of %d, not '%s'", MIN_ALIGNMENT, value);
        return 0;
    case FLAG_SHARD_SIZE:
        if (!size_from_text(&placement.shard_size, value) || placement.shard_size == 0)
            return cli_usage("--shard-size takes a size such as 4G, not '%s'", value);
        return 0;
    default:
        skip_unsupported = true;
        return 0;
    }
}

const char *rewrite_export_flags(ztfs_export_options *options)
{
    options->shard_size = placement.shard_size;
    options->skip_unsupported = skip_unsupported;
    return flag_for_zt;
}

struct job {
    const char *source, *output;
    const ztfs_model *model;
    const ztfs_info *info;
    char **omitted; /* the exact names, sorted, and then the globs */
    size_t omitted_count, exact_count;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_omitted(const struct job *job, const char *name)
{
    for (size_t i = job->exact_count; i < job->omitted_count; i++)
        if (fnmatch(job->omitted[i], name, 0) == 0)
            return true;
    return job->exact_count > 0 &&
           bsearch(&name, job->omitted, job->exact_count, sizeof(char *), compare_names);
}

static bool is_skipped(const ztfs_info *info, const char *name)
{
    for (size_t i = 0; i < info->skipped_count; i++)
        if (strcmp(info->skipped[i].name, name) == 0)
            return true;
    return false;
}

static bool matches_any(const ztfs_info *info, const char *glob)
{
    bool found = false;
    for (size_t i = 0; !found && i < info->object_count; i++)
        found = fnmatch(glob, info->objects[i]->name, 0) == 0;
    for (size_t i = 0; !found && i < info->skipped_count; i++)
        found = fnmatch(glob, info->skipped[i].name, 0) == 0;
    return found;
}

/* A word is a glob only if no entry has it as its name. */
static void sort_omitted(struct job *job)
{
    for (size_t i = 0; i < job->omitted_count; i++) {
        char *word = job->omitted[i];
        if (ztfs_find(job->model, word) || is_skipped(job->info, word)) {
            job->omitted[i] = job->omitted[job->exact_count];
            job->omitted[job->exact_count++] = word;
        }
    }
    if (job->exact_count > 0)
        qsort(job->omitted, job->exact_count, sizeof *job->omitted, compare_names);
}

/* The writer guards the files that it copies from. A source has others, such as its index. */
static bool output_is_input(const struct job *job)
{
    struct stat output, input;
    if (stat(job->output, &output) < 0)
        return false;
    for (size_t i = 0; i < job->info->file_count; i++)
        if (stat(job->info->files[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    return false;
}

static int check_job(const struct job *job, ztfs_error *error)
{
    if (output_is_input(job)) {
        ztfs_error_set(error, EINVAL,
                       "%s: is one of the inputs; choose another name for the output", job->output);
        return -1;
    }
    for (size_t i = job->exact_count; i < job->omitted_count; i++) {
        if (!matches_any(job->info, job->omitted[i])) {
            ztfs_error_set(error, ENOENT, "%s: no tensor is named '%s'; `ztfs ls` lists them",
                           job->source, job->omitted[i]);
            return -1;
        }
    }
    for (size_t i = 0; i < job->info->skipped_count && !skip_unsupported; i++) {
        if (!is_omitted(job, job->info->skipped[i].name)) {
            ztfs_error_set(error, EINVAL,
                           "%s: '%.200s' would be lost; --skip-unsupported goes on without it",
                           job->source, job->info->skipped[i].name);
            return -1;
        }
    }
    return 0;
}

/* For what the writer refused to plan. Returns 0 if the work may go on without it. */
static int tolerate(const struct job *job, ztfs_error *error)
{
    if (error->code != EINVAL)
        return -1;
    if (skip_unsupported) {
        cli_warn("skipped %s", error->message);
        return 0;
    }
    ztfs_error cause = *error;
    ztfs_error_set(error, EINVAL, "%s: .zt cannot hold %s; --skip-unsupported goes on without it",
                   job->source, cause.message);
    return -1;
}

static int write_output(const struct job *job, ztfs_writer *writer, ztfs_error *error)
{
    if (ztfs_writer_merge_attributes(writer, job->info->attributes, error) < 0 &&
        tolerate(job, error) < 0)
        return -1;
    for (size_t i = 0; i < job->info->object_count; i++) {
        const ztfs_object *object = job->info->objects[i];
        if (!is_omitted(job, object->name) &&
            ztfs_writer_copy(writer, object, NULL, &encoding, error) < 0 &&
            tolerate(job, error) < 0)
            return -1;
    }
    int result = ztfs_writer_commit(writer, progress_begin("writing"), error);
    progress_end();
    return result;
}

/* The model that the output is about to replace, or NULL. */
static ztfs_model *open_replaced(const char *output)
{
    ztfs_model *replaced = NULL;
    ztfs_error ignored;
    (void)ztfs_open_with(&replaced, output,
                         &(struct open_options){.formats = "zt", .no_overlay = true}, &ignored);
    return replaced;
}

int rewrite(const struct fs_options *options, const char *source, const char *output,
            char **omitted, size_t omitted_count)
{
    if (options->model.view != ZTFS_VIEW_TENSORS)
        return cli_usage("-o view shows files, which a .zt cannot hold; `ztfs convert` writes them "
                         "to a folder, OUT/");
    if (options->all)
        return cli_usage("-o all needs a folder as the output, OUT/");
    ztfs_model *model = cli_open(source, options);
    if (!model)
        return EXIT_FAILURE;
    struct job job = {source, output, model, ztfs_model_info(model), omitted, omitted_count, 0};
    sort_omitted(&job);
    char *left = ztfs_left_behind(model, false);
    if (left && *left)
        cli_note("%s", left);
    free(left);

    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and says why */
    ztfs_model *replaced = open_replaced(output);
    placement.source = model;
    ztfs_writer *writer = NULL;
    ztfs_error error;
    bool done = check_job(&job, &error) == 0 &&
                ztfs_writer_create(&writer, output, &placement, &error) == 0 &&
                write_output(&job, writer, &error) == 0;
    /* New shards never take the names of old ones. */
    for (size_t i = 1; done && replaced && i < ztfs_model_info(replaced)->file_count; i++)
        cli_warn(UNUSED_SHARD, ztfs_model_info(replaced)->files[i], output);
    ztfs_close(replaced);
    ztfs_writer_free(writer);
    ztfs_close(model);
    return done ? EXIT_SUCCESS : cli_fail(&error);
}
