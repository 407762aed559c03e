/*
 * Passes the other files of a model's folder through a view, so that the mount can be loaded.
 *
 * Other weights are left out: a loader might prefer them, and they lack the overlay. So are their
 * indexes, which would name absent files.
 */
#include "io/names.h"
#include "view.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>

#define ENTRIES_MAX                                                                                \
    2000 /* of files and folders passed; each file holds a descriptor and a mapping */

/* These hold weights whatever their stem is. */
static const char *const weight_patterns[] = {
    "*.safetensors", "*.gguf",       "*.zt",           "*.h5",
    "*.hdf5",        "*.keras",      "*.onnx",         "*.onnx[._]data*",
    "*.ckpt",        "*.ckpt.*",     "*.msgpack",      "*.ot",
    "*.tflite",      "*.nemo",       "*.pt2",          "*.distcp",
    "*.pdparams",    "*.index.json", "*.index.*.json", NULL,
};

/* These also hold tokenizers, voices and training arguments, so the stem must speak of weights. */
static const char *const ambiguous_patterns[] = {"*.bin", "*.pt", "*.pth", "*.pkl", "*.npz", NULL};
static const char *const weight_stems[] = {
    "*model*", "*weights*", "consolidated*", "checkpoint*", "optimizer*", NULL,
};

/* Staging's own. */
static const char *const private_patterns[] = {"*.overlay.zt", "*.spool", NULL};

struct walk {
    ztfs_model *view;
    char **folders; /* still to list, each empty or ending in "/"; so the top comes first */
    size_t folder_count, folder_capacity;
    const char **taken; /* sorted: the view's files, and the source's that it stands for */
    size_t taken_count;
    dev_t device;
    size_t entries;
    const struct view_request *request;
    struct tally weights, outdated;
};

static bool matches(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

/* sentence-transformers keeps further layers of the model in folders such as 2_Dense/. */
static bool is_other_weights(const char *path)
{
    size_t digits = strspn(path, "0123456789");
    if (digits > 0 && path[digits] == '_' && strchr(path, '/'))
        return false;
    const char *name = basename(path);
    return matches(name, weight_patterns) ||
           (matches(name, ambiguous_patterns) && matches(name, weight_stems));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_taken(const struct walk *walk, const char *path)
{
    return bsearch(&path, walk->taken, walk->taken_count, sizeof(char *), compare_names);
}

static int list_taken(struct walk *walk, ztfs_error *error)
{
    const ztfs_info *view = &walk->view->info;
    const ztfs_model *base = model_base(walk->view);
    walk->taken = calloc(view->object_count + base->file_count + 1, sizeof(char *));
    if (!walk->taken)
        return fail_memory(error);
    for (size_t i = 0; i < view->object_count; i++)
        walk->taken[walk->taken_count++] = view->objects[i]->name;
    for (size_t i = 0; i < base->file_count; i++)
        if (!(walk->taken[walk->taken_count++] = view_path_of(walk->view, base->files[i].file)))
            return fail_memory(error);
    qsort(walk->taken, walk->taken_count, sizeof(char *), compare_names);
    return 0;
}

static int queue_folder(struct walk *walk, const char *path, ztfs_error *error)
{
    if (!array_grow(&walk->folders, &walk->folder_capacity, walk->folder_count, sizeof(char *)) ||
        asprintf(&walk->folders[walk->folder_count], "%s%s", path, *path ? "/" : "") < 0)
        return fail_memory(error);
    walk->folder_count++;
    return 0;
}

static bool is_overlay(const ztfs_model *model, const struct file *file)
{
    while (model && !model->overlay)
        model = model->parent;
    return model && model->overlay->file_count > 0 &&
           file_same(model->overlay->files[0].file, file);
}

/* A mount is useful without such a file, but a copy would stay incomplete for good. */
static int skip_unreadable(const struct walk *walk, const char *path, ztfs_error *error)
{
    ztfs_error cause = *error;
    if (walk->request->if_lost)
        return fail(error, cause.code, LOST, path, cause.message, walk->request->if_lost);
    return model_skip(walk->view, bytes_of(path), error, "%s", cause.message);
}

static int pass_file(struct walk *walk, const char *path, const char *full_path, ztfs_error *error)
{
    struct file *file = NULL;
    if (side_file_known(walk->view, path))
        return view_add_side_file(walk->view, path, error);
    if (file_open(&file, walk->view->store, full_path, error))
        return skip_unreadable(walk, path, error);
    if (is_overlay(walk->view, file)) {
        file_close(file);
        return 0;
    }
    if (model_add_file(walk->view, file, error))
        return -1;
    ztfs_storage *content = storage_raw(walk->view, file, 0, file->size, error);
    return content ? view_add_file(walk->view, path, &content, 1, error) : -1;
}

/* Asks no filesystem for fresh attributes, since the mount itself may lie in the folder. */
static int look_at(struct glance *status, ztfs_store *store, const char *path, int flags)
{
    if (!store)
        return glance_at(status, AT_FDCWD, path, flags);
    struct stat remote = {0};
    int result = ztfs_stat(store, path, &remote);
    *status = (struct glance){.type = remote.st_mode & S_IFMT};
    return result;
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
static const char *why_private(ztfs_store *store, const char *root, const char *path,
                               const char *full_path)
{
    if (*basename(path) == '.')
        return "its name starts with a dot";
    AUTO_FREE char *real = path_real(store, full_path);
    if (!real)
        return "it is a link that cannot be followed";
    size_t length = root[1] ? strlen(root) : 0;
    if (strncmp(real, root, length) == 0 && real[length] == '/')
        return strstr(real + length, "/.") ? "it is a link to a hidden file" : NULL;
    return is_own_blob(root, real) ? NULL : "it is a link out of the folder";
}

static int pass_entry(struct walk *walk, const char *path, const char *full_path, ztfs_error *error)
{
    if (matches(basename(path), private_patterns) || is_taken(walk, path))
        return 0;
    struct glance status;
    bool is_folder = look_at(&status, walk->view->store, full_path, AT_SYMLINK_NOFOLLOW) == 0 &&
                     S_ISDIR(status.type);
    if (is_folder && status.device != walk->device)
        return 0;
    const char *why =
        walk->request->to_share
            ? why_private(walk->view->store, model_base(walk->view)->folder, path, full_path)
            : NULL;
    if (why)
        return model_skip(walk->view, bytes_of(path), error, "%s", why);
    if (is_folder && *basename(path) == '.')
        return 0;
    const struct side_file *known = side_file_known(walk->view, path);
    bool outdated = known && !known->content && !known->fault;
    if (!is_folder && (outdated || is_other_weights(path))) {
        tally_add_bytes(outdated ? &walk->outdated : &walk->weights, walk->view, bytes_of(path));
        return 0;
    }
    if (++walk->entries > ENTRIES_MAX)
        return model_note(
            walk->view, error,
            "the folder has more than %d other entries; '%s' and the rest are left out",
            ENTRIES_MAX, path);
    if (is_folder)
        return queue_folder(walk, path, error);
    if (look_at(&status, walk->view->store, full_path, 0) == 0 && !S_ISREG(status.type))
        return model_skip(walk->view, bytes_of(path), error, "neither a file nor a link to one");
    return pass_file(walk, path, full_path, error);
}

static int pass_folder(struct walk *walk, const char *folder, ztfs_error *error)
{
    const char *root = model_base(walk->view)->folder;
    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s/%s", root, folder);
    if (path.failed)
        return fail_memory(error);
    AUTO_LISTING struct listing entries = {0};
    if (listing_read_all(&entries, walk->view->store, (const char *)path.data)) {
        ztfs_error_set(error, errno, "%m");
        return skip_unreadable(walk, *folder ? folder : "./", error);
    }

    size_t folder_size = path.size;
    for (size_t i = 0; i < entries.count && walk->entries <= ENTRIES_MAX; i++) {
        path.size = folder_size;
        buffer_printf(&path, "%s", entries.names[i]);
        if (path.failed)
            return fail_memory(error);
        const char *full_path = (const char *)path.data;
        if (pass_entry(walk, full_path + strlen(root) + 1, full_path, error))
            return -1;
    }
    return 0;
}

static int pass_all(struct walk *walk, ztfs_error *error)
{
    if (list_taken(walk, error) || queue_folder(walk, "", error))
        return -1;
    for (size_t i = 0; i < walk->folder_count && walk->entries <= ENTRIES_MAX; i++)
        if (pass_folder(walk, walk->folders[i], error))
            return -1;
    if (tally_note(&walk->weights, walk->view, error, "other weights are left out of the view"))
        return -1;
    return tally_note(&walk->outdated, walk->view, error, "files that no longer hold are left out");
}

int view_add_folder(ztfs_model *view, const struct view_request *request, ztfs_error *error)
{
    const char *root = model_base(view)->folder;
    if (!root)
        return 0;
    struct glance status;
    if (look_at(&status, view->store, root, 0))
        return fail_errno(error, "%s", root);

    struct walk walk = {.view = view, .device = status.device, .request = request};
    int result = pass_all(&walk, error);
    for (size_t i = 0; i < walk.folder_count; i++)
        free(walk.folders[i]);
    free(walk.folders);
    free(walk.taken);
    return result;
}
