#include "cli.h"

#include "progress.h"
#include "util.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A checkpoint can have thousands, which would push the command's own output off the screen. */
enum { SKIPPED_SHOWN = 40 };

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

void cli_announce(const ztfs_model *model)
{
    const ztfs_info *info = ztfs_model_info(model);
    for (size_t i = 0; i < info->note_count; i++)
        cli_warn("%s", info->notes[i]);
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
    int result = ztfs_open(&model, path, &options->model, &error);
    progress_end();
    if (result < 0) {
        cli_fail(&error);
        return NULL;
    }
    cli_announce(model);
    return model;
}

static const char unit_letters[] = "KMGTPE";

bool cli_parse_size(uint64_t *out, const char *text)
{
    char *unit;
    errno = 0;
    uint64_t count = strtoull(text, &unit, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;

    const char *letter = *unit ? strchr(unit_letters, toupper((unsigned char)*unit)) : NULL;
    unsigned shift = letter ? 10 * (letter - unit_letters + 1) : 0;
    if (letter)
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    if ((*unit && strcasecmp(unit, "B") != 0) || count > UINT64_MAX >> shift)
        return false;
    *out = count << shift;
    return true;
}

const char *cli_format_size(char out[16], uint64_t bytes)
{
    if (bytes < 1024) {
        snprintf(out, 16, "%" PRIu64 " B", bytes);
        return out;
    }
    const char *letter = unit_letters;
    double amount = (double)bytes / 1024;
    for (; amount >= 1023.95; letter++)
        amount /= 1024;
    snprintf(out, 16, "%.1f %ciB", amount, *letter);
    return out;
}
