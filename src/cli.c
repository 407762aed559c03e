#include "cli.h"

#include "arena.h"
#include "progress.h"
#include "util.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A checkpoint can have thousands, which would push the command's own output off the screen. */
enum { SKIPPED_SHOWN = 40 };

static bool quiet;

static void ZTFS_PRINTF(1, 0) print_line(const char *format, va_list arguments)
{
    char text[4096], safe[4096];
    vsnprintf(text, sizeof text, format, arguments);
    hide_url_secrets(text);
    ztfs_printable(safe, sizeof safe, text);
    fprintf(stderr, "ztfs: %s\n", safe);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void cli_be_quiet(void)
{
    quiet = true;
}

void cli_note(const char *format, ...)
{
    if (quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

int cli_fail(const ztfs_error *error)
{
    cli_warn("%s", error->message);
    return EXIT_FAILURE;
}

int cli_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

void cli_print_notes(const ztfs_model *model, size_t first)
{
    const ztfs_info *info = ztfs_model_info(model);
    for (size_t i = first; i < info->note_count; i++)
        cli_note("%s", info->notes[i]);
}

void cli_announce(const ztfs_model *model)
{
    const ztfs_info *info = ztfs_model_info(model);
    cli_print_notes(model, 0);
    for (size_t i = 0; i < info->skipped_count && i < SKIPPED_SHOWN; i++)
        cli_warn("skipped '%.1000s': %s", info->skipped[i].name, info->skipped[i].reason);
    if (info->skipped_count > SKIPPED_SHOWN)
        cli_warn("skipped %zu more; a mount's .ztfs/status names them all",
                 info->skipped_count - SKIPPED_SHOWN);
}

ztfs_model *cli_open(const char *path, const struct fs_options *options)
{
    ztfs_model *model;
    ztfs_error error;
    progress_of_fetches();
    int result = ztfs_open_with(&model, path, &options->model, &error);
    progress_end();
    if (result < 0) {
        cli_fail(&error);
        return NULL;
    }
    cli_announce(model);
    return model;
}

static int refuse(const ztfs_error *error)
{
    return error->code == ENOMEM ? cli_fail(error) : cli_usage("%s", error->message);
}

int cli_options(struct fs_options *options, const char *list, enum option_scope scope, bool sloppy)
{
    ztfs_error error;
    return options_parse(options, list, scope, sloppy, &error) ? refuse(&error) : 0;
}

int cli_add_step(struct fs_options *options, const char *name, const char *value)
{
    ztfs_error error;
    return options_add_step(&options->model, name, value, &error) ? refuse(&error) : 0;
}

const char *cli_format_size(char out[16], uint64_t bytes)
{
    if (bytes < 1024) {
        snprintf(out, 16, "%" PRIu64 " B", bytes);
        return out;
    }
    const char *letter = "KMGTPE";
    double amount = (double)bytes / 1024;
    for (; amount >= 1023.95; letter++)
        amount /= 1024;
    snprintf(out, 16, "%.1f %ciB", amount, *letter);
    return out;
}

int cli_side_add(struct cli_side *side, const char *list)
{
    if (side->list_count == SIDE_LISTS_MAX)
        return cli_usage("more than the limit of %d lists of options for one side", SIDE_LISTS_MAX);
    side->lists[side->list_count++] = list;
    return 0;
}

int cli_side_settle(struct cli_side *side, const struct fs_options *shared)
{
    side->options = *shared;
    shared_arena_retain(shared->model.memory);
    for (size_t i = 0; i < side->list_count; i++)
        if (cli_options(&side->options, side->lists[i], SCOPE_SOURCE, false))
            return EXIT_USAGE;
    return 0;
}
