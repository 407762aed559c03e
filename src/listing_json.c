/* The listing for programs, a tensor to a line. */
#include "inspect.h"
#include "json_output.h"
#include "listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_part(const char *before, const ztfs_part *part)
{
    print_json_member(before, "dtype", ztfs_dtype_name(part->dtype));
    print_json_member(", ", "type", part->type);
    printf(", \"nbytes\": %" PRIu64, part->nbytes);
    print_json_member(", ", "encoding", ztfs_locate(part).encoding);
    print_json_member(", ", "digest", part->digest);
}

static void print_parts(const ztfs_object *object)
{
    printf(", \"nbytes\": %" PRIu64 ", \"parts\": {", object_bytes(object));
    for (size_t i = 0; i < object->part_count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_json_string(object->parts[i].role);
        print_part(": {", &object->parts[i]);
        putchar('}');
    }
    putchar('}');
}

static void print_statistics(const struct statistics *figures)
{
    fputs(", \"stats\": {", stdout);
    if (figures->finite > 0)
        printf("\"min\": %.17g, \"max\": %.17g, \"mean\": %.17g, \"std\": %.17g", figures->minimum,
               figures->maximum, figures->mean, figures->deviation);
    else
        fputs("\"min\": null, \"max\": null, \"mean\": null, \"std\": null", stdout);
    printf(", \"nan\": %" PRIu64 ", \"inf\": %" PRIu64 ", \"histogram\": [", figures->nans,
           figures->infinities);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        printf("%s%" PRIu64, i > 0 ? "," : "", figures->histogram[i]);
    fputs("]}", stdout);
}

static void print_row(const struct row *row)
{
    char shape[SHAPE_TEXT_SIZE];
    const ztfs_object *object = weight_shown(row->weight);
    print_json_member("{", "name", object->name);
    printf(", \"shape\": %s", shape_text(shape, object));
    print_json_member(", ", "layout", object->layout);
    if (sole_part(object))
        print_part(", ", sole_part(object));
    else
        print_parts(object);
    if (!row->weight->stored)
        fputs(", \"stored\": false", stdout);
    if (row->statistics && weight_values(row->weight) != row->weight->stored)
        fputs(", \"dequantized\": true", stdout);
    if (row->statistics)
        print_statistics(row->statistics);
    putchar('}');
}

void listing_print_json(const struct tensor_listing *listing)
{
    const ztfs_info *info = listing->info;
    print_json_member("{\n  ", "source", info->entry);
    print_json_member(",\n  ", "format", info->format);
    print_json_member(",\n  ", "overlay", info->overlay);
    fputs(",\n  \"tensors\": [", stdout);
    for (size_t i = 0; i < listing->count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stdout);
        print_row(&listing->rows[i]);
    }
    printf("%s],\n  \"skipped\": [", listing->count > 0 ? "\n  " : "");
    for (size_t i = 0; i < info->skipped_count; i++) {
        print_json_member(i > 0 ? ",\n    {" : "\n    {", "name", info->skipped[i].name);
        print_json_member(", ", "reason", info->skipped[i].reason);
        putchar('}');
    }
    printf("%s],\n  \"totals\": {\"tensors\": %zu, \"elements\": %" PRIu64 ", \"nbytes\": %" PRIu64
           ", \"wasted_bytes\": %" PRIu64 "}\n}\n",
           info->skipped_count > 0 ? "\n  " : "", listing->stored, listing->elements,
           listing->bytes, info->wasted_bytes);
}
