/* Choosing where a model's commits go: to the .zt itself, to its overlay, or nowhere. */
#include "layers.h"
#include "sink.h"
#include "steps/overlay.h"

/*
 * Behind a link, as in a model cache, a file may be part of other models too. And an overlay, even
 * one that is being ignored, fits only the file as it is.
 */
static bool appends_in_place(const ztfs_model *source)
{
    struct stat status;
    return source->appendable && !source->options.overlay &&
           !has_own_overlay(source->store, source->info.entry) &&
           lstat(source->info.entry, &status) == 0 && status.st_nlink == 1 &&
           same_inode(&status, &source->files[0].file->status);
}

static bool takes_commits(const ztfs_model *source)
{
    const struct open_options *options = &source->options;
    bool has_place = options->overlay || !source->store;
    return !source->lone && options->step_count == 0 && !options->at.is_given && has_place;
}

ztfs_model *target_layer(ztfs_model *model, ztfs_error *error)
{
    const ztfs_model *source = model_base(model);
    if (!takes_commits(source))
        return ztfs_retain(model);
    if (appends_in_place(source)) {
        model->info.target = source->info.entry;
    } else if (!source->options.no_overlay && !(model->info.target = overlay_path(model))) {
        (void)fail_memory(error);
        return NULL;
    }
    return ztfs_retain(model);
}
