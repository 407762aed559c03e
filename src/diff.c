/* ztfs diff: which tensors of two models differ, and by how much. */
#include "comparison.h"
#include "progress.h"
#include "util.h"

#include <math.h>
#include <stdio.h>

enum { FLAG_PREFIX_A = 256, FLAG_PREFIX_B, FLAG_JSON, FLAG_ATOL, FLAG_RTOL };

/* What the command line says of one model alone. */
static struct side {
    const char *prefix;
    struct cli_side given;
    struct weights weights;
} sides[2];

static bool as_json, with_tolerance;
static struct tolerance tolerance;

static int take_tolerance(double *out, const char *flag, const char *value)
{
    char *end;
    *out = strtod(value, &end);
    with_tolerance = true;
    if (end == value || *end || !isfinite(*out) || *out < 0)
        return cli_usage("%s takes a number that is not negative, such as 1e-3, not '%s'", flag,
                         value);
    return 0;
}

static int take_flag(int flag, const char *value)
{
    switch (flag) {
    case 'a':
    case 'b':
        return cli_side_add(&sides[flag == 'b'].given, value);
    case FLAG_ATOL:
        return take_tolerance(&tolerance.absolute, "--atol", value);
    case FLAG_RTOL:
        return take_tolerance(&tolerance.relative, "--rtol", value);
    case FLAG_JSON:
        as_json = true;
        return 0;
    default:
        sides[flag == FLAG_PREFIX_B].prefix = value;
        return 0;
    }
}

static bool same_shape(const ztfs_object *a, const ztfs_object *b)
{
    return a->rank == b->rank &&
           (a->rank == 0 || memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0);
}

static bool same_attributes(const ztfs_object *a, const ztfs_object *b)
{
    size_t size = a->attributes.size;
    return size == b->attributes.size &&
           (size == 0 || memcmp(a->attributes.data, b->attributes.data, size) == 0);
}

static bool same_parts(const ztfs_object *a, const ztfs_object *b)
{
    if (strcmp(a->layout, b->layout) != 0 || a->part_count != b->part_count)
        return false;
    for (size_t i = 0; i < a->part_count; i++) {
        const ztfs_part *x = &a->parts[i], *y = &b->parts[i];
        if (strcmp(x->role, y->role) != 0 || x->dtype != y->dtype || x->nbytes != y->nbytes ||
            strcmp(x->type ? x->type : "", y->type ? y->type : "") != 0)
            return false;
    }
    return true;
}

/* Reads both even if their digests agree, since a digest says nothing of damage. */
static int compare_bytes(bool *equal, const ztfs_part *a, const ztfs_part *b,
                         const struct statistics_meter *meter, ztfs_error *error)
{
    static uint8_t pieces[2][PIECE_SIZE];
    for (uint64_t done = 0; done < a->nbytes && *equal; done += PIECE_SIZE) {
        size_t length = a->nbytes - done < PIECE_SIZE ? a->nbytes - done : PIECE_SIZE;
        if (ztfs_read(a, pieces[0], done, length, error) ||
            ztfs_read(b, pieces[1], done, length, error))
            return -1;
        *equal = memcmp(pieces[0], pieces[1], length) == 0;
        meter_show(meter, done, 1);
    }
    return 0;
}

static int compare_pair(struct pair *pair, const struct statistics_meter *meter, ztfs_error *error)
{
    const ztfs_object *a = weight_values(pair->a), *b = weight_values(pair->b);
    const ztfs_object *shown_a = weight_shown(pair->a), *shown_b = weight_shown(pair->b);
    pair->alike = same_shape(a, b) && same_parts(a, b) && same_parts(shown_a, shown_b) &&
                  !pair->a->stored == !pair->b->stored;
    pair->other_attributes = pair->alike && !same_attributes(shown_a, shown_b);
    bool equal = pair->alike && !pair->other_attributes;
    for (size_t i = 0; i < a->part_count && equal; i++)
        if (compare_bytes(&equal, &a->parts[i], &b->parts[i], meter, error))
            return -1;
    pair->measured = !equal && same_shape(a, b) && ztfs_has_values(a) && ztfs_has_values(b);
    if (pair->measured && measure_distance(&pair->distance, a, b, tolerance, meter, error))
        return -1;
    bool close =
        with_tolerance && pair->measured && pair->distance.beyond == 0 && !pair->other_attributes;
    pair->verdict = equal ? SAME : close ? CLOSE : CHANGED;
    weight_evict(pair->a);
    weight_evict(pair->b);
    return 0;
}

/*
 * What can be told without reading; SAME stands for a pair that is yet to be compared. Scales and
 * packing show in the weights that they make. But some, such as the scales of activations, make
 * none, so an exact comparison also takes those that both sides have.
 */
static enum verdict first_verdict(const struct weight *a, const struct weight *b)
{
    bool packing = !(a && a->real) && !(b && b->real);
    if (packing && (!a || !b || with_tolerance))
        return PACKING;
    return !a ? ONLY_IN_B : !b ? ONLY_IN_A : SAME;
}

/* Merges the two sorted lists of names. */
static size_t make_pairs(struct pair *pairs, const struct weights *a, const struct weights *b)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count; count++) {
        int order = i == a->count ? 1
                    : j == b->count
                        ? -1
                        : strcmp(weight_shown(&a->list[i])->name, weight_shown(&b->list[j])->name);
        pairs[count].a = order <= 0 ? &a->list[i++] : NULL;
        pairs[count].b = order >= 0 ? &b->list[j++] : NULL;
        pairs[count].verdict = first_verdict(pairs[count].a, pairs[count].b);
    }
    return count;
}

static int compare_pairs(struct pair *pairs, size_t count, ztfs_error *error)
{
    struct statistics_meter meter = {.progress = progress_begin("comparing")};
    for (size_t i = 0; i < count; i++)
        if (pairs[i].verdict == SAME)
            meter.total = saturating_add(meter.total, object_bytes(weight_values(pairs[i].a)));
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        if (pairs[i].verdict != SAME)
            continue;
        const ztfs_object *object = weight_values(pairs[i].a);
        result = compare_pair(&pairs[i], &meter, error);
        if (result != 0)
            ztfs_error_prefix(error, "'%.200s'", object->name);
        meter.done = saturating_add(meter.done, object_bytes(object));
    }
    progress_end();
    return result;
}

/* A file that cannot be read is equal to none. */
static bool files_equal(const char *a, const char *b)
{
    static uint8_t pieces[2][PIECE_SIZE];
    FILE *first = fopen(a, "rbe"), *second = fopen(b, "rbe");
    bool equal = first && second;
    for (size_t length = PIECE_SIZE; equal && length == PIECE_SIZE;) {
        length = fread(pieces[0], 1, PIECE_SIZE, first);
        equal = fread(pieces[1], 1, PIECE_SIZE, second) == length && !ferror(first) &&
                !ferror(second) && memcmp(pieces[0], pieces[1], length) == 0;
    }
    if (first)
        fclose(first);
    if (second)
        fclose(second);
    return equal;
}

static bool same_steps(const struct open_options *a, const struct open_options *b)
{
    bool same = a->step_count == b->step_count;
    for (size_t i = 0; same && i < a->step_count; i++)
        same = same_text(a->steps[i].name, b->steps[i].name) &&
               same_text(a->steps[i].value, b->steps[i].value);
    return same;
}

/* Entries that cannot be read are known to agree only if both sides read equal files alike. */
static bool skipped_agree(const ztfs_info *a, const ztfs_info *b)
{
    bool agree = a->skipped_count == b->skipped_count && a->file_count == b->file_count &&
                 same_steps(&sides[0].given.options.model, &sides[1].given.options.model);
    for (size_t i = 0; agree && i < a->file_count; i++)
        agree = files_equal(a->files[i], b->files[i]);
    return agree;
}

static int compare_models(const struct weights *a, const struct weights *b)
{
    AUTO_FREE struct pair *pairs = calloc(a->count + b->count + 1, sizeof *pairs);
    if (!pairs) {
        cli_warn("out of memory");
        return EXIT_FAILURE;
    }
    struct comparison found = {.a = ztfs_model_info(a->model),
                               .b = ztfs_model_info(b->model),
                               .with_tolerance = with_tolerance,
                               .pairs = pairs,
                               .count = make_pairs(pairs, a, b)};
    ztfs_error error;
    if (compare_pairs(pairs, found.count, &error))
        return cli_fail(&error);
    size_t *counts = found.counts, skipped = found.a->skipped_count + found.b->skipped_count;
    for (size_t i = 0; i < found.count; i++)
        counts[pairs[i].verdict]++;
    found.agrees = counts[CHANGED] + counts[ONLY_IN_A] + counts[ONLY_IN_B] == 0 &&
                   (skipped == 0 || skipped_agree(found.a, found.b));
    found.skipped = found.agrees ? 0 : skipped;
    comparison_sort(&found);
    if (as_json)
        comparison_print_json(&found);
    else
        comparison_print_text(&found);
    return found.agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int settle_options(struct side *side, const struct fs_options *shared)
{
    if (cli_side_settle(&side->given, shared))
        return -1;
    return side->prefix && *side->prefix
               ? cli_add_step(&side->given.options, "prefix", side->prefix)
               : 0;
}

static int open_and_compare(const struct fs_options *options, char **paths)
{
    if (settle_options(&sides[0], options) || settle_options(&sides[1], options))
        return EXIT_USAGE;
    for (size_t i = 0; i < 2; i++)
        if (!weights_open(&sides[i].weights, paths[i], &sides[i].given.options, true))
            return EXIT_FAILURE;
    return compare_models(&sides[0].weights, &sides[1].weights);
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    int status = open_and_compare(options, operands);
    for (struct side *side = sides; side < sides + 2; side++) {
        weights_close(&side->weights);
        options_release(&side->given.options.model);
    }
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[--json] [--atol N] [--rtol N] [-a OPT,...] [-b OPT,...] A B",
    .summary = "compare the tensors of two models",
    .help = "  --json               print JSON instead of text\n"
            "  --atol N, --rtol N   accept values that differ by at most atol + rtol * |A's|\n"
            "  -a OPT,...           options for A alone, such as steps; they follow those of -o\n"
            "  -b OPT,...           the same for B\n"
            "  --prefix-a PREFIX    keep A's names that start so, stripped of it\n"
            "  --prefix-b PREFIX    the same for B\n",
    .letters = "a:b:",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON},
                                     {"atol", required_argument, NULL, FLAG_ATOL},
                                     {"rtol", required_argument, NULL, FLAG_RTOL},
                                     {"prefix-a", required_argument, NULL, FLAG_PREFIX_A},
                                     {"prefix-b", required_argument, NULL, FLAG_PREFIX_B},
                                     {0}},
    .min_operands = 2,
    .max_operands = 2,
    .take_flag = take_flag,
    .run = run,
};
