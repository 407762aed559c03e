#include "shortcuts.h"

#include "mount.h"
#include "util.h"

#include <sys/stat.h>

struct shortcut {
    pthread_mutex_t lock; /* guards the rest, and is held while the first open decides */
    unsigned opens;
    int id; /* 0 unless it is open and passes through */
};

static bool is_beneath(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* A mirror lists its files before it has parsed them, and so before it knows which changed. */
static bool shows_links(const struct mount *mount)
{
    return mount->options->links && !mount->mirror && !ztfs_is_remote(mount->options->source);
}

const char *shortcut_link(const struct mount *mount, const ztfs_part *part)
{
    const struct fs_options *options = mount->options;
    ztfs_original original;
    if (!shows_links(mount) || !part || !ztfs_find_original(&original, part))
        return NULL;
    /* A descriptor would mean nothing to the reader, and the mount may hide the file. */
    const char *path = original.path;
    bool leads_there = path[0] == '/' && !is_beneath(path, "/dev/fd") &&
                       !is_beneath(path, "/proc") && !is_beneath(path, options->mountpoint);
    return leads_there ? path : NULL;
}

/* ---- Passthrough --------------------------------------------------------------------------- */

struct shortcut *shortcut_new(void)
{
    struct shortcut *shortcut = malloc(sizeof *shortcut);
    if (shortcut)
        *shortcut = (struct shortcut){.lock = PTHREAD_MUTEX_INITIALIZER};
    return shortcut;
}

void shortcut_free(struct shortcut *shortcut)
{
    if (!shortcut)
        return;
    pthread_mutex_destroy(&shortcut->lock);
    free(shortcut);
}

static int check_possible(const struct mount *mount, ztfs_error *error)
{
    const struct shortcuts *shortcuts = &mount->shortcuts;
    if (!mount->options->passthrough)
        return fail(error, ENOTSUP, "-o passthrough was not given");
    if (shortcuts->obstacle)
        return fail(error, ENOTSUP, "%s", shortcuts->obstacle);
    return shortcuts->backer.open(shortcuts->backer.context, -1, error);
}

static int open_backing(const struct mount *mount, const ztfs_part *part, ztfs_original original,
                        ztfs_error *error)
{
    const struct backer *backer = &mount->shortcuts.backer;
    if (check_possible(mount, error))
        return -1;
    if (original.fd < 0)
        return fail(error, ENOTSUP, "the remote file is not all in the cache yet");
    /* The kernel would read on to the end of the backing file. */
    struct stat status;
    if (fstat(original.fd, &status) < 0 || (uint64_t)status.st_size != part->nbytes)
        return fail(error, ESTALE, "the source's file no longer has the size that it had");
    return backer->open(backer->context, original.fd, error);
}

static int decide(struct mount *mount, const ztfs_part *part)
{
    ztfs_original original;
    if (!ztfs_find_original(&original, part))
        return 0;
    ztfs_error refusal = {0};
    int id = open_backing(mount, part, original, &refusal);

    struct shortcuts *shortcuts = &mount->shortcuts;
    pthread_mutex_lock(&shortcuts->lock);
    shortcuts->refusal = refusal;
    pthread_mutex_unlock(&shortcuts->lock);
    return id < 0 ? 0 : id;
}

int shortcut_open(struct shortcut *shortcut, struct mount *mount, const ztfs_part *part,
                  ztfs_error *error)
{
    pthread_mutex_lock(&shortcut->lock);
    if (shortcut->opens++ == 0)
        shortcut->id = decide(mount, part);
    int id = shortcut->id;
    pthread_mutex_unlock(&shortcut->lock);
    /* No read will come by to be checked. */
    if (id > 0 && (ztfs_health(part, error) ||
                   (mount->options->model.verify != ZTFS_VERIFY_OFF && ztfs_check(part, error))))
        return -1;
    return id;
}

void shortcut_close(struct shortcut *shortcut, const struct mount *mount)
{
    const struct backer *backer = &mount->shortcuts.backer;
    pthread_mutex_lock(&shortcut->lock);
    if (--shortcut->opens == 0 && shortcut->id > 0)
        backer->close(backer->context, shortcut->id);
    pthread_mutex_unlock(&shortcut->lock);
}

/* ---- The status ---------------------------------------------------------------------------- */

static json_t *route(const char *path, const char *why)
{
    return json_pack("{s:s, s:s}", "path", path, "why", why);
}

static json_t *route_of_unchanged(struct mount *mount)
{
    if (shows_links(mount))
        return route("link", "a symbolic link leads to the source's file, if that has a path");
    ztfs_error refusal;
    if (check_possible(mount, &refusal) >= 0) {
        pthread_mutex_lock(&mount->shortcuts.lock);
        refusal = mount->shortcuts.refusal;
        pthread_mutex_unlock(&mount->shortcuts.lock);
    }
    return refusal.code ? route("ordinary", refusal.message)
                        : route("passthrough", "the kernel reads the source's file");
}

json_t *shortcuts_report(struct mount *mount)
{
    return json_pack("{s:o, s:o}", "unchanged", route_of_unchanged(mount), "other",
                     route("ordinary", "no file on disk holds the same bytes"));
}
