/* Opening a model: parse the source, then stack the layers that the options ask for. */
#include "layers.h"
#include "remote/remote.h"
#include "storage/cache.h"

static model_layer *const layers[] = {overlay_layer, target_layer, steps_layer};

/* Stacks all but the view, and takes `model` over. */
static ztfs_model *stack_layers(ztfs_model *model, ztfs_error *error)
{
    for (size_t i = 0; model && i < COUNT_OF(layers); i++) {
        ztfs_model *above = layers[i](model, error);
        ztfs_close(model);
        model = above;
    }
    return model;
}

/* Takes `tensors` over, which is NULL after a failure. */
static int add_view(ztfs_model **out, ztfs_model *tensors, ztfs_error *error)
{
    ztfs_model *view = tensors ? view_layer(tensors, error) : NULL;
    ztfs_close(tensors);
    if (view)
        *out = view;
    return view ? 0 : -1;
}

/* Ends a parse that gave `result`, and takes `model` over. */
static ztfs_model *finish_parse(ztfs_model *model, int result, ztfs_error *error)
{
    /* A file that changed under the parser is the better explanation of any other failure. */
    for (size_t i = 0; i < model->file_count; i++) {
        if (file_check(model->files[i].file, error))
            result = -1;
        file_expect_streaming(model->files[i].file);
    }
    if (result || model_finish(model, error)) {
        ztfs_close(model);
        return NULL;
    }
    model->in_tree |= shows_tree(model, model->options.view);
    return model->info.entry ? stack_layers(model, error) : model;
}

/* A model to parse into, with the store of its source. Leaves `*path` as that store spells it. */
static ztfs_model *reach(const char **path, const struct open_options *options, struct cache *cache,
                         ztfs_error *error)
{
    ztfs_model *model = model_new(options, cache, error);
    if (model && store_reach(&model->store, path, &model->options.remote, error) == 0 &&
        (!store_is_offline(model->store) ||
         model_note(model, error, "%s is offline; using the version in the cache", *path) == 0))
        return model;
    ztfs_close(model);
    return NULL;
}

static ztfs_model *model_in(ztfs_store *store, const struct open_options *options,
                            struct cache *cache, ztfs_error *error)
{
    ztfs_model *model = model_new(options, cache, error);
    if (model)
        model->store = store_retain(store);
    return model;
}

/* Takes `model` over, which is NULL after a failure. */
static int open_into(ztfs_model **out, ztfs_model *model, const char *path, ztfs_error *error)
{
    if (!model)
        return -1;
    return add_view(out, finish_parse(model, source_load(model, path, error), error), error);
}

int open_with_cache(ztfs_model **out, const char *path, const struct open_options *options,
                    struct cache *cache, ztfs_error *error)
{
    ztfs_model *model = reach(&path, options, cache, error);
    return open_into(out, model, path, error);
}

int open_listed(ztfs_model **out, ztfs_store *store, const char *path,
                const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    return open_into(out, model_in(store, options, cache, error), path, error);
}

int open_in_tree(ztfs_model **out, ztfs_store *store, const char *path, ztfs_bytes component,
                 const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    ztfs_model *model = model_in(store, options, cache, error);
    if (!model)
        return -1;
    model->in_tree = true;
    /* No index names it, and looking for one would read the whole folder again for each model. */
    const struct format *format = format_by_extension(path);
    int result =
        component.size > 0 && !(model->component = model_text(model, component))
            ? fail_memory(error)
            : (format && format->indexed ? source_load_entry : source_load)(model, path, error);
    return (*out = finish_parse(model, result, error)) ? 0 : -1;
}

int open_tree_top(ztfs_model **out, const char *path, const struct open_options *options, bool all,
                  ztfs_error *error)
{
    ztfs_model *model = reach(&path, options, NULL, error);
    if (!model)
        return -1;
    bool has_main = !all && !ztfs_holds_many(model->store, path);
    int result = (has_main ? source_load : source_load_tree)(model, path, error);
    return (*out = finish_parse(model, result, error)) ? 0 : -1;
}

int ztfs_open_with(ztfs_model **out, const char *path, const struct open_options *options,
                   ztfs_error *error)
{
    return open_with_cache(out, path, options, NULL, error);
}

int ztfs_open(ztfs_model **out, const char *path, const ztfs_options *options, ztfs_error *error)
{
    AUTO_OPTIONS struct open_options parsed;
    return options_from_public(&parsed, options, error) ? -1
                                                        : ztfs_open_with(out, path, &parsed, error);
}

static int parse_lone_file(ztfs_model *model, int fd, const char *name, ztfs_error *error)
{
    struct file *file;
    if (file_open_fd(&file, fd, name, error) || model_add_file(model, file, error))
        return -1;
    model->lone = true;
    model->options.no_overlay = true;
    model->options.overlay = NULL;
    model->info.entry = file->path;
    return source_parse_file(model, file, error);
}

int ztfs_open_fd_with(ztfs_model **out, int fd, const char *name,
                      const struct open_options *options, ztfs_error *error)
{
    ztfs_model *model = model_new(options, NULL, error);
    if (!model)
        return -1;
    return add_view(out, finish_parse(model, parse_lone_file(model, fd, name, error), error),
                    error);
}

int ztfs_open_fd(ztfs_model **out, int fd, const char *name, const ztfs_options *options,
                 ztfs_error *error)
{
    AUTO_OPTIONS struct open_options parsed;
    return options_from_public(&parsed, options, error)
               ? -1
               : ztfs_open_fd_with(out, fd, name, &parsed, error);
}

static void inherit_verdicts(const ztfs_model *model, const ztfs_model *earlier)
{
    for (size_t i = 0; i < earlier->info.object_count; i++) {
        const ztfs_object *before = earlier->info.objects[i];
        const ztfs_object *after = ztfs_find(model, before->name);
        if (after && ztfs_object_unchanged(before, after))
            for (size_t part = 0; part < after->part_count; part++)
                storage_inherit_verdicts(after->parts[part].storage, before->parts[part].storage);
    }
}

/* By its entry, since its folder may have gained another model that would be preferred. */
static int parse_again(ztfs_model **out, const ztfs_model *base, ztfs_error *error)
{
    ztfs_model *model = model_in(base->store, &base->options, base->pool.cache, error);
    if (!model)
        return -1;
    model->folder = base->folder;
    int result = model_keep_text(model, &model->folder)
                     ? source_load(model, base->info.entry, error)
                     : fail_memory(error);
    return add_view(out, finish_parse(model, result, error), error);
}

int ztfs_reopen(ztfs_model **out, ztfs_model *model, ztfs_error *error)
{
    ztfs_model *base = model_base(model);
    const ztfs_info *info = &ztfs_tensors(model)->info;
    bool base_may_have_grown =
        base->appendable && !base->lone && (!info->target || same_text(info->target, info->entry));
    if (base_may_have_grown ? parse_again(out, base, error)
                            : add_view(out, stack_layers(ztfs_retain(base), error), error))
        return -1;
    inherit_verdicts(ztfs_tensors(*out), ztfs_tensors(model));
    return 0;
}

ztfs_cache_stats ztfs_model_cache_stats(const ztfs_model *model)
{
    return cache_stats(model->pool.cache);
}
