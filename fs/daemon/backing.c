#include "backing.h"

#include "util.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* As in <linux/fuse.h> from 6.9 on. libfuse makes these calls only for a request in hand. */
struct backing_map {
    int32_t fd;
    uint32_t flags;
    uint64_t padding;
};
enum { MISC_MAJOR = 10, FUSE_MINOR = 229 };
#define BACKING_OPEN _IOW(FUSE_MINOR, 1, struct backing_map)
#define BACKING_CLOSE _IOW(FUSE_MINOR, 2, uint32_t)

static bool is_fuse(int device)
{
    struct stat status;
    return fstat(device, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(MISC_MAJOR, FUSE_MINOR);
}

/* Landlock lets the server open any file with O_PATH, and the kernel would read that as root. */
static int check_readable(int fd, ztfs_error *error)
{
    struct stat status;
    int flags = fcntl(fd, F_GETFL);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || (flags & O_PATH) ||
        (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_ACCMODE)
        return fail(error, EPERM, "only a file that is open for reading can be passed through");
    return 0;
}

int backing_open(int device, int fd, ztfs_error *error)
{
    if (fd >= 0 && check_readable(fd, error))
        return -1;
    if (!is_fuse(device))
        return fail(error, EBADF, "the descriptor is not one of /dev/fuse");
    int id = ioctl(device, BACKING_OPEN, &(struct backing_map){.fd = fd});
    if (id > 0)
        return id;
    if (errno == EPERM)
        return fail(error, EPERM, "passthrough needs CAP_SYS_ADMIN; -o links needs no privilege");
    return fd < 0 && errno == EBADF ? 0 : fail_errno(error, "the kernel refused the backing file");
}

void backing_close(int device, int id)
{
    if (is_fuse(device))
        ioctl(device, BACKING_CLOSE, &(uint32_t){(uint32_t)id});
}

int backing_clone(int fd, ztfs_error *error)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (check_readable(fd, error))
        return -1;
    if (readlink(link, path, sizeof path - 1) < 0)
        return fail_errno(error, "cannot find the source's folder");
    int clone = open(dirname(path), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR);
    if (clone < 0)
        return fail_errno(error, "cannot make a nameless file in the source's folder");
    if (ioctl(clone, FICLONE, fd) == 0)
        return clone;
    int result = fail_errno(error, "the source's filesystem cannot clone it, as XFS and Btrfs can");
    close(clone);
    return result;
}
