/* Opening a model: parse the source, then stack the layers that the options ask for. */
#include "layers.h"
#include "remote/remote.h"
#include "storage/cache.h"

static model_layer *const layers[] = {overlay_layer, target_layer, steps_layer, view_layer};

/* Takes `model` over. */
static int stack_layers(ztfs_model **out, ztfs_model *model, ztfs_error *error)
{
    for (size_t i = 0; model && i < COUNT_OF(layers); i++) {
        ztfs_model *above = layers[i](model, error);
        ztfs_close(model);
        model = above;
    }
    if (!model)
        return -1;
    *out = model;
    return 0;
}

/* Ends a parse that gave `result`, and takes `model` over. */
static int finish_parse(ztfs_model **out, ztfs_model *model, int result, ztfs_error *error)
{
    /* A file that changed under the parser is the better explanation of any other failure. */
    for (size_t i = 0; i < model->file_count; i++) {
        if (file_check(model->files[i].file, error))
            result = -1;
        file_expect_streaming(model->files[i].file);
    }
    if (result || model_finish(model, error)) {
        ztfs_close(model);
        return -1;
    }
    return stack_layers(out, model, error);
}

static int load_named(ztfs_model *model, const char *path, ztfs_error *error)
{
    if (store_reach(&model->store, &path, &model->options.remote, error) ||
        (store_is_offline(model->store) &&
         model_note(model, error, "%s is offline; using the version in the cache", path)))
        return -1;
    return source_load(model, path, error);
}

typedef int loader(ztfs_model *model, const char *path, ztfs_error *error);

static int open_by(loader *load, ztfs_model **out, ztfs_store *store, const char *path,
                   const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    ztfs_model *model = model_new(options, cache, error);
    if (!model)
        return -1;
    model->store = store_retain(store);
    return finish_parse(out, model, load(model, path, error), error);
}

int open_with_cache(ztfs_model **out, const char *path, const struct open_options *options,
                    struct cache *cache, ztfs_error *error)
{
    return open_by(load_named, out, NULL, path, options, cache, error);
}

int open_listed(ztfs_model **out, ztfs_store *store, const char *path,
                const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    return open_by(source_load, out, store, path, options, cache, error);
}

int open_entry(ztfs_model **out, ztfs_store *store, const char *path,
               const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    return open_by(source_load_entry, out, store, path, options, cache, error);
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
    return model ? finish_parse(out, model, parse_lone_file(model, fd, name, error), error) : -1;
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

int ztfs_reopen(ztfs_model **out, ztfs_model *model, ztfs_error *error)
{
    ztfs_model *base = model_base(model);
    const ztfs_info *info = &ztfs_tensors(model)->info;
    bool base_may_have_grown =
        base->appendable && !base->lone && (!info->target || same_text(info->target, info->entry));
    if (base_may_have_grown
            ? open_listed(out, base->store, info->entry, &base->options, base->pool.cache, error)
            : stack_layers(out, ztfs_retain(base), error))
        return -1;
    inherit_verdicts(ztfs_tensors(*out), ztfs_tensors(model));
    return 0;
}

ztfs_cache_stats ztfs_model_cache_stats(const ztfs_model *model)
{
    return cache_stats(model->pool.cache);
}
