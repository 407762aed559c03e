/*
 * A shard index, such as model.safetensors.index.json, says which file beside it holds each tensor:
 *
 *     {"metadata": {"total_size": 4096},
 *      "weight_map": {"embed.weight": "model-00001-of-00002.safetensors", ...}}
 *
 * The model is all that those files hold. The map is read twice, to find the shards and then to
 * check it against them, and is never kept. It may name a tensor that is in no shard: some savers
 * list both of two tied weights, and then write only one.
 */
#include "encoding/scanner.h"
#include "io/names.h"
#include "model/tally.h"
#include "source.h"

#include <limits.h>

/* Each is an open file and two mappings. The largest models have a few hundred. */
#define MAX_SHARDS 16384

typedef int entry_visitor(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error);

static int visit_entries(const struct file *file, entry_visitor *visit, void *context,
                         ztfs_error *error)
{
    if (file->size > ZTFS_MAX_HEADER)
        return fail(error, EINVAL, "the index is larger than the limit of 1 GiB");
    ztfs_bytes index = file_peek(file, 0, file->size);
    size_t length = without_bom(index).size;
    struct scanner scanner = scanner_over(index, index.size - length, length);
    AUTO_BUFFER struct buffer key_text = {0};
    AUTO_BUFFER struct buffer value_text = {0};
    ztfs_bytes key;
    for (scanner_open_object(&scanner); scanner_member(&scanner, &key, &key_text);) {
        if (!bytes_are(key, "weight_map")) {
            scanner_skip(&scanner, &value_text);
            continue;
        }
        for (scanner_open_object(&scanner); scanner_member(&scanner, &key, &key_text);) {
            ztfs_bytes shard = scanner_string(&scanner, &value_text);
            if (scanner_check(&scanner, error) < 0 || visit(context, key, shard, error) < 0)
                return -1;
        }
    }
    scanner_end(&scanner);
    return scanner_check(&scanner, error);
}

/* Where a name first is, or would go, among sorted elements that each start with a name. */
static size_t find_place(const void *elements, size_t count, size_t size, ztfs_bytes name)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const char *const *other = (const void *)((const uint8_t *)elements + middle * size);
        if (strncmp((const char *)name.data, *other, name.size) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- The shards that it names -------------------------------------------------------------- */

/* Keeps the names distinct and in bytewise order. */
struct indexed_shards {
    struct listing listing;
    size_t capacity;
};

static int note_shard(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error)
{
    struct indexed_shards *shards = context;
    struct listing *listing = &shards->listing;
    size_t at = find_place(listing->names, listing->count, sizeof(char *), shard);
    if (at < listing->count && bytes_are(shard, listing->names[at]))
        return 0;
    if (shard.size == 0 || shard.size >= PATH_MAX || memchr(shard.data, 0, shard.size))
        return fail(error, EINVAL, "the shard of '%.*s' is not a file name", BYTES_ARG(tensor));
    if (listing->count == MAX_SHARDS)
        return fail(error, EINVAL, "names more than the limit of %d shards", MAX_SHARDS);
    if (!array_grow(&listing->names, &shards->capacity, listing->count, sizeof(char *)))
        return fail_memory(error);
    char *name = strndup((const char *)shard.data, shard.size);
    if (!name)
        return fail_memory(error);
    memmove(&listing->names[at + 1], &listing->names[at], (listing->count++ - at) * sizeof(char *));
    listing->names[at] = name;
    return 0;
}

/* `out` is to be freed on failure too. */
static int list_shards(struct listing *out, const struct file *index, ztfs_error *error)
{
    struct indexed_shards shards = {0};
    int result = visit_entries(index, note_shard, &shards, error);
    *out = shards.listing;
    if (result == 0 && out->count == 0)
        return fail(error, EINVAL, "the index has no weight_map, or one that names no shard");
    return result;
}

void index_shards(struct listing *out, ztfs_store *store, const char *path)
{
    struct file *index;
    ztfs_error ignored;
    if (file_open(&index, store, path, &ignored) < 0)
        return;
    list_shards(out, index, &ignored);
    file_close(index);
}

static bool is_absent(ztfs_store *store, const char *index, const char *name)
{
    AUTO_FREE char *path = path_beside(index, name);
    return path && ztfs_stat(store, path, &(struct stat){0}) && errno == ENOENT;
}

bool index_is_stale(ztfs_store *store, const char *path)
{
    const char *name = path_name(path);
    char stem[NAME_MAX + 1];
    name_stem(stem, name);
    AUTO_FREE char *single =
        text_format("%s%s", stem, strcasestr(name, ".safetensors.") ? ".safetensors" : ".bin");
    if (!single || is_absent(store, path, single))
        return false;
    AUTO_LISTING struct listing shards = {0};
    index_shards(&shards, store, path);
    for (size_t i = 0; i < shards.count; i++)
        if (is_absent(store, path, shards.names[i]))
            return true;
    return false;
}

static void expect_shards(const struct file *index, const struct listing *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        file_expect_sibling(index, shards->names[i]);
}

static enum index_verdict judge(ztfs_model *scratch, const struct file *index, const char *shard)
{
    AUTO_LISTING struct listing shards = {0};
    ztfs_error ignored;
    if (list_shards(&shards, index, &ignored) < 0 || !listing_has(&shards, shard))
        return INDEX_UNRELATED;
    expect_shards(index, &shards);
    for (size_t i = 0; i < shards.count; i++) {
        const struct file *file =
            model_open_sibling(scratch, index, bytes_of(shards.names[i]), &ignored);
        if (!file || (!format_by_content(file) && file_check(file, &ignored) == 0))
            return INDEX_INCOMPLETE;
    }
    return INDEX_COMPLETE;
}

enum index_verdict index_judge(ztfs_store *store, const char *path, const char *shard)
{
    ztfs_error ignored;
    ztfs_model *scratch = model_new(NULL, NULL, &ignored);
    enum index_verdict verdict = INDEX_UNRELATED;
    struct file *index;
    if (scratch && file_open(&index, store, path, &ignored) == 0 &&
        model_add_file(scratch, index, &ignored) == 0)
        verdict = judge(scratch, index, shard);
    ztfs_close(scratch);
    return verdict;
}

/* ---- Parsing them -------------------------------------------------------------------------- */

/* An entry that a shard gave, shown or skipped. */
struct holding {
    const char *name;
    const char *shard; /* as the index spells it */
    size_t position;   /* among the model's objects, or SIZE_MAX if it was skipped */
    bool settled;
};

struct holdings {
    ztfs_model *model;
    struct holding *list;
    size_t count, capacity;
    size_t objects, skipped; /* how many of the model's are in the list */
    struct tally absent;     /* what the index names, and no shard holds */
    bool any_found;
};

static int add_holdings(struct holdings *held, const char *shard, ztfs_error *error)
{
    const ztfs_info *info = &held->model->info;
    while (held->objects < info->object_count || held->skipped < info->skipped_count) {
        if (!array_grow(&held->list, &held->capacity, held->count, sizeof *held->list))
            return fail_memory(error);
        size_t position = held->objects < info->object_count ? held->objects++ : SIZE_MAX;
        const char *name = position == SIZE_MAX ? info->skipped[held->skipped++].name
                                                : info->objects[position]->name;
        held->list[held->count++] = (struct holding){name, shard, position, false};
    }
    return 0;
}

/* One file may be named in several ways, and must count once. */
static bool came_earlier(const ztfs_model *model, const struct file *file)
{
    for (size_t i = 0; i < model->file_count && model->files[i].file != file; i++)
        if (file_same(model->files[i].file, file))
            return true;
    return false;
}

static int parse_shard(ztfs_model *model, struct file *file, ztfs_error *error)
{
    const struct format *format = format_of(model, file, error);
    if (!format)
        return -1;
    if (!format->indexed || (model->info.format && !same_text(format->name, model->info.format)))
        return fail(error, EINVAL,
                    "%s: its format is %s, but shards are all safetensors or all pytorch",
                    file->path, format->name);
    return format_parse(format, model, file, error);
}

static int parse_shards(struct holdings *held, const struct file *index,
                        const struct listing *shards, ztfs_error *error)
{
    expect_shards(index, shards);
    for (size_t i = 0; i < shards->count; i++) {
        struct file *file =
            model_open_sibling(held->model, index, bytes_of(shards->names[i]), error);
        if (!file ||
            (!came_earlier(held->model, file) && parse_shard(held->model, file, error) < 0) ||
            add_holdings(held, shards->names[i], error) < 0)
            return -1;
    }
    return 0;
}

/* ---- Checking that they hold what it promises ---------------------------------------------- */

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* Of objects with one name, the first keeps it. That must be the one that the index means. */
static void settle(struct holdings *held, struct holding *first, ztfs_bytes shard)
{
    const ztfs_object **objects = (const ztfs_object **)held->model->info.objects;
    first->settled = true;
    for (const struct holding *twin = first;
         twin < held->list + held->count && twin->position != SIZE_MAX &&
         strcmp(twin->name, first->name) == 0;
         twin++) {
        if (bytes_are(shard, twin->shard)) {
            const ztfs_object *meant = objects[twin->position];
            objects[twin->position] = objects[first->position];
            objects[first->position] = meant;
            return;
        }
    }
}

static int check_held(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error)
{
    struct holdings *held = context;
    ztfs_bytes name = tensor;
    if (memchr(tensor.data, 0, tensor.size)) {
        const char *text = model_text(held->model, tensor);
        if (!text)
            return fail_memory(error);
        name = bytes_of(text);
    }
    size_t at = find_place(held->list, held->count, sizeof *held->list, name);
    if (at == held->count || !bytes_are(name, held->list[at].name)) {
        if (held->model->options.strict)
            return fail(
                error, EINVAL,
                "the index puts '%.*s' in %.*s, but no shard holds it, which -o strict refuses",
                BYTES_ARG(tensor), BYTES_ARG(shard));
        tally_add_bytes(&held->absent, held->model, tensor);
        return 0;
    }
    held->any_found = true;
    if (!held->list[at].settled)
        settle(held, &held->list[at], shard);
    return 0;
}

static int check_entries(struct holdings *held, const struct file *index, ztfs_error *error)
{
    if (held->count)
        qsort(held->list, held->count, sizeof *held->list, compare_holdings);
    if (visit_entries(index, check_held, held, error) < 0)
        return -1;
    if (!held->any_found)
        return fail(error, EINVAL,
                    "no shard holds any tensor that the index names, such as '%.200s'",
                    held->absent.first);
    return tally_note(&held->absent, held->model, error,
                      "%s names tensors that no shard holds, as may happen with tied weights",
                      path_name(index->path));
}

int index_parse(ztfs_model *model, struct file *index, ztfs_error *error)
{
    AUTO_LISTING struct listing shards = {0};
    struct holdings held = {.model = model};
    bool parsed = list_shards(&shards, index, error) == 0 &&
                  parse_shards(&held, index, &shards, error) == 0 &&
                  check_entries(&held, index, error) == 0;
    free(held.list);
    return parsed ? 0 : fail_within(error, "%s", index->path);
}
