/* ztfs cache: what has been fetched of remote sources, and removing it. */
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FLAG_CLEAR = 256 };

static bool clear;

static int take_flag(int flag, const char *value)
{
    (void)value;
    clear |= flag == FLAG_CLEAR;
    return 0;
}

struct total {
    size_t files;
    uint64_t bytes;
};

static void show(void *context, const ztfs_cached *file)
{
    struct total *total = context;
    total->bytes += file->bytes_present;
    if (total->files++ == 0 && !clear)
        printf("%10s  %10s  %-16s  %s\n", "CACHED", "SIZE", "LAST USED", "FILE");
    if (clear)
        return;
    char present[16], size[16], used[32] = "", name[8192];
    struct tm time;
    if (localtime_r(&(time_t){file->last_used}, &time))
        strftime(used, sizeof used, "%Y-%m-%d %H:%M", &time);
    ztfs_printable(name, sizeof name, file->name);
    printf("%10s  %10s  %-16s  %s\n", cli_format_size(present, file->bytes_present),
           cli_format_size(size, file->size), used, name);
}

static int run(struct fs_options *options, char **operands, int count)
{
    struct total total = {0};
    ztfs_error error;
    if (ztfs_cache_visit(options->model.remote.cache_folder, count ? operands[0] : NULL, clear,
                         show, &total, &error))
        return cli_fail(&error);
    if (count && total.files == 0) {
        cli_warn("%s: nothing in the cache has a name that starts so", operands[0]);
        return EXIT_FAILURE;
    }
    char bytes[16];
    printf("%s%s in %zu file%s\n", clear ? "removed " : "", cli_format_size(bytes, total.bytes),
           total.files, total.files == 1 ? "" : "s");
    return EXIT_SUCCESS;
}

const struct command cache_command = {
    .name = "cache",
    .usage = "[--clear] [-o cachedir=DIR] [PREFIX]",
    .summary = "list what is cached of remote sources, or of those that start with PREFIX",
    .help = "  --clear  remove it; a running mount fetches again what it needs\n",
    .flags = (const struct option[]){{"clear", no_argument, NULL, FLAG_CLEAR}, {0}},
    .max_operands = 1,
    .scope = SCOPE_CACHE,
    .take_flag = take_flag,
    .run = run,
};
