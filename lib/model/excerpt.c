/* One object of a model as a model of its own, so that whoever keeps it need not keep the rest. */
#include "builder.h"
#include "storage/checksum.h"

/* A checksum that others share lies outside the stack, and could not come along. */
static bool can_copy(const ztfs_storage *storage)
{
    const struct checksum *inherited = storage->inner ? storage->inner->checksum : NULL;
    return storage->ops->copies_empty &&
           (storage->checksum == inherited || checksum_is_of(storage->checksum, storage)) &&
           (!storage->inner || can_copy(storage->inner));
}

static ztfs_storage *copy_storage(ztfs_model *excerpt, const ztfs_storage *from, ztfs_error *error)
{
    ztfs_storage *inner = NULL;
    if (from->inner ? !(inner = copy_storage(excerpt, from->inner, error))
                    : model_add_file(excerpt, file_retain(from->file), error) != 0)
        return NULL;
    ztfs_storage *copy =
        storage_new(excerpt, from->struct_size, from->ops, inner, from->size, error);
    if (!copy)
        return NULL;
    copy->file = from->file;
    copy->offset = from->offset;
    if (checksum_is_of(from->checksum, from) && checksum_copy(copy, from->checksum, error))
        return NULL;
    return copy;
}

/* What cannot be copied keeps the model that made it. All generations share a parsed source. */
static int take_storage(ztfs_model *excerpt, ztfs_part *part, ztfs_error *error)
{
    if (can_copy(part->storage))
        return (part->storage = copy_storage(excerpt, part->storage, error)) ? 0 : -1;
    if (!excerpt->parent)
        excerpt->parent = ztfs_retain(part->storage->model);
    return excerpt->parent == part->storage->model
               ? 0
               : fail(error, ENOTSUP, "its parts come from several models");
}

static bool keep_bytes(ztfs_model *model, ztfs_bytes *bytes)
{
    return bytes->size == 0 || (bytes->data = model_copy(model, bytes->data, bytes->size)) != NULL;
}

static int take_object(ztfs_model *excerpt, const ztfs_object *from, ztfs_error *error)
{
    ztfs_object *object = model_copy(excerpt, from, sizeof *from);
    ztfs_part *parts = model_copy(excerpt, from->parts, from->part_count * sizeof *parts);
    if (!object || !parts || !model_keep_text(excerpt, &object->name) ||
        !model_keep_text(excerpt, &object->layout) || !keep_bytes(excerpt, &object->attributes) ||
        !(object->shape = model_copy(excerpt, from->shape, from->rank * sizeof *from->shape)))
        return fail_memory(error);
    object->parts = parts;
    for (ztfs_part *part = parts; part < parts + from->part_count; part++) {
        if (!model_keep_text(excerpt, &part->role) || !model_keep_text(excerpt, &part->type) ||
            !model_keep_text(excerpt, &part->digest))
            return fail_memory(error);
        if (take_storage(excerpt, part, error))
            return -1;
    }
    return model_add_object(excerpt, object, error);
}

int ztfs_excerpt(ztfs_model **out, const ztfs_model *model, const ztfs_object *object,
                 ztfs_error *error)
{
    ztfs_model *excerpt = model_new(&(struct open_options){.verify = model->options.verify},
                                    model->pool.cache, error);
    if (!excerpt)
        return -1;
    ztfs_info *info = &excerpt->info;
    excerpt->lone = true;
    info->format = model->info.format;
    info->entry = model->info.entry;
    if (!object)
        info->attributes = model->info.attributes;
    bool kept = model_keep_text(excerpt, &info->entry) && keep_bytes(excerpt, &info->attributes);
    if (kept ? object && take_object(excerpt, object, error) : fail_memory(error)) {
        ztfs_close(excerpt);
        return -1;
    }
    *out = excerpt;
    return 0;
}
