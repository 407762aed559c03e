/*
 * The files stay drafts, with no names, until all are written, so a kill leaves nothing. They are
 * then named in a hidden folder, which one rename makes the output.
 *
 * An empty folder that exists is not replaced, since it may be a mount point or someone's working
 * directory, and has its own permissions. The drafts get their names right in it.
 */
#include "folder.h"

#include "catalog/catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>

struct made {
    char *path; /* from the place's directory */
    bool is_folder;
};

struct assembly {
    const ztfs_info *files;
    const char *source_folder; /* or NULL */
    struct audience audience;
    struct destination place; /* in the output if that exists, and otherwise beside it */
    char hidden[32];          /* the hidden folder and a slash, or empty */

    struct draft *drafts; /* one for each file */
    size_t named;         /* how many of them have their names */
    struct made *made;    /* in order, to be taken back after a failure */
    size_t made_count, made_capacity;
};

static char *without_last_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return strndup(path, length);
}

static int check_vacant(const char *path, ztfs_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : fail_errno(error, "%s", path);
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            result = fail(error, ENOTEMPTY, "%s: must be absent or empty, but holds '%s'", path,
                          entry->d_name);
    closedir(folder);
    return result;
}

int folder_check(const char *path, const ztfs_model *tensors, ztfs_error *error)
{
    if (check_vacant(path, error))
        return -1;
    AUTO_FREE char *bare = without_last_slashes(path);
    if (!bare)
        return fail_memory(error);
    struct stat status;
    AUTO_FREE char *real = lstat(bare, &status) == 0 ? realpath(bare, NULL) : path_settle(bare);
    if (!real)
        return fail_errno(error, "%s", path);
    const char *source = tensors->folder;
    if (source && bytes_start_with(bytes_of(real), source) && real[strlen(source)] == '/')
        return fail(error, EINVAL, "%s: lies in the source's folder; choose one outside it", path);
    return 0;
}

/* ---- Names --------------------------------------------------------------------------------- */

/* With -o view=npy a path is a tensor's name, which a stranger chose. */
static int check_path(const struct assembly *all, const char *path, ztfs_error *error)
{
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (length > NAME_MAX || (length <= 2 && strspn(part, ".") >= length))
            return fail(error, EINVAL,
                        "%s: '%.200s' cannot be a path in it; change the name with -o rename=",
                        all->place.path, path);
        if (!*(part += length))
            return 0;
    }
}

/* Makes room to record it, so that nothing can be made and then forgotten. */
static char *plan_entry(struct assembly *all, const char *path, size_t length)
{
    if (!array_grow(&all->made, &all->made_capacity, all->made_count, sizeof *all->made))
        return NULL;
    return strndup(path, length);
}

static int make_folders_of(struct assembly *all, const char *path, ztfs_error *error)
{
    mode_t mode = all->audience.mode | (all->audience.mode & 0444) >> 2;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *folder = plan_entry(all, path, slash - path);
        if (!folder)
            return fail_memory(error);
        if (mkdirat(all->place.directory, folder, mode) == 0) {
            all->made[all->made_count++] = (struct made){folder, true};
            folder = NULL;
        } else if (errno != EEXIST) {
            return fail_errno(error, "%s: cannot create a folder", all->place.path);
        }
    }
    return 0;
}

static int name_drafts(struct assembly *all, size_t end, ztfs_error *error)
{
    for (; all->named < end; all->named++) {
        AUTO_BUFFER struct buffer joined = {0};
        buffer_printf(&joined, "%s%s", all->hidden, all->files->objects[all->named]->name);
        if (joined.failed)
            return fail_memory(error);
        if (make_folders_of(all, (const char *)joined.data, error))
            return -1;
        AUTO_FREE char *path = plan_entry(all, (const char *)joined.data, joined.size);
        if (!path)
            return fail_memory(error);
        if (draft_publish(&all->drafts[all->named], path, false, error))
            return -1;
        all->made[all->made_count++] = (struct made){path, false};
        path = NULL;
        draft_close(&all->drafts[all->named]);
    }
    return 0;
}

static int sync_folders(const struct assembly *all, ztfs_error *error)
{
    for (size_t i = 0; i < all->made_count; i++) {
        if (!all->made[i].is_folder)
            continue;
        AUTO_CLOSE int fd =
            openat(all->place.directory, all->made[i].path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "%s: cannot open a folder", all->place.path);
        if (destination_sync(&(struct destination){.path = all->place.path, .directory = fd},
                             error))
            return -1;
    }
    return 0;
}

/* ---- Writing ------------------------------------------------------------------------------- */

static int write_draft(struct assembly *all, size_t index, struct meter *meter, ztfs_error *error)
{
    const ztfs_object *file = all->files->objects[index];
    struct audience audience = all->audience;
    if (all->source_folder) {
        AUTO_FREE char *original = path_join(all->source_folder, file->name);
        if (!original)
            return fail_memory(error);
        /* The folders on the way count too. */
        for (char *end = strchr(original, '\0'); end > original + strlen(all->source_folder);
             end = strrchr(original, '/')) {
            *end = '\0';
            audience_narrow(&audience, original);
        }
    }
    if (passed_file_path(file->parts->storage))
        audience_narrow(&audience, passed_file_path(file->parts->storage));
    if (draft_open_for(&all->drafts[index], &all->place, audience, error))
        return -1;
    return pour(&all->drafts[index], file->parts->storage, meter, error);
}

/* Each draft holds a descriptor. Only an export of very many files must name some early. */
static size_t drafts_max(void)
{
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 4;
}

static int assemble(struct assembly *all, struct meter *meter, ztfs_error *error)
{
    size_t count = all->files->object_count, most = drafts_max();
    for (size_t i = 0; i < count; i++)
        if (check_path(all, all->files->objects[i]->name, error))
            return -1;
    for (size_t i = 0; i < count; i++)
        if ((i - all->named > most && name_drafts(all, i, error)) ||
            write_draft(all, i, meter, error))
            return -1;
    if (make_folders_of(all, all->hidden, error) || name_drafts(all, count, error) ||
        sync_folders(all, error))
        return -1;

    int directory = all->place.directory;
    if (!*all->hidden)
        return destination_sync(&all->place, error);
    if (renameat(directory, all->hidden, directory, all->place.name) < 0)
        return fail_errno(error, "%s: cannot create", all->place.path);
    return destination_sync(&all->place, error);
}

static int open_place(struct assembly *all, const char *path, const char *bare, ztfs_error *error)
{
    int existing = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (existing >= 0) {
        all->place = (struct destination){path, strchr(path, '\0'), existing};
        return 0;
    }
    uint64_t number;
    if (errno != ENOENT || getentropy(&number, sizeof number) < 0)
        return fail_errno(error, "%s", path);
    snprintf(all->hidden, sizeof all->hidden, ".ztfs-%016" PRIx64 ".tmp/", number);
    return destination_open(&all->place, bare, error);
}

int folder_write(const char *path, ztfs_model *files, struct meter *meter, ztfs_error *error)
{
    AUTO_FREE char *bare = without_last_slashes(path);
    AUTO_FREE struct draft *drafts = calloc(files->info.object_count + 1, sizeof *drafts);
    if (!bare || !drafts)
        return fail_memory(error);
    struct assembly all = {
        .files = &files->info,
        .source_folder = files->folder,
        .audience = audience_of(ztfs_tensors(files)),
        .drafts = drafts,
    };
    for (const ztfs_model *other = files->inputs; other; other = other->next_input)
        for (size_t i = 0; i < other->parent->info.file_count; i++)
            audience_narrow(&all.audience, other->parent->info.files[i]);
    if (all.source_folder)
        audience_narrow(&all.audience, all.source_folder);
    if (check_vacant(path, error) || open_place(&all, path, bare, error))
        return -1;

    int result = assemble(&all, meter, error);
    for (size_t i = all.named; i < files->info.object_count; i++)
        draft_close(&drafts[i]);
    while (all.made_count > 0) {
        struct made made = all.made[--all.made_count];
        if (result)
            unlinkat(all.place.directory, made.path, made.is_folder ? AT_REMOVEDIR : 0);
        free(made.path);
    }
    free(all.made);
    close(all.place.directory);
    return result;
}
