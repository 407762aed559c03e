/* An export writes what a view shows: to one file, or to a folder. */
#include "export.h"

#include "catalog/catalog.h"
#include "folder.h"
#include "layers.h"

struct ztfs_export {
    ztfs_model *files;
    char path[];
};

static bool names_folder(const char *path)
{
    return name_ends_with(path, "/");
}

bool ztfs_is_export_path(const char *path)
{
    const struct format *format = format_by_extension(path);
    return names_folder(path) || (format && format->view != ZTFS_VIEW_TENSORS);
}

int export_check_not_input(const char *path, const ztfs_info *source, ztfs_error *error)
{
    struct stat output, input;
    if (stat(path, &output) < 0)
        return 0;
    for (size_t i = 0; i < source->file_count; i++)
        if (stat(source->files[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(error, EINVAL,
                        "%s: is one of the inputs; choose another name for the output", path);
    return 0;
}

/* A symbolic link is replaced, and what it points to is left alone. */
static int check_replaceable(const struct destination *place, const ztfs_info *source,
                             ztfs_error *error)
{
    struct stat output;
    if (destination_check_unedited(place, error))
        return -1;
    if (stat(place->path, &output) < 0)
        return errno == ENOENT ? 0 : fail_errno(error, "%s", place->path);
    if (!S_ISREG(output.st_mode))
        return fail(error, S_ISDIR(output.st_mode) ? EISDIR : EINVAL,
                    "%s: exists, and is not a regular file", place->path);
    return export_check_not_input(place->path, source, error);
}

static int write_at(const struct destination *place, ztfs_model *files, struct meter *meter,
                    ztfs_error *error)
{
    AUTO_DRAFT struct draft draft = {0};
    struct audience audience = audience_of(files);
    audience_narrow(&audience, place->path);
    if (check_replaceable(place, &files->info, error) ||
        draft_open_for(&draft, place, audience, error) ||
        pour(&draft, files->info.objects[0]->parts->storage, meter, error) ||
        destination_check_unedited(place, error) || draft_publish(&draft, place->name, true, error))
        return -1;
    return destination_sync(place, error);
}

static int write_file(const char *path, ztfs_model *files, struct meter *meter, ztfs_error *error)
{
    struct destination place;
    if (destination_open(&place, path, error))
        return -1;
    int result = write_at(&place, files, meter, error);
    close(place.directory);
    return result;
}

/* A file's extension chooses the view. The source's own will do if it is of that kind. */
static int choose_file_view(struct view_request *request, const char *path,
                            const ztfs_model *tensors, ztfs_error *error)
{
    const struct format *format = format_by_extension(path);
    if (!ztfs_is_export_path(path))
        return fail(error, EINVAL,
                    "%s: an export is a .safetensors or .gguf file, or a folder that ends in /",
                    path);
    if (request->shard_size > 0)
        return fail(error, EINVAL, "%s: shards need a folder; name one, with / at its end", path);
    if (request->view == ZTFS_VIEW_TENSORS)
        request->view = format->view;
    if (request->view == format->view ||
        (request->view == ZTFS_VIEW_SOURCE && same_text(tensors->info.format, format->name) &&
         tensors->stored->file_count == 1))
        return 0;
    return fail(error, EINVAL,
                "%s: that view is not one %s file; leave -o view out, or name a folder", path,
                format->name);
}

/* The one file, with a note of what stays behind. */
static ztfs_model *view_as_file(ztfs_model *tensors, const struct view_request *request,
                                ztfs_error *error)
{
    ztfs_model *view = view_make(tensors, request, error);
    if (!view)
        return NULL;
    AUTO_FREE char *note = ztfs_left_behind(ztfs_tensors(view), request->view == ZTFS_VIEW_GGUF);
    int result = !note ? fail_memory(error) : *note ? model_note(view, error, "%s", note) : 0;
    if (result == 0)
        return view;
    ztfs_close(view);
    return NULL;
}

static int make_plan(ztfs_export **out, ztfs_model *model, const char *path,
                     ztfs_export_options chosen, bool all, ztfs_error *error)
{
    ztfs_model *tensors = ztfs_tensors(model);
    struct view_request request = {
        .view = chosen.view != ZTFS_VIEW_TENSORS ? chosen.view : model->options.view,
        .shard_size = chosen.shard_size,
        .if_lost = chosen.skip_unsupported ? NULL : "--skip-unsupported goes on without it",
        .to_share = true,
        .all = all,
    };
    if (names_folder(path) ? folder_check(path, tensors, error)
                           : choose_file_view(&request, path, tensors, error))
        return -1;
    if (request.view == ZTFS_VIEW_TENSORS)
        request.view = ZTFS_VIEW_SOURCE;

    ztfs_export *plan = malloc(sizeof *plan + strlen(path) + 1);
    if (!plan)
        return fail_memory(error);
    memcpy(plan->path, path, strlen(path) + 1);
    plan->files = (names_folder(path) ? assemble_view : view_as_file)(tensors, &request, error);
    if (!plan->files) {
        free(plan);
        return -1;
    }
    *out = plan;
    return 0;
}

int ztfs_export_plan(ztfs_export **out, ztfs_model *model, const char *path,
                     const ztfs_export_options *options, ztfs_error *error)
{
    return make_plan(out, model, path, options ? *options : (ztfs_export_options){0}, false, error);
}

int ztfs_export_plan_source(ztfs_export **out, const char *source, const struct fs_options *given,
                            const char *path, const ztfs_export_options *options, ztfs_error *error)
{
    if (given->all && !names_folder(path))
        return fail(error, EINVAL, "%s: -o all needs a folder; name one, with / at its end", path);
    struct open_options opening = given->model;
    opening.view = ZTFS_VIEW_TENSORS;
    if (names_folder(path))
        opening.view = options->view != ZTFS_VIEW_TENSORS ? options->view : ZTFS_VIEW_SOURCE;
    ztfs_model *tensors;
    if (names_folder(path) ? open_tree_top(&tensors, source, &opening, given->all, error)
                           : ztfs_open_with(&tensors, source, &opening, error))
        return -1;
    int result = make_plan(out, tensors, path, *options, given->all, error);
    ztfs_close(tensors);
    return result;
}

const ztfs_model *ztfs_export_files(const ztfs_export *plan)
{
    return plan->files;
}

int ztfs_export_commit(ztfs_export *plan, const ztfs_progress *progress, ztfs_error *error)
{
    struct meter meter = {.progress = progress};
    for (size_t i = 0; i < plan->files->info.object_count; i++)
        meter.total += plan->files->info.objects[i]->parts->nbytes;
    return (names_folder(plan->path) ? folder_write : write_file)(plan->path, plan->files, &meter,
                                                                  error);
}

void ztfs_export_free(ztfs_export *plan)
{
    if (plan)
        ztfs_close(plan->files);
    free(plan);
}
