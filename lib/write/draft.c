#include "draft.h"

#include "layers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

/* A name is taken only by the litter of a killed process that had our id. */
#define NAME_ATTEMPTS 10000

int destination_open(struct destination *out, const char *path, ztfs_error *error)
{
    if (ztfs_is_remote(path))
        return fail(error, EROFS, "%s: ztfs uploads nothing; write to a local path", path);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name)
        return fail(error, EISDIR, "%s: not the name of a file", path);
    AUTO_FREE char *folder = slash ? strndup(path, name - path) : strdup(".");
    if (!folder)
        return fail_memory(error);
    int directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return fail_errno(error, "%s: cannot open its folder", path);
    *out = (struct destination){path, name, directory};
    return 0;
}

int destination_sync(const struct destination *place, ztfs_error *error)
{
    /* EINVAL is the answer of a filesystem that has no such thing. */
    if (sync_file(place->directory) < 0 && errno != EINVAL)
        return fail_errno(error, "%s: cannot sync its folder", place->path);
    return 0;
}

int destination_check_unedited(const struct destination *place, ztfs_error *error)
{
    static const struct {
        const char *suffix, *what;
    } companions[] = {{OVERLAY_SUFFIX, "an overlay"},
                      {".spool", "a spool of pending files"},
                      {OVERLAY_SUFFIX ".spool", "a spool of pending files"}};
    for (size_t i = 0; i < COUNT_OF(companions); i++) {
        char name[2 * NAME_MAX];
        struct stat status;
        snprintf(name, sizeof name, "%s%s", place->name, companions[i].suffix);
        if (fstatat(place->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            return fail(error, EEXIST,
                        "%s: has %s, %s, which would apply to the new file; move that away, or "
                        "choose another name for the output",
                        place->path, companions[i].what, name);
    }
    return 0;
}

static const char *descriptor_path(char out[32], int fd)
{
    snprintf(out, 32, "/proc/self/fd/%d", fd);
    return out;
}

static int link_nameless(const struct draft *draft, const char *name)
{
    char path[32];
    return linkat(AT_FDCWD, descriptor_path(path, draft->fd), draft->place->directory, name,
                  AT_SYMLINK_FOLLOW);
}

/* Links the open draft, or else creates it, under an unused hidden name. Sets errno. */
static int take_hidden_name(struct draft *draft, mode_t mode)
{
    static atomic_uint serial;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        snprintf(draft->hidden_name, sizeof draft->hidden_name, ".ztfs-%d-%u.tmp", getpid(),
                 serial++);
        if (draft->fd >= 0 ? link_nameless(draft, draft->hidden_name) == 0
                           : (draft->fd = openat(draft->place->directory, draft->hidden_name,
                                                 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0)
            return 0;
        if (errno != EEXIST)
            break;
    }
    draft->hidden_name[0] = '\0';
    return -1;
}

int draft_open(struct draft *out, const struct destination *place, mode_t mode, ztfs_error *error)
{
    struct draft draft = {.place = place};
    char path[32];
    draft.fd = open_nameless(place->directory, mode);
    if (draft.fd >= 0 && access(descriptor_path(path, draft.fd), F_OK) < 0) {
        close(draft.fd);
        draft.fd = -1;
    }
    if (draft.fd < 0 && take_hidden_name(&draft, mode) < 0)
        return fail_errno(error, "%s: cannot create a file in its folder", place->path);
    *out = draft;
    return 0;
}

int draft_open_for(struct draft *out, const struct destination *place, struct audience audience,
                   ztfs_error *error)
{
    if (draft_open(out, place, audience.mode, error) < 0)
        return -1;
    if (audience.mode == mode_for_any_group(audience.mode) ||
        fchown(out->fd, (uid_t)-1, audience.group) == 0)
        return 0;
    draft_close(out);
    return draft_open(out, place, mode_for_any_group(audience.mode), error);
}

int draft_sync(const struct draft *draft, ztfs_error *error)
{
    return sync_file(draft->fd) < 0 ? fail_errno(error, "%s: cannot sync", draft->place->path) : 0;
}

/* Sets errno. */
static int rename_hidden(struct draft *draft, const char *name, bool replace)
{
    int directory = draft->place->directory;
    if (rename_within(directory, draft->hidden_name, name, replace) < 0) {
        /* NFS lacks the flag, but a link refuses a taken name just as well. */
        if (replace || errno != EINVAL ||
            linkat(directory, draft->hidden_name, directory, name, 0) < 0)
            return -1;
        unlinkat(directory, draft->hidden_name, 0);
    }
    draft->hidden_name[0] = '\0';
    return 0;
}

int draft_publish(struct draft *draft, const char *name, bool replace, ztfs_error *error)
{
    if (!draft->hidden_name[0]) {
        if (link_nameless(draft, name) == 0)
            return 0;
        if (errno == EEXIST && replace)
            (void)take_hidden_name(draft, 0);
    }
    if (draft->hidden_name[0] && rename_hidden(draft, name, replace) == 0)
        return 0;
    const struct destination *place = draft->place;
    return fail_errno(error, "%.*s%s: cannot create", (int)(place->name - place->path), place->path,
                      name);
}

void draft_close(struct draft *draft)
{
    if (!draft->place)
        return;
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->hidden_name[0])
        unlinkat(draft->place->directory, draft->hidden_name, 0);
    draft->place = NULL;
}
