/* Laying a model's overlay, if it has one, over it; and going back to the generation of `-o at`. */
#include "overlay.h"

#include "encoding/cbor.h"
#include "follow.h"
#include "identity.h"
#include "io/names.h"
#include "layers.h"
#include "model/side_files.h"
#include "remote/remote.h"

#define IGNORE_IT "; -o nooverlay ignores it"

static const char *join(ztfs_model *model, const char *first, const char *second, const char *third)
{
    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s%s%s", first, second, third);
    return path.failed ? NULL : model_copy(model, path.data, path.size + 1);
}

const char *overlay_path(ztfs_model *model)
{
    return model->options.overlay ? model->options.overlay
                                  : join(model, model->info.entry, OVERLAY_SUFFIX, "");
}

/* A daemon leaves its working directory, so the first open settles what a relative path means. */
static int anchor_option(ztfs_model *source, ztfs_error *error)
{
    const char *given = source->options.overlay;
    if (!given || given[0] == '/')
        return 0;
    if (ztfs_is_remote(given))
        return fail(error, EINVAL, "%s: -o overlay= takes a local path", given);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return fail_errno(error, "%s: cannot find the working directory", given);
    source->options.overlay = join(source, folder, folder[1] ? "/" : "", given);
    return source->options.overlay ? 0 : fail_memory(error);
}

/* One that an option names is local. */
static ztfs_store *store_of_overlay(const ztfs_model *model)
{
    return model->options.overlay ? NULL : model->store;
}

/* An overlay is a .zt file, whatever its name and whatever `-o formats=` allows. */
static int parse_overlay(ztfs_model *model, const char *path, ztfs_error *error)
{
    struct file *file;
    ztfs_model *overlay = model->overlay = model_new(&model->options, model->pool.cache, error);
    if (!overlay)
        return -1;
    if (file_open(&file, store_of_overlay(model), path, error) < 0)
        return fail_within(error, "cannot open the overlay (-o nooverlay ignores it)");
    if (model_add_file(overlay, file, error) < 0)
        return -1;
    const ztfs_model *source = model->parent;
    for (size_t i = 0; i < source->file_count; i++)
        if (file_same(file, source->files[i].file))
            return fail(error, EINVAL, "%s: a source cannot be its own overlay", path);

    if (source_parse_generation(overlay, file, error) < 0)
        return error->code == ENOENT && model->options.at.is_given
                   ? -1
                   : fail_within(error, "the overlay %s (-o nooverlay ignores it)", path);
    if (!overlay->appendable)
        return fail(error, EINVAL, "%s: an overlay must be a .zt v2 model" IGNORE_IT, path);
    file_expect_streaming(file);
    return file_check(file, error);
}

static int check_source(ztfs_model *model, const char *path, ztfs_error *error)
{
    ztfs_bytes manifest = source_manifest(model->overlay);
    if (cbor_get(manifest, IDENTITY_KEY).size == 0 && !model->options.overlay)
        return fail(error, EINVAL,
                    "%s: this overlay does not record its source; use it anyway with "
                    "-o overlay=PATH, or ignore it with -o nooverlay",
                    path);
    return identity_check(manifest, model->parent, path, error);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether the overlay has an object of that name, which it may be unable to show. */
static bool covers(const ztfs_model *overlay, const char *const *hidden, const char *name)
{
    return overlay &&
           (ztfs_find(overlay, name) ||
            bsearch(&name, hidden, overlay->info.skipped_count, sizeof *hidden, compare_strings));
}

/* Takes the source's objects and skipped entries, except those that the overlay covers. */
static int show_source(ztfs_model *model, ztfs_error *error)
{
    const ztfs_model *overlay = model->overlay;
    size_t hidden_count = overlay ? overlay->info.skipped_count : 0;
    AUTO_FREE const char **hidden = calloc(hidden_count + 1, sizeof *hidden);
    if (!hidden)
        return fail_memory(error);
    for (size_t i = 0; i < hidden_count; i++)
        hidden[i] = overlay->info.skipped[i].name;
    qsort(hidden, hidden_count, sizeof *hidden, compare_strings);

    const ztfs_info *source = &model->parent->info;
    for (size_t i = 0; i < source->object_count; i++)
        if (!covers(overlay, hidden, source->objects[i]->name) &&
            model_add_object(model, source->objects[i], error) < 0)
            return -1;

    ztfs_skipped *skipped = (ztfs_skipped *)model->info.skipped;
    model->info.skipped_count = 0;
    for (size_t i = 0; i < source->skipped_count; i++)
        if (!covers(overlay, hidden, source->skipped[i].name))
            skipped[model->info.skipped_count++] = source->skipped[i];
    return 0;
}

int overlay_show_files(ztfs_model *model, ztfs_error *error)
{
    const struct side_file *file = model->overlay ? model->overlay->side_files : NULL;
    for (; file; file = file->next) {
        AUTO_FREE char *beside = path_beside(model->info.entry, file->path);
        if (!beside)
            return fail_memory(error);
        if (is_model_file(model->store, beside))
            return fail(error, EINVAL, "%s: holds '%.200s', which would pass for weights" IGNORE_IT,
                        model->overlay->files[0].file->path, file->path);
        if (side_file_put(model, file->path, file->content, error) < 0)
            return -1;
    }
    return 0;
}

/* It names the files, since they hide whatever is done to those in the folder. */
static int note_overlay(ztfs_model *model, ztfs_error *error)
{
    AUTO_BUFFER struct buffer held = {0};
    size_t count = model->overlay->info.object_count;
    if (count > 0)
        buffer_printf(&held, " (%zu tensor%s", count, count == 1 ? "" : "s");
    for (const struct side_file *file = model->overlay->side_files; file; file = file->next)
        buffer_printf(&held, "%s%s", held.size > 0 ? ", " : " (", file->path);
    buffer_printf(&held, "%s", held.size > 0 ? ")" : "");
    return held.failed ? fail_memory(error)
                       : model_note(model, error, "applying the overlay %s%s", model->info.overlay,
                                    (const char *)held.data);
}

static int show_overlay(ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *overlay = &model->overlay->info;
    for (size_t i = 0; i < overlay->object_count; i++)
        if (model_add_object(model, overlay->objects[i], error) < 0)
            return -1;
    for (size_t i = 0; i < overlay->skipped_count; i++)
        if (model_skip(model, bytes_of(overlay->skipped[i].name), error, "%s",
                       overlay->skipped[i].reason) < 0)
            return -1;
    for (size_t i = 0; i < overlay->file_count; i++)
        if (model_add_path(model, overlay->files[i], error) < 0)
            return -1;
    model->info.wasted_bytes += overlay->wasted_bytes;
    if (model_merge_attributes(model, overlay->attributes, error) < 0 ||
        overlay_show_files(model, error) < 0)
        return -1;
    return note_overlay(model, error);
}

/* Such an overlay dates from a time when the shard was opened alone. It is not worth a request. */
static int name_overlays_of_shards(ztfs_model *model, ztfs_error *error)
{
    const ztfs_model *source = model->parent;
    for (size_t i = 1; source->indexed && i < source->file_count; i++) {
        const char *shard = source->files[i].file->path;
        if (!model->store && has_own_overlay(NULL, shard) &&
            model_note(model, error, "%s" OVERLAY_SUFFIX " applies only when %s is opened alone",
                       shard, shard) < 0)
            return -1;
    }
    return 0;
}

static int find_overlay(ztfs_model *model, ztfs_error *error)
{
    if (model->lone || model->options.no_overlay)
        return 0;
    const char *path = overlay_path(model);
    if (!path)
        return fail_memory(error);
    struct stat status;
    if (path_lstat(store_of_overlay(model), path, &status) == 0)
        model->info.overlay = path;
    else if (errno != ENOENT && errno != ENAMETOOLONG)
        return fail_errno(error, "%s: cannot look for the overlay (-o nooverlay ignores it)", path);
    else if (model->options.overlay)
        return model_note(model, error, "the overlay %s does not exist yet", path);
    return name_overlays_of_shards(model, error);
}

static int lay(ztfs_model *model, ztfs_error *error)
{
    if (find_overlay(model, error) < 0)
        return -1;
    const char *path = model->info.overlay;
    if (path && (parse_overlay(model, path, error) < 0 || check_source(model, path, error) < 0))
        return -1;
    if (show_source(model, error) < 0 || (path && show_overlay(model, error) < 0) ||
        (path && config_follow(model, error) < 0))
        return -1;
    return model_finish(model, error);
}

static ztfs_model *lay_over(ztfs_model *model, ztfs_error *error)
{
    ztfs_model *derived = anchor_option(model, error) == 0 ? model_derive(model, error) : NULL;
    if (derived && lay(derived, error) < 0) {
        ztfs_close(derived);
        return NULL;
    }
    return derived;
}

/* Parses a .zt once more, from the file that is open, at an earlier generation of its own. */
static ztfs_model *earlier_source(const ztfs_model *source, ztfs_error *error)
{
    ztfs_model *model = model_new(&source->options, source->pool.cache, error);
    if (!model)
        return NULL;
    struct file *file = source->files[0].file;
    model->store = store_retain(source->store);
    model->lone = source->lone;
    model->in_tree = source->in_tree;
    model->component = source->component;
    model->folder = source->folder;
    model->info.format = source->info.format;
    model->info.entry = source->info.entry;
    bool kept = model_keep_text(model, &model->folder) &&
                model_keep_text(model, &model->info.entry) &&
                model_keep_text(model, &model->component);
    if ((kept ? model_add_file(model, file_retain(file), error) : fail_memory(error)) == 0 &&
        source_parse_generation(model, file, error) == 0 && file_check(file, error) == 0)
        return model;
    ztfs_close(model);
    return NULL;
}

ztfs_model *overlay_layer(ztfs_model *model, ztfs_error *error)
{
    ztfs_model *laid = lay_over(model, error);
    const struct generation_choice *at = &model->options.at;
    bool has_own_history = model->appendable && !model->options.overlay;
    /* A component that no commit has touched is the same in every generation of the whole. */
    bool is_unchanging = !has_own_history && (at->number == 0 || model->component);
    if (!laid || !at->is_given || laid->overlay || is_unchanging)
        return laid;
    ztfs_close(laid);
    if (!has_own_history) {
        ztfs_error_set(error, ENOENT, "%s: has had no commit, so its only generation is number 0",
                       model->info.entry);
        return NULL;
    }
    ztfs_model *earlier = earlier_source(model, error);
    laid = earlier ? lay_over(earlier, error) : NULL;
    ztfs_close(earlier);
    return laid;
}
