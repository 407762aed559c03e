/* ztfs diff: which tensors of two models differ, and by how much. */
#include "inspect.h"
#include "options.h"
#include "progress.h"
#include "statistics.h"
#include "util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_PREFIX_A = 256, FLAG_PREFIX_B };
enum verdict { SAME, CHANGED, ONLY_IN_A, ONLY_IN_B, VERDICTS };

static const char *const verdict_names[VERDICTS] = {"same", "changed", "only in A", "only in B"};
static const char *prefixes[2];

/* One name, and what each side has under it. */
struct pair {
    const ztfs_object *a, *b;
    enum verdict verdict;
    bool measured;
    struct distance distance;
};

static int take_flag(int flag, const char *value)
{
    prefixes[flag == FLAG_PREFIX_B] = value;
    return 0;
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
                         const struct meter *meter, ztfs_error *error)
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

static void evict(const ztfs_object *object)
{
    for (size_t i = 0; i < object->part_count; i++)
        ztfs_advise(&object->parts[i], 0, object->parts[i].nbytes, ZTFS_EVICT_MAP);
}

static int compare_pair(struct pair *pair, const struct meter *meter, ztfs_error *error)
{
    const ztfs_object *a = pair->a, *b = pair->b;
    bool equal = same_shape(a, b) && same_parts(a, b) && same_attributes(a, b);
    for (size_t i = 0; i < a->part_count && equal; i++)
        if (compare_bytes(&equal, &a->parts[i], &b->parts[i], meter, error))
            return -1;
    pair->verdict = equal ? SAME : CHANGED;
    pair->measured = !equal && same_shape(a, b) && ztfs_has_values(a) && ztfs_has_values(b);
    if (pair->measured && measure_distance(&pair->distance, a, b, meter, error))
        return -1;
    evict(a);
    evict(b);
    return 0;
}

/* Merges the two sorted lists of names. */
static size_t make_pairs(struct pair *pairs, const ztfs_info *a, const ztfs_info *b)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->object_count || j < b->object_count; count++) {
        int order = i == a->object_count   ? 1
                    : j == b->object_count ? -1
                                           : strcmp(a->objects[i]->name, b->objects[j]->name);
        pairs[count].a = order <= 0 ? a->objects[i++] : NULL;
        pairs[count].b = order >= 0 ? b->objects[j++] : NULL;
        pairs[count].verdict = order < 0 ? ONLY_IN_A : order > 0 ? ONLY_IN_B : SAME;
    }
    return count;
}

static int compare_pairs(struct pair *pairs, size_t count, ztfs_error *error)
{
    struct meter meter = {.progress = progress_begin("comparing")};
    for (size_t i = 0; i < count; i++)
        if (pairs[i].a && pairs[i].b)
            meter.total = saturating_add(meter.total, object_bytes(pairs[i].a));
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        if (pairs[i].a && pairs[i].b) {
            result = compare_pair(&pairs[i], &meter, error);
            if (result != 0)
                ztfs_error_prefix(error, "'%.200s'", pairs[i].a->name);
            meter.done = saturating_add(meter.done, object_bytes(pairs[i].a));
        }
    }
    progress_end();
    return result;
}

static void print_distance(const struct distance *distance, uint64_t elements)
{
    printf("  %" PRIu64 " of %" PRIu64 " values differ", distance->unequal, elements);
    if (distance->unequal_not_finite > 0)
        printf(" (%" PRIu64 " by NaN or Inf)", distance->unequal_not_finite);
    printf(", max error %.6g, mean error %.6g", distance->largest_error, distance->mean_error);
}

static void print_change(const struct pair *pair)
{
    char type[TYPE_TEXT_SIZE], shape[SHAPE_TEXT_SIZE];
    bool alike = same_shape(pair->a, pair->b) && same_parts(pair->a, pair->b);
    if (!alike)
        printf(" -> %s %s", type_text(type, pair->b), shape_text(shape, pair->b));
    else if (!same_attributes(pair->a, pair->b))
        fputs("  attributes differ", stdout);
    else if (!pair->measured)
        fputs("  bytes differ", stdout);
    if (pair->measured)
        print_distance(&pair->distance, object_elements(pair->a));
}

static void print_pair(const struct pair *pair)
{
    char type[TYPE_TEXT_SIZE], shape[SHAPE_TEXT_SIZE];
    const ztfs_object *object = pair->verdict == ONLY_IN_B ? pair->b : pair->a;
    printf("%-9s  ", verdict_names[pair->verdict]);
    print_padded(object->name, 0);
    printf("  %s %s", type_text(type, object), shape_text(shape, object));
    if (pair->verdict == CHANGED)
        print_change(pair);
    putchar('\n');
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

/* Entries that cannot be read are known to agree only if both sides read equal files alike. */
static bool skipped_agree(const ztfs_info *a, const ztfs_info *b)
{
    bool agree = a->skipped_count == b->skipped_count && a->file_count == b->file_count &&
                 same_text(prefixes[0], prefixes[1]);
    for (size_t i = 0; agree && i < a->file_count; i++)
        agree = files_equal(a->files[i], b->files[i]);
    return agree;
}

static int report(const struct pair *pairs, size_t count, const ztfs_info *a, const ztfs_info *b)
{
    size_t counts[VERDICTS] = {0};
    for (size_t i = 0; i < count; i++) {
        counts[pairs[i].verdict]++;
        if (pairs[i].verdict != SAME)
            print_pair(&pairs[i]);
    }
    size_t skipped = a->skipped_count + b->skipped_count;
    bool same = counts[SAME] == count && (skipped == 0 || skipped_agree(a, b));
    if (skipped > 0 && !same)
        printf("not compared: %zu skipped\n", skipped);
    for (size_t i = 0; i < VERDICTS; i++)
        printf("%zu %s%s", counts[i], verdict_names[i], i + 1 < VERDICTS ? ", " : "\n");
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int compare_models(const ztfs_info *a, const ztfs_info *b)
{
    struct pair *pairs = calloc(a->object_count + b->object_count + 1, sizeof *pairs);
    if (!pairs) {
        cli_warn("out of memory");
        return EXIT_FAILURE;
    }
    ztfs_error error;
    size_t count = make_pairs(pairs, a, b);
    int status =
        compare_pairs(pairs, count, &error) ? cli_fail(&error) : report(pairs, count, a, b);
    free(pairs);
    return status;
}

static ztfs_model *open_side(const char *path, const struct fs_options *shared, const char *prefix)
{
    struct fs_options options = *shared;
    if (prefix && options_add_step(&options, "prefix", prefix))
        return NULL;
    return cli_open(path, &options);
}

static int run(struct fs_options *options, char **operands, int count)
{
    (void)count;
    ztfs_model *a = open_side(operands[0], options, prefixes[0]);
    ztfs_model *b = a ? open_side(operands[1], options, prefixes[1]) : NULL;
    int status = b ? compare_models(ztfs_model_info(a), ztfs_model_info(b)) : EXIT_FAILURE;
    ztfs_close(a);
    ztfs_close(b);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[--prefix-a PREFIX] [--prefix-b PREFIX] A B",
    .summary = "compare the tensors of two models",
    .help = "  --prefix-a PREFIX    keep A's names that start so, stripped of it\n"
            "  --prefix-b PREFIX    the same for B\n",
    .flags = (const struct option[]){{"prefix-a", required_argument, NULL, FLAG_PREFIX_A},
                                     {"prefix-b", required_argument, NULL, FLAG_PREFIX_B},
                                     {0}},
    .min_operands = 2,
    .max_operands = 2,
    .take_flag = take_flag,
    .run = run,
};
