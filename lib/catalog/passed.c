/* The files of a tree that pass through as they are, and which of them an export may hold. */
#include "catalog.h"

#include <fnmatch.h>

#define OPEN_FILES_MAX 512 /* each holds a descriptor and a mapping */

/* A file that is opened for each read. */
struct closed_file {
    ztfs_storage storage;
    const char *path;
    struct stat status;
};

static bool is_untouched(const struct stat *then, const struct stat *now)
{
    return now->st_ino == then->st_ino && now->st_size == then->st_size &&
           now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* One that has grown still has the bytes that it had, as with any open file. */
static bool is_as_it_was(const struct closed_file *closed, const struct file *file)
{
    const struct stat *then = &closed->status, *now = &file->status;
    if (file->store)
        return now->st_size == then->st_size;
    bool grown = now->st_ino == then->st_ino && now->st_size > then->st_size;
    return now->st_dev == then->st_dev && (grown || is_untouched(then, now));
}

static int read_closed(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    const struct closed_file *closed = (const struct closed_file *)storage;
    struct file *file;
    if (file_open(&file, storage->model->store, closed->path, error))
        return -1;
    int result = is_as_it_was(closed, file)
                     ? file_read(file, out, offset, length, error) || file_check(file, error)
                     : fail(error, EIO, "%s was changed after its folder was read", closed->path);
    file_close(file);
    return result ? -1 : 0;
}

static bool is_same_closed(const ztfs_storage *a, const ztfs_storage *b)
{
    const struct closed_file *x = (const void *)a, *y = (const void *)b;
    return same_text(x->path, y->path) && is_untouched(&x->status, &y->status);
}

static const struct storage_ops closed_ops = {
    .encoding = "file", .read = read_closed, .same = is_same_closed};

static ztfs_storage *pass_closed(ztfs_model *tree, const char *path, ztfs_error *error)
{
    struct stat status;
    if (ztfs_stat(tree->store, path, &status)) {
        (void)fail_errno(error, "%s", path);
        return NULL;
    }
    struct closed_file *closed =
        storage_new(tree, sizeof *closed, &closed_ops, NULL, (uint64_t)status.st_size, error);
    if (!closed)
        return NULL;
    closed->path = path;
    closed->status = status;
    if (!model_keep_text(tree, &closed->path)) {
        (void)fail_memory(error);
        return NULL;
    }
    return model_add_path(tree, closed->path, error) ||
                   model_keep_state(tree, closed->path, &closed->status, error)
               ? NULL
               : &closed->storage;
}

ztfs_storage *passed_file(ztfs_model *tree, const char *path, ztfs_error *error)
{
    if (tree->file_count >= OPEN_FILES_MAX)
        return pass_closed(tree, path, error);
    struct file *file;
    if (file_open(&file, tree->store, path, error) || model_add_file(tree, file, error))
        return NULL;
    return storage_raw(tree, file, 0, file->size, error);
}

const char *passed_file_path(const ztfs_storage *content)
{
    if (content->ops == &closed_ops)
        return ((const struct closed_file *)content)->path;
    bool is_whole = storage_mapped(content) && content->size == content->file->size;
    return is_whole ? content->file->path : NULL;
}

/* The layers list the very strings that their files own. */
static const struct stat *status_at(const ztfs_model *model, const char *path)
{
    const struct stat *status = model ? model_state(model, path) : NULL;
    if (!model || status)
        return status;
    for (size_t i = 0; i < model->file_count; i++)
        if (model->files[i].file->path == path)
            return &model->files[i].file->status;
    const ztfs_model *below[] = {model->parent, model->overlay, model->inputs, model->next_input};
    for (size_t i = 0; !status && i < COUNT_OF(below); i++)
        status = status_at(below[i], path);
    return status;
}

void ztfs_file_status(struct stat *out, const ztfs_model *model, size_t index)
{
    const struct stat *status = status_at(model, model->info.files[index]);
    *out = status ? *status : (struct stat){0};
}

/* In a Hugging Face cache, NAME/snapshots/REVISION/ holds links into NAME/blobs/. */
static bool is_own_blob(const char *root, const char *real)
{
    const char *snapshots = NULL;
    for (const char *at = root; (at = strstr(at, "/snapshots/")); at++)
        snapshots = at;
    size_t cache = snapshots ? snapshots - root : 0;
    return snapshots && strncmp(real, root, cache) == 0 &&
           fnmatch("/blobs/[!.]*", real + cache, FNM_PATHNAME) == 0;
}

/* People upload exports, and a stranger's link could make that the upload of their secrets. */
const char *why_private(ztfs_store *store, const char *root, const char *path)
{
    if (*path_name(path) == '.')
        return "its name starts with a dot";
    if (store)
        return NULL;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return "it is a link that cannot be followed";
    size_t length = root[1] ? strlen(root) : 0;
    if (strncmp(real, root, length) == 0 && (real[length] == '/' || !real[length]))
        return strstr(real + length, "/.") ? "it is a link to a hidden file" : NULL;
    return is_own_blob(root, real) ? NULL : "it is a link out of the folder";
}
