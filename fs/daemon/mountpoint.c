#include "mountpoint.h"

#include "attach.h"
#include "digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A daemon that was just unmounted needs milliseconds; one that still has users is not awaited. */
enum { PREDECESSOR_SECONDS = 1 };

char *path_up(char *path)
{
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
    return path;
}

static int append_component(char path[PATH_MAX], const char *name, size_t length, ztfs_error *error)
{
    size_t used = path[1] ? strlen(path) : 0;
    if (used + 1 + length >= PATH_MAX)
        return fail(error, ENAMETOOLONG, "%.200s...: %s", path, strerror(ENAMETOOLONG));
    snprintf(path + used, PATH_MAX - used, "/%.*s", (int)length, name);
    return 0;
}

int path_absolute(char out[PATH_MAX], const char *path, ztfs_error *error)
{
    if (!*path)
        return fail(error, ENOENT, "a path is empty");
    if (*path == '/')
        memcpy(out, "/", 2);
    else if (!getcwd(out, PATH_MAX))
        return fail_errno(error, "%s: no working directory", path);

    /* The working directory has no symlinks, so a leading ".." can be applied to its text. */
    bool leading = true;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 1 && path[0] == '.')
            continue;
        leading = leading && length == 2 && path[0] == '.' && path[1] == '.';
        if (leading)
            path_up(out);
        else if (append_component(out, path, length, error) < 0)
            return -1;
    }
    return 0;
}

int path_resolve(char out[PATH_MAX], const char *path, ztfs_error *error)
{
    char known[PATH_MAX];
    snprintf(known, sizeof known, "%s", path);
    while (!realpath(known, out)) {
        if ((errno != ENOENT && errno != ENOTCONN) || !known[1])
            return fail_errno(error, "%s", path);
        path_up(known);
    }
    const char *rest = path + strlen(known);
    rest += *rest == '/';
    return *rest ? append_component(out, rest, strlen(rest), error) : 0;
}

/* Compares a field of mountinfo, where blanks and backslashes are spelled in octal. */
static bool field_is(const char *field, const char *path)
{
    for (; *path; path++) {
        char spelled[5] = {*path};
        if (strchr(" \t\n\\", *path))
            snprintf(spelled, sizeof spelled, "\\%03o", (unsigned char)*path);
        if (strncmp(field, spelled, strlen(spelled)) != 0)
            return false;
        field += strlen(spelled);
    }
    return *field == ' ';
}

static const char *nth_field(const char *line, int n)
{
    for (; n > 0 && strchr(line, ' '); n--)
        line = strchr(line, ' ') + 1;
    return line;
}

/* A line reads: ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
int mountpoint_find(struct mounted *out, const char *path, ztfs_error *error)
{
    FILE *table = fopen("/proc/self/mountinfo", "re");
    if (!table)
        return fail(error, errno, "/proc/self/mountinfo: %s; mount /proc", strerror(errno));
    char own_option[32];
    snprintf(own_option, sizeof own_option, ",user_id=%u,", getuid());
    bool found = false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, table) > 0;) {
        if (!field_is(nth_field(line, 4), path))
            continue;
        char *colon;
        unsigned long device_major = strtoul(nth_field(line, 2), &colon, 10);
        out->device = makedev(device_major, strtoul(colon + 1, NULL, 10));
        out->is_own = strstr(strrchr(line, ' '), own_option) != NULL;
        found = strstr(line, " - fuse.ztfs ") != NULL;
    }
    free(line);
    fclose(table);
    return found;
}

dev_t mountpoint_device(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW, 0,
              &status) < 0)
        return 0;
    return makedev(status.stx_dev_major, status.stx_dev_minor);
}

bool mountpoint_is_stale(const char *path)
{
    struct statfs status;
    return statfs(path, &status) < 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

/* Whether walking `path` would enter the mount, on the way or through a symlink. */
static bool leads_through(const char *path, const char *mountpoint)
{
    size_t length = strlen(mountpoint);
    char step[PATH_MAX], resolved[PATH_MAX];
    ztfs_error ignored;
    for (snprintf(step, sizeof step, "%s", path); step[1]; path_up(step))
        if (path_resolve(resolved, step, &ignored) == 0 &&
            strncmp(resolved, mountpoint, length) == 0 &&
            (length == 1 || resolved[length] == '/' || resolved[length] == '\0'))
            return true;
    return false;
}

static int check_not_hidden(const char *path, const char *mountpoint, ztfs_error *error)
{
    if (*path == '/' && leads_through(path, mountpoint))
        return fail(error, EINVAL, "%s: a mount here would hide %s; choose another mount point",
                    mountpoint, path);
    return 0;
}

static int clear_stale(const char *path, ztfs_error *error)
{
    for (struct mounted stale; mountpoint_is_stale(path);) {
        if (mountpoint_find(&stale, path, error) != 1 || !stale.is_own)
            return fail(error, ENOTCONN,
                        "%s: a stale mount is here, whose daemon has died; clear it with "
                        "`fusermount3 -uz %s`",
                        path, path);
        if (detach(path, true, error) < 0)
            return mountpoint_is_stale(path) ? -1 : 0; /* its supervisor may have been quicker */
        log_line("%s: cleared a stale mount, whose daemon had died", path);
    }
    return 0;
}

int mountpoint_check(const struct plan *plan, ztfs_error *error)
{
    const char *path = plan->mountpoint;
    if (clear_stale(path, error) < 0)
        return -1;
    struct mounted live;
    if (mountpoint_find(&live, path, error) == 1)
        return fail(error, EBUSY, "%s: a model is already mounted here; `ztfs umount %s` ends that",
                    path, path);

    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return fail(error, ENOTDIR, "%s: the mount point is not a directory", path);
    if (check_not_hidden(plan->source, path, error) || check_not_hidden(plan->overlay, path, error))
        return -1;
    for (size_t i = 0; i < plan->input_count; i++)
        if (check_not_hidden(plan->inputs[i], path, error))
            return -1;

    /* After `fusermount3 -u`, the last daemon may still hold its target and this directory. */
    mountpoint_await(path, 0, PREDECESSOR_SECONDS);
    return 0;
}

int mountpoint_create(int *created, const char *path, ztfs_error *error)
{
    char step[PATH_MAX];
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        snprintf(step, sizeof step, "%.*s", (int)length, path);
        if (access(step, F_OK) == 0)
            continue;
        if (mkdir(step, 0755) == 0) {
            ++*created;
        } else if (errno != EEXIST) {
            ztfs_error_set(error, errno, "%s: cannot create the mount point: %s", path,
                           strerror(errno));
            mountpoint_remove(path_up(step), *created);
            *created = 0;
            return -1;
        }
    }
    return 0;
}

void mountpoint_remove(const char *path, int created)
{
    char step[PATH_MAX];
    snprintf(step, sizeof step, "%s", path);
    for (; created > 0 && rmdir(step) == 0; created--)
        path_up(step);
}

static int open_above(const char *path)
{
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", path);
    return open(path_up(above), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Each name in a directory has a range of bytes, and in it each device has one. 0 is all of it. */
static struct flock bytes_for(const char *path, dev_t device, short type)
{
    enum { MINOR_BITS = 20 };
    uint64_t range = xxh3_of(bytes_of(strrchr(path, '/'))) >> (MINOR_BITS + 2);
    return (struct flock){.l_type = type,
                          .l_start = (off_t)(range << MINOR_BITS | minor(device)),
                          .l_len = device ? 1 : 1 << MINOR_BITS};
}

void mountpoint_claim(const char *path, dev_t device)
{
    struct flock lock = bytes_for(path, device, F_RDLCK);
    fcntl(open_above(path), F_OFD_SETLK, &lock); /* the descriptor goes with the process */
}

static bool is_claimed(int directory, const char *path, dev_t device)
{
    struct flock lock = bytes_for(path, device, F_WRLCK);
    return fcntl(directory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* It polls, since blocking would take a write lock, which a directory cannot have. */
bool mountpoint_await(const char *path, dev_t device, int seconds)
{
    AUTO_CLOSE int directory = open_above(path);
    if (directory < 0)
        return true;
    long waited = 0; /* microseconds */
    bool claimed;
    while ((claimed = is_claimed(directory, path, device)) && waited < seconds * 1000000L) {
        long pause = waited < 200000 ? 200 + waited / 8 : 25000;
        usleep(pause);
        waited += pause;
    }
    return !claimed;
}
