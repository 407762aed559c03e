/*
 * The listing for programs, a tensor to a line. It is printed as it goes, because a tree of a
 * million tensors would be large and jansson has no unsigned 64-bit integers.
 */
#include "inspect.h"
#include "listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* All ASCII, and so safe anywhere. A byte of a path that is not UTF-8 becomes U+FFFD. */
static void print_string(const char *text)
{
    putchar('"');
    while (*text) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, -1, &point);
        if (length <= 0)
            fputs("\\ufffd", stdout);
        else if (point == '"' || point == '\\')
            printf("\\%c", point);
        else if (point >= ' ' && point <= '~')
            putchar(point);
        else if (point <= 0xffff)
            printf("\\u%04x", point);
        else
            printf("\\u%04x\\u%04x", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
        text += length > 0 ? length : 1;
    }
    putchar('"');
}

/* Prints nothing for NULL. */
static void print_member(const char *before, const char *key, const char *text)
{
    if (!text)
        return;
    printf("%s\"%s\": ", before, key);
    print_string(text);
}

static void print_part(const char *before, const ztfs_part *part)
{
    print_member(before, "dtype", ztfs_dtype_name(part->dtype));
    print_member(", ", "type", part->type);
    printf(", \"nbytes\": %" PRIu64, part->nbytes);
    print_member(", ", "encoding", ztfs_locate(part).encoding);
    print_member(", ", "digest", part->digest);
}

static void print_parts(const ztfs_object *object)
{
    printf(", \"nbytes\": %" PRIu64 ", \"parts\": {", object_bytes(object));
    for (size_t i = 0; i < object->part_count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_string(object->parts[i].role);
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
    print_member("{", "name", row->object->name);
    printf(", \"shape\": %s", shape_text(shape, row->object));
    print_member(", ", "layout", row->object->layout);
    if (sole_part(row->object))
        print_part(", ", sole_part(row->object));
    else
        print_parts(row->object);
    if (row->statistics)
        print_statistics(row->statistics);
    putchar('}');
}

void listing_print_json(const struct listing *listing)
{
    const ztfs_info *info = listing->info;
    print_member("{\n  ", "source", info->entry);
    print_member(",\n  ", "format", info->format);
    print_member(",\n  ", "overlay", info->overlay);
    fputs(",\n  \"tensors\": [", stdout);
    for (size_t i = 0; i < listing->count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stdout);
        print_row(&listing->rows[i]);
    }
    printf("%s],\n  \"skipped\": [", listing->count > 0 ? "\n  " : "");
    for (size_t i = 0; i < info->skipped_count; i++) {
        print_member(i > 0 ? ",\n    {" : "\n    {", "name", info->skipped[i].name);
        print_member(", ", "reason", info->skipped[i].reason);
        putchar('}');
    }
    printf("%s],\n  \"totals\": {\"tensors\": %zu, \"elements\": %" PRIu64 ", \"nbytes\": %" PRIu64
           ", \"wasted_bytes\": %" PRIu64 "}\n}\n",
           info->skipped_count > 0 ? "\n  " : "", listing->count, listing->elements, listing->bytes,
           info->wasted_bytes);
}
