/* From the path that a user gave to a model's entry: its index, first split or sole file. */
#include "io/names.h"
#include "remote/remote.h"
#include "source.h"

#include <limits.h>
#include <stdio.h>

static int parse_entry(ztfs_model *model, struct file *file, ztfs_error *error)
{
    if (model_add_file(model, file, error) < 0)
        return -1;
    AUTO_FREE char *entry = path_settle(file->path);
    if (!entry)
        return fail_errno(error, "%s", file->path);
    model->info.entry = model_copy(model, entry, strlen(entry) + 1);
    if (!model->info.entry)
        return fail_memory(error);
    model->indexed = !format_by_content(file) && is_index(file);
    if (model->indexed)
        return index_parse(model, file, error);
    if (source_parse_file(model, file, error))
        return -1;
    const struct format *format = format_by_name(bytes_of(model->info.format));
    if (model->lone_shard || !format || !format->indexed || !is_shard_name(path_name(file->path)))
        return 0;
    model->lone_shard = true;
    return model_note(model, error, "showing the shard %s alone, since no index names it",
                      path_name(file->path));
}

int source_load_entry(ztfs_model *model, const char *path, ztfs_error *error)
{
    struct file *file;
    return file_open(&file, model->store, path, error) < 0 ? -1 : parse_entry(model, file, error);
}

static bool has_beside(ztfs_store *store, const char *path, const char *suffix)
{
    char other[PATH_MAX + NAME_MAX];
    snprintf(other, sizeof other, "%s%s", path, suffix);
    return path_may_exist(store, other);
}

bool has_own_overlay(ztfs_store *store, const char *path)
{
    return has_beside(store, path, OVERLAY_SUFFIX);
}

/* Those that are still to be committed count too. */
static bool has_own_edits(ztfs_store *store, const char *path)
{
    return has_own_overlay(store, path) || has_beside(store, path, OVERLAY_SUFFIX ".spool");
}

/* One shard of an unfinished download can still be looked at, and keeps the edits made to it. */
static int find_index(char **entry, ztfs_model *model, const struct file *shard, ztfs_error *error)
{
    bool complete;
    char *index = folder_find_index(shard->store, shard->path, &complete);
    if (!index || (complete && !has_own_edits(shard->store, shard->path))) {
        *entry = index;
        return 0;
    }
    model->lone_shard = true;
    int result =
        complete ? model_note(model, error,
                              "showing this shard alone, since it has an overlay of its own; %s is "
                              "the whole model",
                              path_name(index))
                 : model_note(model, error, "showing this shard alone, since %s names missing ones",
                              path_name(index));
    free(index);
    return result;
}

/* Leaves `*entry` NULL unless the file is a part of a model that has another entry. */
static int find_entry(char **entry, ztfs_model *model, struct file *file, ztfs_error *error)
{
    const struct format *format = format_by_content(file);
    if (format && format->indexed)
        return find_index(entry, model, file, error);
    if (!format || !format->find_first)
        return 0;
    if (!format_of(model, file, error))
        return -1;
    return format->find_first(entry, model, file, error) < 0 ? fail_within(error, "%s", file->path)
                                                             : 0;
}

static int load_file(ztfs_model *model, const char *path, ztfs_error *error)
{
    struct file *file;
    if (file_open(&file, model->store, path, error) < 0)
        return -1;
    AUTO_FREE char *entry = NULL;
    int result = find_entry(&entry, model, file, error);
    if (result == 0 && !entry)
        return parse_entry(model, file, error);
    file_close(file);
    if (result < 0)
        return -1;
    if (source_load_entry(model, entry, error) < 0)
        return fail_within(error, "%s is one part of a model", path);
    return model_note(model, error, "%s is one part of a model; showing all of %s", path_name(path),
                      path_name(entry));
}

static int set_folder(ztfs_model *model, const char *home, ztfs_error *error)
{
    AUTO_FREE char *real_home = path_real(model->store, home);
    if (!real_home)
        return fail_errno(error, "%s", home);
    model->folder = model_copy(model, real_home, strlen(real_home) + 1);
    return model->folder ? 0 : fail_memory(error);
}

int source_load_tree(ztfs_model *model, const char *folder, ztfs_error *error)
{
    AUTO_FREE char *home = NULL;
    if (!path_is_folder(model->store, folder))
        return fail(error, ENOTDIR, "%s: -o all needs a folder", folder);
    if (model->options.overlay)
        return fail(error, EINVAL, "%s: " ONE_OVERLAY, folder);
    if (formats_check(model->options.formats, error) < 0 ||
        folder_home(&home, model->store, folder, error) < 0)
        return fail_within(error, "%s", folder);
    return set_folder(model, home, error);
}

static bool is_read(const ztfs_model *model, const char *name)
{
    for (size_t i = 0; i < model->file_count; i++)
        if (same_text(path_name(model->files[i].file->path), name))
            return true;
    return false;
}

static bool has_other_model(const ztfs_model *model, const char *home)
{
    AUTO_LISTING struct listing listing = {0};
    (void)listing_read(&listing, model->store, home, NULL);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.names[i];
        if ((!format_by_any_extension(name) && !is_index_name(name)) || is_read(model, name))
            continue;
        AUTO_FREE char *path = path_join(home, name);
        if (path && is_model_file(model->store, path))
            return true;
    }
    return false;
}

static bool has_other_snapshot(ztfs_store *store, const char *folder, const char *home)
{
    AUTO_LISTING struct listing listing = {0};
    AUTO_FREE char *snapshots = same_text(folder, home) ? NULL : path_join(folder, "snapshots");
    return snapshots && listing_read(&listing, store, snapshots, NULL) == 0 && listing.count > 1;
}

static int load_folder(ztfs_model *model, const char *folder, ztfs_error *error)
{
    AUTO_FREE char *entry = NULL;
    AUTO_FREE char *home = NULL;
    if (folder_choose(&entry, &home, model->store, folder, error) < 0)
        return -1;
    if (set_folder(model, home, error) < 0 || load_file(model, entry, error) < 0)
        return -1;
    bool chose = has_other_model(model, home) || has_other_snapshot(model->store, folder, home);
    return chose ? model_note(model, error, "using %s", entry) : 0;
}

int source_load(ztfs_model *model, const char *path, ztfs_error *error)
{
    if (formats_check(model->options.formats, error) < 0)
        return fail_within(error, "%s", path);
    remote_forget_doubt();
    int result = path_is_folder(model->store, path) ? load_folder(model, path, error)
                                                    : load_file(model, path, error);
    return remote_doubt(error) ? -1 : result;
}
