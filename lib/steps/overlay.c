/* Laying a model's overlay, if it has one, over it. */
#include "overlay.h"

#include "encoding/cbor.h"
#include "follow.h"
#include "identity.h"
#include "io/names.h"
#include "layers.h"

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

static int parse_overlay(ztfs_model *model, const char *path, ztfs_error *error)
{
    struct file *file;
    ztfs_model *overlay = model->overlay = model_new(&model->options, model->pool.cache, error);
    if (!overlay || file_open(&file, store_of_overlay(model), path, error) < 0 ||
        model_add_file(overlay, file, error) < 0)
        return -1;
    const ztfs_model *source = model->parent;
    for (size_t i = 0; i < source->file_count; i++)
        if (file_same(file, source->files[i].file))
            return fail(error, EINVAL, "%s: a source cannot be its own overlay", path);

    if (source_parse_overlay(overlay, file, error) < 0 || model_finish(overlay, error) < 0)
        return fail_within(error, "the overlay %s (-o nooverlay ignores it)", path);
    if (!overlay->appendable)
        return fail(error, EINVAL, "%s: an overlay must be a .zt v2 model; -o nooverlay ignores it",
                    path);
    file_expect_streaming(file);
    return file_check(file, error);
}

static int check_source(ztfs_model *model, const char *path, ztfs_error *error)
{
    ztfs_bytes recorded = source_overlay_record(model->overlay, IDENTITY_KEY);
    if (recorded.size == 0 && model->options.overlay)
        return 0;
    if (recorded.size == 0)
        return fail(error, EINVAL,
                    "%s: this overlay does not record its source; use it anyway with "
                    "-o overlay=PATH, or ignore it with -o nooverlay",
                    path);

    enum identity_verdict verdict;
    if (identity_check(&verdict, recorded, model->parent, error) < 0)
        return -1;
    if (verdict == IDENTITY_UNKNOWN_VERSION)
        return fail(error, EINVAL, "%s: this overlay needs a newer ztfs; -o nooverlay ignores it",
                    path);
    if (verdict == IDENTITY_OTHER)
        return fail(error, EINVAL,
                    "%s: this overlay was made for a different model than %s; move it away, "
                    "ignore it with -o nooverlay, or name another with -o overlay=PATH",
                    path, model->info.entry);
    return 0;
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
    if (model_merge_attributes(model, overlay->attributes, error) < 0)
        return -1;
    if (overlay->object_count == 0)
        return model_note(model, error, "applying the overlay %s", model->info.overlay);
    return model_note(model, error, "applying the overlay %s (%zu tensor%s)", model->info.overlay,
                      overlay->object_count, overlay->object_count == 1 ? "" : "s");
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
        return fail_errno(error, "%s: cannot look for the overlay", path);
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

ztfs_model *overlay_layer(ztfs_model *model, ztfs_error *error)
{
    ztfs_model *derived = anchor_option(model, error) == 0 ? model_derive(model, error) : NULL;
    if (derived && lay(derived, error) < 0) {
        ztfs_close(derived);
        return NULL;
    }
    return derived;
}
