/*
 * A shard index, such as model.safetensors.index.json, says which file beside it holds each tensor:
 *
 *     {"metadata": {"total_size": 4096},
 *      "weight_map": {"embed.weight": "model-00001-of-00002.safetensors", ...}}
 *
 * The model is all that those files hold. The map is read twice, to find the shards and then to
 * check it against them, and is never kept.
 */
#include "names.h"
#include "scanner.h"
#include "source.h"

#include <limits.h>

/* Each is an open file and two mappings. The largest models have a few hundred. */
#define MAX_SHARDS 16384

typedef int entry_visitor(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error);

static int visit_entries(ztfs_bytes index, entry_visitor *visit, void *context, ztfs_error *error)
{
    if (index.size > ZTFS_MAX_HEADER)
        return fail(error, EINVAL, "the index is larger than the limit of 1 GiB");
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

/* ---- The shards that it names -------------------------------------------------------------- */

/* Keeps the names distinct and in bytewise order. */
struct shards {
    struct listing listing;
    size_t capacity;
};

static int compare_name(ztfs_bytes a, const char *b)
{
    size_t length = strlen(b);
    int order = memcmp(a.data, b, min_u64(a.size, length));
    return order ? order : (a.size > length) - (a.size < length);
}

/* Where the name is, or would go. */
static size_t shard_position(const struct listing *listing, ztfs_bytes name)
{
    size_t low = 0;
    for (size_t high = listing->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_name(name, listing->names[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int note_shard(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error)
{
    struct shards *shards = context;
    struct listing *listing = &shards->listing;
    size_t at = shard_position(listing, shard);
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
    struct shards shards = {0};
    int result = visit_entries(index->bytes, note_shard, &shards, error);
    *out = shards.listing;
    if (result == 0 && out->count == 0)
        return fail(error, EINVAL, "the index has no weight_map, or one that names no shard");
    return result;
}

enum index_verdict index_judge(const char *path, const char *shard)
{
    struct file *index;
    ztfs_error ignored;
    if (file_open(&index, path, &ignored) < 0)
        return INDEX_UNRELATED;
    AUTO_LISTING struct listing shards = {0};
    int result = list_shards(&shards, index, &ignored);
    file_close(index);
    if (result < 0 || !listing_has(&shards, shard))
        return INDEX_UNRELATED;
    for (size_t i = 0; i < shards.count; i++) {
        AUTO_FREE char *sibling = path_beside(path, shards.names[i]);
        if (sibling && access(sibling, F_OK) < 0)
            return INDEX_INCOMPLETE;
    }
    return INDEX_COMPLETE;
}

/* ---- Parsing them -------------------------------------------------------------------------- */

/* All are opened first, so that a missing one is reported before any time is spent. */
static int parse_shards(ztfs_model *model, const struct file *index, const struct listing *shards,
                        ztfs_error *error)
{
    size_t first = model->file_count;
    for (size_t i = 0; i < shards->count; i++)
        if (!model_open_sibling(model, index, bytes_of(shards->names[i]), error))
            return -1;
    for (size_t i = first, end = model->file_count; i < end; i++) {
        struct file *file = model->files[i].file;
        const struct format *format = format_of(model, file, error);
        if (!format)
            return -1;
        if (!format->indexed || (i > first && !same_text(format->name, model->info.format)))
            return fail(error, EINVAL,
                        "%s: its format is %s, but shards are all safetensors or all pytorch",
                        file->path, format->name);
        if (format_parse(format, model, file, error) < 0)
            return -1;
    }
    return 0;
}

/* ---- Checking that they hold what it promises ---------------------------------------------- */

struct held {
    ztfs_model *model;
    struct listing names; /* borrowed from the model */
};

static int check_held(void *context, ztfs_bytes tensor, ztfs_bytes shard, ztfs_error *error)
{
    struct held *held = context;
    ztfs_bytes name = tensor;
    if (memchr(tensor.data, 0, tensor.size)) {
        const char *text = model_text(held->model, tensor);
        if (!text)
            return fail_memory(error);
        name = bytes_of(text);
    }
    size_t at = shard_position(&held->names, name);
    if (at < held->names.count && bytes_are(name, held->names.names[at]))
        return 0;
    return fail(error, EINVAL, "the index puts '%.*s' in %.*s, but no shard holds it",
                BYTES_ARG(tensor), BYTES_ARG(shard));
}

static int check_entries(ztfs_model *model, const struct file *index, ztfs_error *error)
{
    const ztfs_info *info = &model->info;
    size_t count = info->object_count + info->skipped_count;
    AUTO_FREE char **names = calloc(count + 1, sizeof *names);
    if (!names)
        return fail_memory(error);
    for (size_t i = 0; i < info->object_count; i++)
        names[i] = (char *)info->objects[i]->name;
    for (size_t i = 0; i < info->skipped_count; i++)
        names[info->object_count + i] = (char *)info->skipped[i].name;
    struct held held = {model, {names, count}};
    listing_sort(&held.names);
    return visit_entries(index->bytes, check_held, &held, error);
}

int index_parse(ztfs_model *model, struct file *index, ztfs_error *error)
{
    AUTO_LISTING struct listing shards = {0};
    if (list_shards(&shards, index, error) < 0 || parse_shards(model, index, &shards, error) < 0 ||
        check_entries(model, index, error) < 0)
        return fail_within(error, "%s", index->path);
    return 0;
}
