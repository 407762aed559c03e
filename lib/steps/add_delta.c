#include "add_delta.h"

#include "delta/delta.h"
#include "encoding/cbor.h"
#include "follow.h"
#include "source/delta_file.h"

#define SAMPLES 3 /* tensors of which a frame is decoded at once, to tell another base early */

struct applying {
    ztfs_model *model;
    const ztfs_model *delta; /* as it is stored */
    const char *origin;
    ztfs_bytes record;
};

static int fail_malformed(const struct applying *all, const char *what, ztfs_error *error)
{
    return fail(error, EINVAL, "%s: the delta's record of '%.200s' is malformed", all->origin,
                what);
}

static int fail_base(const struct applying *all, const char *name, const char *how,
                     ztfs_error *error)
{
    return fail(error, EINVAL, "%s was made for another base: '%.200s' %s", all->origin, name, how);
}

static bool take_u64(ztfs_bytes *bytes, uint64_t *out)
{
    if (bytes->size < sizeof *out)
        return false;
    memcpy(out, bytes->data, sizeof *out);
    *bytes = (ztfs_bytes){bytes->data + sizeof *out, bytes->size - sizeof *out};
    return true;
}

/* A map's entry whose value is a number and then checksums. The name lasts as long as the model. */
static int read_entry(const struct applying *all, ztfs_bytes key, ztfs_bytes value,
                      const char **name, uint64_t *number, ztfs_bytes *sums, ztfs_error *error)
{
    ztfs_bytes text = bytes_of("");
    cbor_text(key, &text);
    if (!(*name = model_text(all->model, text)))
        return fail_memory(error);
    return text.size > 0 && cbor_bytes(value, sums) && take_u64(sums, number)
               ? 0
               : fail_malformed(all, *name, error);
}

/* Takes the part's checksums from the start of `sums`. */
static ztfs_storage *checked(const struct applying *all, struct delta_part part, ztfs_bytes *sums,
                             ztfs_error *error)
{
    uint64_t size = delta_frames(part.size) * DELTA_SUM;
    if (size > sums->size) {
        (void)fail_malformed(all, part.name, error);
        return NULL;
    }
    part.sums = sums->data;
    part.origin = all->origin;
    *sums = (ztfs_bytes){sums->data + size, sums->size - size};
    return storage_delta(all->model, &part, error);
}

/* ---- Tensors ------------------------------------------------------------------------------- */

static int add_tensor(const struct applying *all, ztfs_bytes key, ztfs_bytes value,
                      ztfs_error *error)
{
    const char *name;
    uint64_t expected, found;
    ztfs_bytes sums;
    if (read_entry(all, key, value, &name, &expected, &sums, error))
        return -1;
    const ztfs_object *base = expected ? ztfs_find(all->model->parent, name) : NULL;
    if (delta_describe(&found, base, error))
        return -1;
    if (found != expected)
        return fail_base(all, name, base ? "has another shape or type here" : "is missing", error);
    const ztfs_object *stored = source_delta_object(all->delta, name),
                      *like = stored ? stored : base;
    if (!like || (base && base->part_count != like->part_count))
        return fail_malformed(all, name, error);

    ztfs_object *object = model_copy(all->model, like, sizeof *like);
    ztfs_part *parts = model_copy(all->model, like->parts, like->part_count * sizeof *parts);
    if (!object || !parts)
        return fail_memory(error);
    object->parts = parts;
    for (size_t i = 0; i < like->part_count; i++) {
        /* A coded part is always shorter than its bytes. */
        bool coded = parts[i].storage->size != parts[i].nbytes;
        struct delta_part part = {.base = !coded ? parts[i].storage
                                          : base ? base->parts[i].storage
                                                 : NULL,
                                  .coded = coded ? parts[i].storage : NULL,
                                  .type = delta_type_of(&parts[i]),
                                  .size = parts[i].nbytes,
                                  .name = name};
        parts[i].digest = NULL;
        if (!(parts[i].storage = checked(all, part, &sums, error)))
            return -1;
    }
    return model_add_object(all->model, object, error);
}

static int add_tensors(const struct applying *all, ztfs_error *error)
{
    const ztfs_info *info = &all->model->info;
    struct cbor_items entries = cbor_items(cbor_get(all->record, "tensors"));
    if (!entries.is_map)
        return fail_malformed(all, "tensors", error);
    for (ztfs_bytes key, value; cbor_next_entry(&entries, &key, &value);)
        if (add_tensor(all, key, value, error))
            return -1;
    for (size_t i = 0; i < min_u64(SAMPLES, info->object_count); i++) {
        const ztfs_object *sample = info->objects[i * (info->object_count - 1) / (SAMPLES - 1)];
        uint8_t byte;
        if (sample->part_count > 0 && sample->parts->nbytes > 0 &&
            storage_read(sample->parts->storage, &byte, 0, 1, error))
            return -1;
    }
    return 0;
}

/* ---- Attributes and files ------------------------------------------------------------------ */

/* The record names those of the base that stay, and the delta's own attributes are the rest. */
static int set_attributes(const struct applying *all, ztfs_error *error)
{
    ztfs_model *model = all->model;
    AUTO_BUFFER struct buffer map = {0};
    struct cbor_items kept = cbor_items(cbor_get(all->record, "attributes"));
    struct cbor_items present = cbor_items(model->info.attributes);
    ztfs_bytes wanted, key, value;
    while (cbor_next(&kept, &wanted)) {
        while (cbor_next_entry(&present, &key, &value)) {
            if (bytes_equal(key, wanted)) {
                cbor_put_value(&map, key);
                cbor_put_value(&map, value);
                break;
            }
        }
    }
    cbor_put_entries(&map, all->delta->info.attributes);
    cbor_end_map(&map, 0);
    uint64_t sum;
    model->info.attributes =
        (ztfs_bytes){map.failed ? NULL : model_copy(model, map.data, map.size), map.size};
    if (!model->info.attributes.data)
        return fail_memory(error);
    if (!cbor_uint(cbor_get(all->record, "attributes_sum"), &sum))
        return fail_malformed(all, "attributes", error);
    return sum == xxh3_of(model->info.attributes)
               ? 0
               : fail(error, EINVAL, "%s was made for another base: the attributes differ",
                      all->origin);
}

/* The tensors are of use without the file, so its fault waits for whoever wants it. */
static int check_file(const struct applying *all, ztfs_bytes key, ztfs_bytes value,
                      ztfs_error *error)
{
    struct delta_part part = {.type = {.width = 1}};
    ztfs_bytes sums;
    if (read_entry(all, key, value, &part.name, &part.size, &sums, error))
        return -1;
    if (!source_is_file_path(part.name))
        return fail_malformed(all, part.name, error);
    if (side_file_open(&part.base, all->model, all->model, part.name, error) ||
        (!part.base && fail_base(all, part.name, "is missing", error)) ||
        (part.base->size != part.size && fail_base(all, part.name, "has another size", error)))
        return side_file_defer(all->model, part.name, error);
    ztfs_storage *content = checked(all, part, &sums, error);
    return content ? side_file_put(all->model, part.name, content, error) : -1;
}

static int set_files(const struct applying *all, ztfs_error *error)
{
    struct cbor_items kept = cbor_items(cbor_get(all->record, "files"));
    if (!kept.is_map) /* it was made from the weights alone */
        return config_follow(all->model, error);
    if (kept.count > DELTA_FILES_MAX)
        return fail_malformed(all, "files", error);
    all->model->config_fault = NULL;
    for (ztfs_bytes key, value; cbor_next_entry(&kept, &key, &value);)
        if (check_file(all, key, value, error))
            return -1;
    for (const struct side_file *file = all->delta->side_files; file; file = file->next)
        if (file->changed && side_file_put(all->model, file->path, file->content, error))
            return -1;
    return 0;
}

/* ---- The files that the tuned model's tensors were saved in -------------------------------- */

static int compare_objects(const void *left, const void *right)
{
    return strcmp((*(const ztfs_object *const *)left)->name,
                  (*(const ztfs_object *const *)right)->name);
}

/* `saved` is an array of the file's header and its tensors' names. */
static int add_weight_file(const struct applying *all, const char *path, ztfs_bytes saved,
                           ztfs_error *error)
{
    struct cbor_items items = cbor_items(saved);
    AUTO_FREE ztfs_storage **pieces = calloc(items.count + 1, sizeof(ztfs_storage *));
    struct side_file *file = model_alloc(all->model, 1, sizeof *file);
    ztfs_bytes item, text;
    size_t count = 0;
    if (!path || !pieces || !file)
        return fail_memory(error);
    if (items.is_map || !source_is_file_path(path) || !cbor_next(&items, &item) ||
        !cbor_bytes(item, &text))
        return fail_malformed(all, path, error);
    if (!(pieces[count++] = storage_memory(all->model, text, error)))
        return -1;
    while (cbor_next(&items, &item)) {
        const char *name = cbor_text(item, &text) ? model_text(all->model, text) : NULL;
        const ztfs_object *tensor = name ? ztfs_find(all->model, name) : NULL;
        if (!tensor || tensor->part_count != 1)
            return fail_malformed(all, path, error);
        pieces[count++] = tensor->parts->storage;
    }
    *file = (struct side_file){.path = path,
                               .content = storage_concat(all->model, pieces, count, error),
                               .next = all->model->weight_files};
    all->model->weight_files = file;
    return file->content ? 0 : -1;
}

static int add_weight_files(const struct applying *all, ztfs_error *error)
{
    const ztfs_info *info = &all->model->info;
    struct cbor_items files = cbor_items(cbor_get(all->record, "saved"));
    if (files.count > DELTA_FILES_MAX)
        return fail_malformed(all, "saved", error);
    if (info->object_count > 0)
        qsort((void *)info->objects, info->object_count, sizeof(ztfs_object *), compare_objects);
    for (ztfs_bytes key, saved; files.is_map && cbor_next_entry(&files, &key, &saved);) {
        ztfs_bytes path = bytes_of("");
        cbor_text(key, &path);
        if (add_weight_file(all, model_text(all->model, path), saved, error))
            return -1;
    }
    return 0;
}

int add_delta(ztfs_model *model, const ztfs_model *delta, ztfs_error *error)
{
    struct applying all = {model, delta->stored, delta->info.entry,
                           source_delta_record(delta->stored)};
    uint64_t version;
    if (!cbor_uint(cbor_get(all.record, "version"), &version) || version != DELTA_VERSION)
        return fail(error, ENOTSUP, "%s: this delta needs a newer ztfs", all.origin);
    if (delta->info.overlay)
        return fail(error, EINVAL, "%s: a delta cannot have an overlay", all.origin);
    model->is_whole = true;
    model->info.skipped_count = 0;
    return add_tensors(&all, error) || set_attributes(&all, error) || set_files(&all, error) ||
                   add_weight_files(&all, error)
               ? -1
               : 0;
}
