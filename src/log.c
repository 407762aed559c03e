/* ztfs log: the generations of a model, and what each changed. */
#include "cli.h"
#include "json_output.h"
#include "util.h"

#include <stdio.h>
#include <time.h>

enum { FLAG_JSON = 256, NAMES_SHOWN = 3, NAME_SHOWN_SIZE = 200, TIME_TEXT_SIZE = 32 };

static bool as_json;

static int take_flag(int flag, const char *value)
{
    (void)flag, (void)value;
    as_json = true;
    return 0;
}

/* NULL if the time is not known. */
static const char *time_text(char out[TIME_TEXT_SIZE], uint64_t seconds)
{
    time_t time = (time_t)seconds;
    struct tm parts;
    if (time <= 0 || !(as_json ? gmtime_r : localtime_r)(&time, &parts))
        return NULL;
    return strftime(out, TIME_TEXT_SIZE, as_json ? "%FT%TZ" : "%F %T", &parts) > 0 ? out : NULL;
}

static void print_json(void *context, const ztfs_generation *generation)
{
    size_t *printed = context;
    char text[TIME_TEXT_SIZE];
    printf("%s\n  {\"number\": %" PRIu64 ", \"time\": ", (*printed)++ ? "," : "{\"generations\": [",
           generation->number);
    if (time_text(text, generation->time))
        print_json_string(text);
    else
        fputs("null", stdout);
    printf(", \"size\": %" PRIu64 ", \"changes\": [", generation->size);
    for (size_t i = 0; i < generation->change_count; i++) {
        const ztfs_change *change = &generation->changes[i];
        print_json_member(i > 0 ? ", {" : "{", "kind", change->kind);
        print_json_member(", ", "name", change->name);
        print_json_member(", ", "how", change->how);
        putchar('}');
    }
    fputs("]}", stdout);
}

/* Prints the changes of one sort, as in "added tensors a, b, c and 9 more". Tells if there are any.
 */
static bool print_sort(const ztfs_generation *generation, const char *kind, const char *how,
                       const char *before)
{
    const char *names[NAMES_SHOWN];
    size_t count = 0;
    for (size_t i = 0; i < generation->change_count; i++) {
        const ztfs_change *change = &generation->changes[i];
        if (same_text(change->kind, kind) && same_text(change->how, how) && count++ < NAMES_SHOWN)
            names[count - 1] = change->name;
    }
    if (count > 0)
        printf("%s%s %s%s", before, how, kind, count > 1 ? "s" : "");
    for (size_t i = 0; i < min_u64(count, NAMES_SHOWN); i++) {
        char name[NAME_SHOWN_SIZE];
        ztfs_printable(name, sizeof name, names[i]);
        printf("%s %s", i > 0 ? "," : "", name);
    }
    if (count > NAMES_SHOWN)
        printf(" and %zu more", count - NAMES_SHOWN);
    return count > 0;
}

static void print_row(void *context, const ztfs_generation *generation)
{
    static const char *const kinds[] = {"tensor", "file", "attribute"};
    static const char *const hows[] = {"changed", "added", "removed"};
    size_t *printed = context;
    bool is_oldest = (*printed)++ == 0, any = false;
    if (is_oldest && generation->number > 0)
        printf("compacting has dropped the generations before %" PRIu64 "\n", generation->number);
    if (is_oldest)
        printf("%10s  %-19s  %10s  %s\n", "GENERATION", "TIME", "SIZE", "CHANGES");

    char time[TIME_TEXT_SIZE], size[16];
    printf("%10" PRIu64 "  %-19s  %10s  ", generation->number,
           time_text(time, generation->time) ? time : "-", cli_format_size(size, generation->size));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t j = 0; j < COUNT_OF(hows); j++)
            any |= print_sort(generation, kinds[i], hows[j], any ? "; " : "");
    puts(any ? "" : generation->number == 0 ? "the model as it came" : "nothing");
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    ztfs_error error;
    size_t printed = 0;
    int result = ztfs_log(model, as_json ? print_json : print_row, &printed, &error);
    if (result == 0 && as_json)
        puts("\n]}");
    ztfs_close(model);
    return result == 0 ? EXIT_SUCCESS : cli_fail(&error);
}

const struct command log_command = {
    .name = "log",
    .usage = "[--json] SOURCE",
    .summary = "list the generations that commits have made, and what each changed",
    .help = "  --json   print every change, for programs\n",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .take_flag = take_flag,
    .run = run,
};
