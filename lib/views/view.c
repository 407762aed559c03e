/* Making the view of one model, and what the views share. */
#include "view.h"

#include "io/names.h"
#include "numeric/codec.h"
#include "source/source.h"
#include "steps/llama.h"
#include "steps/step.h"

/* Drops the "./" and "//" that a model may write. */
const char *view_path_of(ztfs_model *view, const struct file *file)
{
    const char *entry = view->stored->files[0].file->path;
    size_t folder = basename(entry) - entry;
    const char *path =
        strncmp(file->path, entry, folder) == 0 ? file->path + folder : basename(file->path);
    AUTO_BUFFER struct buffer plain = {0};
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.'))
            buffer_printf(&plain, "%s%.*s", plain.size > 0 ? "/" : "", (int)length, path);
    }
    if (plain.failed)
        return NULL;
    return plain.size > 0 ? model_copy(view, plain.data, plain.size + 1) : "model";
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

const struct file_layout *source_layout(const ztfs_model *model)
{
    const struct format *format = format_by_name(bytes_of(model->info.format));
    return format ? format->layout : NULL;
}

/* One file that stands for one keeps the source's name. */
static int add_saved_files(ztfs_model *view, const struct side_file *files, ztfs_error *error)
{
    bool one_for_one = !files->next && view->stored->file_count == 1 &&
                       same_text(view->info.format, "safetensors");
    for (const struct side_file *file = files; file; file = file->next) {
        const char *path =
            one_for_one ? view_path_of(view, view->stored->files[0].file) : file->path;
        if (path ? view_add_file(view, path, &file->content, 1, error) : fail_memory(error))
            return -1;
    }
    return 0;
}

/* Splicing comes first, since it keeps every byte that need not change. */
static int add_source_files(ztfs_model *view, const struct view_request *request, ztfs_error *error)
{
    const struct file_layout *layout = source_layout(view);
    if (request->shard_size == 0 && view->parent->weight_files)
        return add_saved_files(view, view->parent->weight_files, error);
    if (request->shard_size == 0) {
        bool refused = false;
        int result = view_splice(view, &refused, error);
        if (!refused || !layout)
            return result;
    } else if (!layout) {
        return fail(error, EINVAL, "ztfs cannot write shards of %s; add -o view=safetensors",
                    view->info.format);
    }
    return view_lay_out(view, layout, request, error);
}

/* The source is then its own view, unless it has changed. */
static bool is_one_such_file(const ztfs_model *view, const struct file_layout *layout,
                             const struct view_request *request)
{
    return layout == source_layout(view) && !layout->canonical && request->shard_size == 0 &&
           view->stored->file_count == 1 && name_ends_with(view->info.entry, layout->extension);
}

static int add_weights(ztfs_model *view, const struct view_request *request, ztfs_error *error)
{
    if (request->without_weights && !view->component)
        return 0;
    if (request->view == ZTFS_VIEW_SOURCE)
        return add_source_files(view, request, error);
    if (request->view == ZTFS_VIEW_NPY)
        return request->shard_size == 0 ? view_add_arrays(view, error)
                                        : fail(error, EINVAL, "-o view=npy has no shards");
    const struct format *format = format_by_view(request->view);
    if (!format)
        return fail(error, EINVAL, "there is no view number %d", (int)request->view);
    if (!format->layout)
        return fail(error, ENOTSUP, "this build leaves %s out; add it to FORMATS and rebuild",
                    format->name);
    bool refused = true;
    int result =
        is_one_such_file(view, format->layout, request) ? view_splice(view, &refused, error) : 0;
    return refused ? view_lay_out(view, format->layout, request, error) : result;
}

/* Those that a layer has changed, and those that it has read, so that all are of one version. */
static int add_side_files(ztfs_model *view, ztfs_error *error)
{
    for (const struct side_file *file = view->side_files; file; file = file->next) {
        if (file != side_file_known(view, file->path))
            continue;
        ztfs_storage *content;
        if ((same_text(file->path, CONFIG_NAME) && config_check(view, error)) ||
            side_file_open(&content, view, view, file->path, error) ||
            (content && view_add_file(view, file->path, &content, 1, error)))
            return -1;
    }
    return 0;
}

static int fill(ztfs_model *view, const struct view_request *request, ztfs_error *error)
{
    bool shows_keys = request->view == ZTFS_VIEW_GGUF ||
                      (request->view == ZTFS_VIEW_SOURCE && same_text(view->info.format, "gguf"));
    if ((shows_keys && config_check(view, error)) || view_check_whole(view, request, error) ||
        add_weights(view, request, error))
        return -1;
    const ztfs_skipped *skipped = view->info.skipped;
    if (view->info.skipped_count > 0 && (request->if_lost || view->options.strict))
        return fail(error, EINVAL, LOST, skipped->name, skipped->reason,
                    view->options.strict ? "-o strict refuses that" : request->if_lost);
    if (request->with_files && add_side_files(view, error))
        return -1;
    return model_finish(view, error);
}

/* A GGUF's own files need translating only if names=hf has left them with the wrong names. */
static bool is_for_llama(const ztfs_model *tensors, ztfs_view view)
{
    if (view == ZTFS_VIEW_SOURCE && same_text(tensors->info.format, "gguf"))
        return step_find(tensors, "names") && has_hf_names(tensors);
    return view == ZTFS_VIEW_GGUF;
}

/* A GGUF that needs no translation is untouched, or the steps have already made it conform. */
static ztfs_model *for_llama(ztfs_model *tensors, ztfs_error *error)
{
    ztfs_model *translated = llama_translate(tensors, error);
    if (!translated || (translated == tensors && same_text(tensors->info.format, "gguf")))
        return translated;
    ztfs_model *conforming = llama_conform(translated, error);
    ztfs_close(translated);
    return conforming;
}

ztfs_model *view_make(ztfs_model *tensors, const struct view_request *request, ztfs_error *error)
{
    bool translates = !tensors->options.no_config && is_for_llama(tensors, request->view);
    ztfs_model *shaped =
        translates ? for_llama(tensors, error) : view_true_shapes(tensors, request->view, error);
    ztfs_model *view = shaped ? model_derive(shaped, error) : NULL;
    ztfs_close(shaped);
    if (!view)
        return NULL;
    view->is_view = true;
    view->info.target = NULL;
    if (fill(view, request, error) == 0)
        return view;
    ztfs_error_prefix(error, "%s", tensors->stored->files[0].file->path);
    ztfs_close(view);
    return NULL;
}

ztfs_model *ztfs_tensors(ztfs_model *model)
{
    while (model->is_view)
        model = model->parent;
    return model;
}
