#include "comparison.h"

#include "inspect.h"
#include "json_output.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_SHOWN 5

static const struct {
    const char *words, *key;
} verdicts[VERDICTS] = {
    [SAME] = {"same", "same"},
    [CLOSE] = {"within tolerance", "within_tolerance"},
    [CHANGED] = {"changed", "changed"},
    [ONLY_IN_A] = {"only in A", "only_in_a"},
    [ONLY_IN_B] = {"only in B", "only_in_b"},
    [PACKING] = {"scales and packing", "packing"},
};

static const char *name_of(const struct pair *pair)
{
    return weight_shown(pair->a ? pair->a : pair->b)->name;
}

static int compare_names(const void *left, const void *right)
{
    return compare_naturally(name_of(left), name_of(right));
}

void comparison_sort(struct comparison *comparison)
{
    qsort(comparison->pairs, comparison->count, sizeof(struct pair), compare_names);
}

/* ---- For people ---------------------------------------------------------------------------- */

static void print_kind(const char *before, const struct weight *weight)
{
    char type[TYPE_TEXT_SIZE], shape[SHAPE_TEXT_SIZE];
    printf("%s%s %s", before, weight_type(type, weight), shape_text(shape, weight_values(weight)));
}

static void print_distance(const struct pair *pair, bool with_tolerance)
{
    const struct distance *distance = &pair->distance;
    fputs("  ", stdout);
    if (isfinite(distance->relative_error))
        printf("relative error %.6g, ", distance->relative_error);
    if (isfinite(distance->cosine))
        printf("cosine %.8g, ", distance->cosine);
    printf("%" PRIu64 " of %" PRIu64 " values differ", distance->unequal,
           object_elements(weight_values(pair->a)));
    if (distance->unequal_not_finite > 0)
        printf(" (%" PRIu64 " by NaN or Inf)", distance->unequal_not_finite);
    if (with_tolerance)
        printf(", %" PRIu64 " beyond the tolerance", distance->beyond);
    printf(", max error %.6g, mean error %.6g", distance->largest_error, distance->mean_error);
}

static void print_line(const struct pair *pair, bool with_tolerance)
{
    printf("%-9s  ", verdicts[pair->verdict].words);
    print_padded(name_of(pair), 0);
    print_kind("  ", pair->a ? pair->a : pair->b);
    if (pair->verdict == CHANGED && !pair->alike)
        print_kind(" -> ", pair->b);
    else if (pair->verdict == CHANGED && pair->other_attributes)
        fputs("  attributes differ", stdout);
    else if (pair->verdict == CHANGED && !pair->measured)
        fputs("  bytes differ", stdout);
    if (pair->measured)
        print_distance(pair, with_tolerance);
    putchar('\n');
}

/* A NaN or an infinity that appeared is the largest change of all. */
static double size_of_change(const struct pair *pair)
{
    const struct distance *distance = &pair->distance;
    return distance->unequal_not_finite > 0 ? INFINITY : distance->relative_error;
}

/* A fine-tune changes hundreds of tensors, and their lines do not show which matter. */
static void print_largest(const struct comparison *comparison)
{
    const struct pair *largest[LARGEST_SHOWN + 1];
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct pair *pair = &comparison->pairs[i];
        if (pair->verdict != CHANGED || !pair->measured || isnan(size_of_change(pair)))
            continue;
        size_t at = count < LARGEST_SHOWN ? count : LARGEST_SHOWN;
        for (; at > 0 && size_of_change(largest[at - 1]) < size_of_change(pair); at--)
            largest[at] = largest[at - 1];
        largest[at] = pair;
        count++;
    }
    if (count <= LARGEST_SHOWN)
        return;
    puts("the largest changes, by relative error:");
    for (size_t i = 0; i < LARGEST_SHOWN; i++) {
        printf("  %-9.3g  ", size_of_change(largest[i]));
        print_padded(name_of(largest[i]), 0);
        putchar('\n');
    }
}

void comparison_print_text(const struct comparison *comparison)
{
    const size_t *counts = comparison->counts;
    for (const struct pair *pair = comparison->pairs; pair < comparison->pairs + comparison->count;
         pair++)
        if (pair->verdict >= CHANGED && pair->verdict <= ONLY_IN_B)
            print_line(pair, comparison->with_tolerance);
    print_largest(comparison);
    if (comparison->skipped > 0)
        printf("not compared: %zu skipped\n", comparison->skipped);
    if (counts[PACKING] > 0)
        printf("not compared on their own: %zu tensors of %s\n", counts[PACKING],
               verdicts[PACKING].words);
    for (size_t i = SAME; i <= ONLY_IN_B; i++)
        if (i != CLOSE || comparison->with_tolerance)
            printf("%zu %s%s", counts[i], verdicts[i].words, i < ONLY_IN_B ? ", " : "\n");
}

/* ---- For programs -------------------------------------------------------------------------- */

static void print_side(const char *key, const struct weight *weight)
{
    char type[TYPE_TEXT_SIZE], shape[SHAPE_TEXT_SIZE];
    if (!weight)
        return;
    printf(", \"%s\": ", key);
    print_json_member("{", "type", weight_type(type, weight));
    printf(", \"shape\": %s}", shape_text(shape, weight_values(weight)));
}

static void print_number(const char *key, double value)
{
    printf(", \"%s\": ", key);
    if (isfinite(value))
        printf("%.17g", value);
    else
        fputs("null", stdout);
}

static void print_entry(const struct pair *pair)
{
    const struct distance *distance = &pair->distance;
    print_json_member("{", "name", name_of(pair));
    print_json_member(", ", "status", verdicts[pair->verdict].key);
    print_side("a", pair->a);
    print_side("b", pair->b);
    if (pair->other_attributes)
        fputs(", \"attributes_differ\": true", stdout);
    if (pair->measured) {
        printf(", \"elements\": %" PRIu64 ", \"differing\": %" PRIu64 ", \"nonfinite\": %" PRIu64
               ", \"beyond_tolerance\": %" PRIu64,
               object_elements(weight_values(pair->a)), distance->unequal,
               distance->unequal_not_finite, distance->beyond);
        print_number("max_error", distance->largest_error);
        print_number("mean_error", distance->mean_error);
        print_number("relative_error", distance->relative_error);
        print_number("cosine", distance->cosine);
    }
    putchar('}');
}

void comparison_print_json(const struct comparison *comparison)
{
    print_json_member("{\n  ", "a", comparison->a->entry);
    print_json_member(",\n  ", "b", comparison->b->entry);
    printf(",\n  \"same\": %s,\n  \"tensors\": [", comparison->agrees ? "true" : "false");
    for (size_t i = 0; i < comparison->count; i++) {
        fputs(i > 0 ? ",\n    " : "\n    ", stdout);
        print_entry(&comparison->pairs[i]);
    }
    printf("%s],\n  \"totals\": {", comparison->count > 0 ? "\n  " : "");
    for (size_t i = 0; i < VERDICTS; i++)
        printf("\"%s\": %zu, ", verdicts[i].key, comparison->counts[i]);
    printf("\"skipped\": %zu}\n}\n", comparison->skipped);
}
