#include "lock.h"

#include "digest.h"

#include <fcntl.h>

static int fail_busy(const char *path, ztfs_error *error)
{
    return fail(error, EBUSY, "%s: busy: another mount or command is writing to it", path);
}

static int take(int fd, struct flock lock, const char *path, ztfs_error *error)
{
    if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return fail_busy(path, error);
    return fail_errno(error, "%s: cannot lock", path);
}

int lock_file(int fd, const char *path, ztfs_error *error)
{
    return take(fd, (struct flock){.l_type = F_WRLCK}, path, error);
}

int lock_out_writers(int fd, const char *path, ztfs_error *error)
{
    return take(fd, (struct flock){.l_type = F_RDLCK}, path, error);
}

/*
 * The name stands for one byte of its directory. A directory takes only shared locks, so each
 * contender takes one and then looks for another's. Two at once may both lose, but never both win.
 */
int lock_name(const struct destination *place, ztfs_error *error)
{
    struct flock lock = {
        .l_type = F_RDLCK, .l_start = xxh3_of(bytes_of(place->name)) >> 2, .l_len = 1};
    if (take(place->directory, lock, place->path, error) < 0)
        return -1;
    lock.l_type = F_WRLCK;
    if (fcntl(place->directory, F_OFD_GETLK, &lock) < 0)
        return fail_errno(error, "%s: cannot lock", place->path);
    return lock.l_type == F_UNLCK ? 0 : fail_busy(place->path, error);
}
