/* Sources whose tensors are not what they seem: a part of a model, or flattened to fit a GGUF. */
#include "encoding/cbor.h"
#include "io/names.h"
#include "view.h"

/* ComfyUI-GGUF stores a tensor whose rows are no whole blocks as [N, 256], and its shape here. */
#define TRUE_SHAPE_KEY "comfy.gguf.orig_shape."

/* Under ZeRO-3 each process saves an empty tensor in the place of each weight that is spread. */
static const ztfs_object *find_placeholder(const ztfs_info *info)
{
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        if (object->rank == 1 && object->shape[0] == 0 && text_ends_with(object->name, "weight"))
            return object;
    }
    return NULL;
}

int view_check_whole(ztfs_model *view, const struct view_request *request, ztfs_error *error)
{
    if (request->if_lost && view->stored->lone_shard)
        return fail(error, EINVAL,
                    "it is one shard of a model, and the others or their index are missing; %s",
                    request->if_lost);
    const ztfs_object *placeholder = find_placeholder(&view->parent->info);
    if (!placeholder)
        return 0;
    ztfs_error_set(error, EINVAL,
                   "weights such as '%.200s' are empty placeholders, as DeepSpeed's ZeRO-3 saves "
                   "them, and its zero_to_fp32.py gathers the real ones%s%s",
                   placeholder->name, request->if_lost ? "; " : "",
                   request->if_lost ? request->if_lost : "");
    return request->if_lost ? -1 : model_note(view, error, "%s", error->message);
}

/* ---- True shapes --------------------------------------------------------------------------- */

struct flattened {
    struct table_link by_name, by_bytes;
    const ztfs_object *stored;
    ztfs_bytes shape; /* a CBOR array */
};

/* By its bytes too, since a step may have renamed it. */
static int index_flattened(struct table *table, ztfs_model *shaped, ztfs_error *error)
{
    struct cbor_items keys = cbor_items(shaped->stored->info.attributes);
    for (ztfs_bytes key, value; cbor_next_entry(&keys, &key, &value);) {
        if (!cbor_text(key, &key) || !bytes_start_with(key, TRUE_SHAPE_KEY))
            continue;
        const char *name = model_text(shaped, key);
        struct flattened *entry = model_alloc(shaped, 1, sizeof *entry);
        if (!name || !entry)
            return fail_memory(error);
        entry->shape = value;
        if (!(entry->stored = ztfs_find(shaped->stored, name + strlen(TRUE_SHAPE_KEY))))
            continue;
        table_add(table, &entry->by_name, key_of_text(entry->stored->name), entry);
        if (first_stored(entry->stored))
            table_add(table, &entry->by_bytes,
                      key_of_number((uintptr_t)first_stored(entry->stored)), entry);
    }
    return 0;
}

static int add_reshaped(ztfs_model *shaped, const ztfs_object *object, ztfs_bytes array,
                        ztfs_error *error)
{
    struct cbor_items sizes = cbor_items(array);
    size_t rank = sizes.count;
    bool valid = cbor_kind(array) == CBOR_ARRAY && rank <= ZTFS_MAX_RANK;
    uint64_t *shape = model_alloc(shaped, ZTFS_MAX_RANK, sizeof *shape), count;
    ztfs_object *copy = model_copy(shaped, object, sizeof *copy);
    if (!shape || !copy)
        return fail_memory(error);
    ztfs_bytes size;
    for (size_t i = 0; valid && cbor_next(&sizes, &size); i++)
        valid = cbor_uint(size, &shape[i]);
    if (!valid || !shape_elements(&count, shape, rank) || count != elements_of(object))
        return fail(error, EINVAL, "'%.200s' does not fit its " TRUE_SHAPE_KEY "* key",
                    object->name);
    copy->shape = shape;
    copy->rank = rank;
    return model_add_object(shaped, copy, error);
}

static int add_shaped(ztfs_model *shaped, const struct table *table, const ztfs_object *object,
                      ztfs_error *error)
{
    const struct flattened *entry = table_find(table, key_of_text(object->name));
    if (!entry)
        entry = table_find(table, key_of_number((uintptr_t)first_stored(object)));
    if (entry && is_dense(object) && bytes_equal(shape_bytes(object), shape_bytes(entry->stored)))
        return add_reshaped(shaped, object, entry->shape, error);
    return model_add_object(shaped, object, error);
}

static bool has_flattened(const ztfs_model *stored)
{
    struct cbor_items keys = cbor_items(stored->info.attributes);
    for (ztfs_bytes key, value; cbor_next_entry(&keys, &key, &value);)
        if (cbor_text(key, &key) && bytes_start_with(key, TRUE_SHAPE_KEY))
            return true;
    return false;
}

ztfs_model *view_true_shapes(ztfs_model *tensors, ztfs_view view, ztfs_error *error)
{
    if (view == ZTFS_VIEW_SOURCE || view == ZTFS_VIEW_GGUF || !has_flattened(tensors->stored))
        return ztfs_retain(tensors);
    ztfs_model *shaped = model_derive(tensors, error);
    if (!shaped)
        return NULL;
    shaped->is_view = true;
    struct table table = {0};
    int result = index_flattened(&table, shaped, error);
    for (size_t i = 0; result == 0 && i < tensors->info.object_count; i++)
        result = add_shaped(shaped, &table, tensors->info.objects[i], error);
    table_clear(&table, NULL);
    if (result == 0 && model_finish(shaped, error) == 0)
        return shaped;
    ztfs_error_prefix(error, "%s", tensors->info.entry);
    ztfs_close(shaped);
    return NULL;
}
