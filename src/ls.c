/* ztfs ls: which tensors there are, and what their values are like. */
#include "inspect.h"
#include "listing.h"
#include "progress.h"
#include "util.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_JSON = 256, FLAG_STATS, FLAG_NONFINITE };

static bool as_json, with_statistics, only_nonfinite;

static int take_flag(int flag, const char *value)
{
    (void)value;
    as_json |= flag == FLAG_JSON;
    with_statistics |= flag == FLAG_STATS || flag == FLAG_NONFINITE;
    only_nonfinite |= flag == FLAG_NONFINITE;
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return compare_naturally(weight_shown(a->weight)->name, weight_shown(b->weight)->name);
}

/* A name matches itself, even if it has brackets. */
static void select_rows(struct tensor_listing *listing, const struct weights *weights,
                        const char *glob)
{
    for (size_t i = 0; i < weights->count; i++) {
        const char *name = weight_shown(&weights->list[i])->name;
        if (!glob || strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0)
            listing->rows[listing->count++].weight = &weights->list[i];
    }
}

static bool has_nonfinite(const struct statistics *figures)
{
    return figures->nans > 0 || figures->infinities > 0;
}

static int measure_row(struct row *row, struct statistics *room,
                       const struct statistics_meter *meter, ztfs_error *error)
{
    const ztfs_object *object = weight_values(row->weight);
    if (!ztfs_has_values(object))
        return 0;
    row->statistics = room;
    if (measure_range(room, object, meter, error) ||
        ((!only_nonfinite || has_nonfinite(room)) && measure_spread(room, object, meter, error)))
        return fail_within(error, "'%.200s'", object->name);
    weight_evict(row->weight);
    return 0;
}

static int measure_rows(struct tensor_listing *listing, struct statistics *room, ztfs_error *error)
{
    struct statistics_meter meter = {.progress = progress_begin("measuring")};
    for (size_t i = 0; i < listing->count; i++)
        meter.total =
            saturating_add(meter.total, object_bytes(weight_values(listing->rows[i].weight)));
    int result = 0;
    for (size_t i = 0; i < listing->count && result == 0; i++) {
        result = measure_row(&listing->rows[i], &room[i], &meter, error);
        meter.done =
            saturating_add(meter.done, object_bytes(weight_values(listing->rows[i].weight)));
    }
    progress_end();
    return result;
}

static void keep_nonfinite(struct tensor_listing *listing)
{
    size_t kept = 0, unread = 0;
    const char *first_unread = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        struct row row = listing->rows[i];
        if (row.statistics && has_nonfinite(row.statistics))
            listing->rows[kept++] = row;
        else if (!row.statistics && unread++ == 0)
            first_unread = weight_shown(row.weight)->name;
    }
    listing->count = kept;
    if (unread > 0)
        cli_warn("not examined: %zu whose values are not real numbers, such as '%.1000s'", unread,
                 first_unread);
}

static void add_up(struct tensor_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        const ztfs_object *object = listing->rows[i].weight->stored;
        if (!object)
            continue;
        listing->stored++;
        listing->elements = saturating_add(listing->elements, object_elements(object));
        listing->bytes = saturating_add(listing->bytes, object_bytes(object));
    }
}

static int list(const struct weights *weights, const char *source, const char *glob)
{
    AUTO_FREE struct row *rows = calloc(weights->count + 1, sizeof *rows);
    AUTO_FREE struct statistics *room =
        calloc(with_statistics ? weights->count + 1 : 1, sizeof *room);
    if (!rows || !room) {
        cli_warn("out of memory");
        return EXIT_FAILURE;
    }
    struct tensor_listing listing = {
        .info = ztfs_model_info(weights->model), .rows = rows, .with_statistics = with_statistics};
    select_rows(&listing, weights, glob);
    if (glob && listing.count == 0) {
        cli_warn("%s: no tensor matches '%s'", source, glob);
        return EXIT_FAILURE;
    }
    ztfs_error error;
    if (with_statistics && measure_rows(&listing, room, &error))
        return cli_fail(&error);
    if (only_nonfinite)
        keep_nonfinite(&listing);
    add_up(&listing);
    qsort(rows, listing.count, sizeof *rows, compare_rows);
    if (as_json)
        listing_print_json(&listing);
    else
        listing_print_table(&listing);
    return only_nonfinite && listing.count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct fs_options *options, char **operands, int count)
{
    struct weights weights;
    int status = weights_open(&weights, operands[0], options, with_statistics)
                     ? list(&weights, operands[0], count > 1 ? operands[1] : NULL)
                     : EXIT_FAILURE;
    weights_close(&weights);
    return status;
}

const struct command ls_command = {
    .name = "ls",
    .usage = "[--json] [--stats] [--nonfinite] SOURCE [GLOB]",
    .summary = "list the tensors, with totals",
    .help =
        "  --json         print JSON instead of a table\n"
        "  --stats        add range, mean, deviation, NaN and Inf counts and a histogram\n"
        "  --nonfinite    list only tensors with a NaN or an infinity, and fail if there are any\n",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON},
                                     {"stats", no_argument, NULL, FLAG_STATS},
                                     {"nonfinite", no_argument, NULL, FLAG_NONFINITE},
                                     {0}},
    .min_operands = 1,
    .max_operands = 2,
    .take_flag = take_flag,
    .run = run,
};
