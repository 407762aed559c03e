/* The layer of `-o view`, and what the views share. */
#include "view.h"

#include "layers.h"
#include "model/types.h"
#include "numeric/codec.h"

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

const char *path_in_folder(const ztfs_model *base, const struct file *file)
{
    const char *entry = base->files[0].file->path;
    size_t folder = basename(entry) - entry;
    return strncmp(file->path, entry, folder) == 0 ? file->path + folder : basename(file->path);
}

int view_add_file(ztfs_model *view, const char *path, ztfs_storage *const *pieces, size_t count,
                  ztfs_error *error)
{
    ztfs_storage *content = count == 1 ? pieces[0] : storage_concat(view, pieces, count, error);
    if (!content)
        return fail_within(error, "'%s'", path);
    struct tensor file = {
        .name = bytes_of(path),
        .shape = &content->size,
        .rank = 1,
        .dtype = ZTFS_U8,
        .storage = content,
    };
    return model_add_tensor(view, &file, error);
}

int view_skip(ztfs_model *view, const ztfs_object *object, const char *format_name,
              ztfs_error *error)
{
    ztfs_bytes name = bytes_of(object->name);
    if (codec_of_blocks(object))
        return model_skip(view, name, error, "%s has no %s blocks; add -o dequant=f32, f16 or bf16",
                          format_name, object->layout);
    if (holds_blocks(object))
        return model_skip(view, name, error,
                          "%s has no %s blocks, and -o dequant cannot decode them; without -o view "
                          "they show verbatim",
                          format_name, object->layout);
    bool dense = is_dense(object);
    return model_skip(view, name, error, "%s has no %s %s; without -o view it shows as it is",
                      format_name, dense ? "type" : "layout",
                      dense ? element_type(object->parts) : object->layout);
}

ztfs_model *derive_read_only(ztfs_model *parent, view_builder *build, ztfs_error *error)
{
    ztfs_model *model = model_derive(parent, error);
    if (!model)
        return NULL;
    model->info.target = NULL;
    if (build(model, error) == 0 && model_finish(model, error) == 0)
        return model;
    ztfs_error_prefix(error, "%s", model_base(parent)->files[0].file->path);
    ztfs_close(model);
    return NULL;
}

ztfs_model *view_layer(ztfs_model *model, ztfs_error *error)
{
    switch (model->options.view) {
    case ZTFS_VIEW_TENSORS:
        return ztfs_retain(model);
    case ZTFS_VIEW_SOURCE:
        return derive_read_only(model, build_source_view, error);
    case ZTFS_VIEW_SAFETENSORS:
        return derive_read_only(model, build_safetensors_view, error);
    case ZTFS_VIEW_NPY:
        return derive_read_only(model, build_npy_view, error);
    }
    ztfs_error_set(error, EINVAL, "there is no view number %d", (int)model->options.view);
    return NULL;
}
