/* ztfs ls: which tensors there are, and what their values are like. */
#include "inspect.h"
#include "listing.h"
#include "progress.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_JSON = 256, FLAG_STATS };

static bool as_json, with_statistics;

static int take_flag(int flag, const char *value)
{
    (void)value;
    as_json |= flag == FLAG_JSON;
    with_statistics |= flag == FLAG_STATS;
    return 0;
}

/* A name matches itself, even if it has brackets. */
static void select_rows(struct listing *listing, const char *glob)
{
    for (size_t i = 0; i < listing->info->object_count; i++) {
        const ztfs_object *object = listing->info->objects[i];
        if (glob && strcmp(glob, object->name) != 0 && fnmatch(glob, object->name, 0) != 0)
            continue;
        listing->rows[listing->count++].object = object;
        listing->elements = saturating_add(listing->elements, object_elements(object));
        listing->bytes = saturating_add(listing->bytes, object_bytes(object));
    }
}

static int measure_rows(struct listing *listing, struct statistics *room, ztfs_error *error)
{
    struct meter meter = {.progress = progress_begin("measuring"), .total = listing->bytes};
    int result = 0;
    for (size_t i = 0; i < listing->count && result == 0; i++) {
        const ztfs_object *object = listing->rows[i].object;
        if (ztfs_has_values(object)) {
            listing->rows[i].statistics = &room[i];
            result = measure_statistics(&room[i], object, &meter, error);
            if (result != 0)
                ztfs_error_prefix(error, "'%.200s'", object->name);
            ztfs_advise(object->parts, 0, object->parts->nbytes, ZTFS_EVICT_MAP);
        }
        meter.done = saturating_add(meter.done, object_bytes(object));
    }
    progress_end();
    return result;
}

static int list(struct listing *listing, struct statistics *room, const char *source,
                const char *glob)
{
    select_rows(listing, glob);
    if (glob && listing->count == 0) {
        cli_warn("%s: no tensor matches '%s'", source, glob);
        return EXIT_FAILURE;
    }
    ztfs_error error;
    if (with_statistics && measure_rows(listing, room, &error))
        return cli_fail(&error);
    if (as_json)
        listing_print_json(listing);
    else
        listing_print_table(listing);
    return EXIT_SUCCESS;
}

static int run(struct fs_options *options, char **operands, int count)
{
    ztfs_model *model = cli_open(operands[0], options);
    if (!model)
        return EXIT_FAILURE;
    struct listing listing = {.info = ztfs_model_info(model), .with_statistics = with_statistics};
    size_t most = listing.info->object_count + 1;
    listing.rows = calloc(most, sizeof *listing.rows);
    struct statistics *room = calloc(with_statistics ? most : 1, sizeof *room);

    int status = EXIT_FAILURE;
    if (listing.rows && room)
        status = list(&listing, room, operands[0], count > 1 ? operands[1] : NULL);
    else
        cli_warn("out of memory");
    free(room);
    free(listing.rows);
    ztfs_close(model);
    return status;
}

const struct command ls_command = {
    .name = "ls",
    .usage = "[--json] [--stats] SOURCE [GLOB]",
    .summary = "list the tensors, with totals",
    .help = "  --json     print JSON instead of a table\n"
            "  --stats    add range, mean, deviation, NaN and Inf counts and a histogram\n",
    .flags = (const struct option[]){{"json", no_argument, NULL, FLAG_JSON},
                                     {"stats", no_argument, NULL, FLAG_STATS},
                                     {0}},
    .min_operands = 1,
    .max_operands = 2,
    .take_flag = take_flag,
    .run = run,
};
