#include "backing.h"

#include "util.h"

#include <fcntl.h>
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
