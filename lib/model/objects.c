/* A model's objects as a sorted set: settling it, searching it, and comparing its members. */
#include "builder.h"
#include "encoding/cbor.h"
#include "types.h"

struct ranked {
    const ztfs_object *object;
    size_t arrival;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = strcmp(a->object->name, b->object->name);
    return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static bool sorted_and_distinct(const ztfs_info *info)
{
    for (size_t i = 1; i < info->object_count; i++)
        if (strcmp(info->objects[i - 1]->name, info->objects[i]->name) >= 0)
            return false;
    return true;
}

static void sort_objects(ztfs_model *model, struct ranked *ranked)
{
    qsort(ranked, model->info.object_count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < model->info.object_count; i++)
        ((const ztfs_object **)model->info.objects)[i] = ranked[i].object;
}

/* Replaces the object with a copy named "NAME#N", for the first free N above `*number`. */
static int add_suffix(ztfs_model *model, const ztfs_object **object, size_t *number,
                      ztfs_error *error)
{
    AUTO_BUFFER struct buffer name = {0};
    do {
        name.size = 0;
        buffer_printf(&name, "%s#%zu", (*object)->name, ++*number);
    } while (!name.failed && ztfs_find(model, (const char *)name.data));
    ztfs_object *copy = name.failed ? NULL : model_copy(model, *object, sizeof *copy);
    if (!copy || !(copy->name = model_text(model, buffer_bytes(&name))))
        return fail_memory(error);
    const char *taken = (*object)->name;
    *object = copy;
    return model_note(model, error, "two entries are named '%.200s'; the later one is '%.220s'",
                      taken, copy->name);
}

static int settle_objects(ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &model->info;
    AUTO_FREE struct ranked *ranked = malloc(info->object_count * sizeof *ranked);
    if (!ranked)
        return fail_memory(error);
    for (size_t i = 0; i < info->object_count; i++)
        ranked[i] = (struct ranked){info->objects[i], i};
    sort_objects(model, ranked);

    bool renamed = false;
    for (size_t i = 1, number = 1; i < info->object_count; i++) {
        if (strcmp(info->objects[i - 1]->name, info->objects[i]->name) != 0)
            number = 1;
        else if (add_suffix(model, &ranked[i].object, &number, error))
            return -1;
        renamed |= number > 1;
    }
    if (renamed)
        sort_objects(model, ranked);
    return 0;
}

int model_finish(ztfs_model *model, ztfs_error *error)
{
    struct buffer *entries = &model->builder->attribute_entries;
    if (entries->size > 0) {
        cbor_end_map(entries, 0);
        if (entries->failed)
            return fail_memory(error);
        model->attribute_map = entries->data;
        model->info.attributes = buffer_bytes(entries);
        *entries = (struct buffer){0};
    }
    /* Only the view of a folder shows the file. */
    const struct buffer *changes = &model->builder->config_changes;
    if (changes->size > 0 && model->folder && !model->options.no_config &&
        model_note(model, error, "in config.json%.*s", (int)changes->size, changes->data))
        return -1;
    builder_free(model);
    if (model->store && model_settle_remote(model, error))
        return -1;
    if (model->pool.note && model_note(model, error, "%s", model->pool.note))
        return -1;
    return sorted_and_distinct(&model->info) ? 0 : settle_objects(model, error);
}

const ztfs_info *ztfs_model_info(const ztfs_model *model)
{
    return &model->info;
}

static int compare_name(const void *name, const void *element)
{
    return strcmp(name, (*(const ztfs_object *const *)element)->name);
}

const ztfs_object *ztfs_find(const ztfs_model *model, const char *name)
{
    if (model->info.object_count == 0)
        return NULL;
    const ztfs_object *const *found = bsearch(name, model->info.objects, model->info.object_count,
                                              sizeof(const ztfs_object *), compare_name);
    return found ? *found : NULL;
}

bool is_dense(const ztfs_object *object)
{
    return strcmp(object->layout, "dense") == 0 && object->part_count == 1;
}

bool holds_blocks(const ztfs_object *object)
{
    return bytes_start_with(bytes_of(object->layout), "gguf.");
}

uint64_t elements_of(const ztfs_object *object)
{
    uint64_t elements = 0;
    return shape_elements(&elements, object->shape, object->rank) ? elements : 0;
}

ztfs_bytes shape_bytes(const ztfs_object *object)
{
    return (ztfs_bytes){(const uint8_t *)object->shape, object->rank * sizeof *object->shape};
}

const char *element_type(const ztfs_part *part)
{
    return part->type ? part->type : ztfs_dtype_name(part->dtype);
}

const ztfs_part *ztfs_object_part(const ztfs_object *object, const char *role)
{
    for (size_t i = 0; i < object->part_count; i++)
        if (strcmp(object->parts[i].role, role) == 0)
            return &object->parts[i];
    return NULL;
}

static bool same_part(const ztfs_part *a, const ztfs_part *b)
{
    return same_text(a->role, b->role) && a->dtype == b->dtype && same_text(a->type, b->type) &&
           storage_same(a->storage, b->storage);
}

bool ztfs_object_unchanged(const ztfs_object *before, const ztfs_object *after)
{
    if (before == after)
        return true;
    bool same = same_text(before->name, after->name) && same_text(before->layout, after->layout) &&
                bytes_equal(shape_bytes(before), shape_bytes(after)) &&
                bytes_equal(before->attributes, after->attributes) &&
                before->part_count == after->part_count;
    for (size_t i = 0; same && i < before->part_count; i++)
        same = same_part(&before->parts[i], &after->parts[i]);
    return same;
}
