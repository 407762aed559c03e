/* The listing for people. */
#include "inspect.h"
#include "listing.h"

#include <inttypes.h>
#include <stdio.h>

#define COLUMN_MAX 80 /* a longer cell overflows instead of widening every row */

struct widths {
    size_t name, type, shape;
};

static void widen(size_t *width, const char *text)
{
    size_t needed = printed_width(text);
    if (needed > *width && needed <= COLUMN_MAX)
        *width = needed;
}

static void print_cells(const struct widths *widths, const char *name, const char *type,
                        const char *shape, const char *size)
{
    print_padded(name, widths->name);
    fputs("  ", stdout);
    print_padded(type, widths->type);
    printf("  %-*s  %10s", (int)widths->shape, shape, size);
}

/* Any value at all shows, so that outliers do; an empty step is a dot. */
static void print_histogram(const uint64_t bins[HISTOGRAM_BINS])
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t tallest = 1;
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        tallest = bins[i] > tallest ? bins[i] : tallest;
    fputs("  ", stdout);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        fputs(bins[i] ? bars[(int)(7.999 * (double)bins[i] / (double)tallest)] : "·", stdout);
}

static void print_statistics(const struct statistics *figures)
{
    if (figures && figures->finite > 0)
        printf(" %10.4g %10.4g %10.4g %10.4g", figures->minimum, figures->maximum, figures->mean,
               figures->deviation);
    else
        printf(" %10s %10s %10s %10s", "-", "-", "-", "-");
    if (figures)
        printf(" %5" PRIu64 " %5" PRIu64, figures->nans, figures->infinities);
    else
        printf(" %5s %5s", "-", "-");
    if (figures && figures->finite > 0)
        print_histogram(figures->histogram);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_totals(const struct tensor_listing *listing)
{
    const ztfs_info *info = listing->info;
    char size[16];
    if (listing->stored < info->object_count)
        printf("%zu of ", listing->stored);
    printf("%zu tensor%s, %" PRIu64 " element%s, %s", info->object_count,
           plural(info->object_count), listing->elements, plural(listing->elements),
           cli_format_size(size, listing->bytes));
    if (info->skipped_count > 0)
        printf(", %zu skipped", info->skipped_count);
    printf(" (%s)\n", info->format);
    if (info->wasted_bytes > 0)
        printf("older generations waste %s; `ztfs compact` gives most of it back\n",
               cli_format_size(size, info->wasted_bytes));
}

void listing_print_table(const struct tensor_listing *listing)
{
    char type[TYPE_TEXT_SIZE], shape[SHAPE_TEXT_SIZE], size[16];
    struct widths widths = {sizeof "NAME" - 1, sizeof "TYPE" - 1, sizeof "SHAPE" - 1};
    for (size_t i = 0; i < listing->count; i++) {
        const ztfs_object *object = weight_shown(listing->rows[i].weight);
        widen(&widths.name, object->name);
        widen(&widths.type, weight_type(type, listing->rows[i].weight));
        widen(&widths.shape, shape_text(shape, object));
    }

    print_cells(&widths, "NAME", "TYPE", "SHAPE", "SIZE");
    if (listing->with_statistics)
        printf(" %10s %10s %10s %10s %5s %5s  HISTOGRAM", "MIN", "MAX", "MEAN", "STD", "NAN",
               "INF");
    putchar('\n');
    for (size_t i = 0; i < listing->count; i++) {
        const struct weight *weight = listing->rows[i].weight;
        const ztfs_object *object = weight_shown(weight);
        print_cells(&widths, object->name, weight_type(type, weight), shape_text(shape, object),
                    weight->stored ? cli_format_size(size, object_bytes(object)) : "-");
        if (listing->with_statistics)
            print_statistics(listing->rows[i].statistics);
        putchar('\n');
    }
    print_totals(listing);
}
