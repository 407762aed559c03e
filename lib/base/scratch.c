#include "scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* A multiple of any filesystem's block, so that giving room back frees all of it. */
#define ALIGNMENT MIB

static struct {
    pthread_mutex_t lock; /* guards the rest */
    int prepared;         /* the file that all share, or -1 if each makes its own */
    uint64_t end;         /* of the last room in it */
    uint64_t used;
} rooms = {PTHREAD_MUTEX_INITIALIZER, -1, 0, 0};

static int make_file(void)
{
    const char *folder = secure_getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ztfs-XXXXXX", folder && *folder ? folder : "/var/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

void scratch_prepare(void)
{
    rooms.prepared = make_file();
}

/* A write past the process's limit on a file's size would end it with a signal. */
static bool fits(const struct scratch *scratch)
{
    struct statvfs disk;
    struct rlimit limit;
    return fstatvfs(scratch->fd, &disk) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           range_within(rooms.used, scratch->size, disk.f_bavail / 2 * disk.f_frsize) &&
           range_within(scratch->start, scratch->size, limit.rlim_cur);
}

bool scratch_open(struct scratch *scratch, uint64_t size)
{
    bool shared = rooms.prepared >= 0;
    struct scratch room = {.fd = shared ? dup(rooms.prepared) : make_file()};
    pthread_mutex_lock(&rooms.lock);
    room.start = shared ? rooms.end : 0;
    bool opened = room.fd >= 0 && checked_align(&room.size, size, ALIGNMENT) && fits(&room);
    if (opened) {
        rooms.end += room.size;
        rooms.used += room.size;
        *scratch = room;
    }
    pthread_mutex_unlock(&rooms.lock);
    if (!opened)
        cleanup_close(&room.fd);
    return opened;
}

void scratch_close(struct scratch *scratch)
{
    if (scratch->size == 0)
        return;
    release_room(scratch->fd, scratch->start, scratch->size);
    close(scratch->fd);
    pthread_mutex_lock(&rooms.lock);
    rooms.used -= scratch->size;
    if (rooms.used == 0)
        rooms.end = 0;
    pthread_mutex_unlock(&rooms.lock);
    *scratch = (struct scratch){0};
}

bool scratch_write(const struct scratch *scratch, const void *bytes, size_t length, uint64_t offset)
{
    return pwrite_all(scratch->fd, bytes, length, scratch->start + offset) == 0;
}

int scratch_read(const struct scratch *scratch, void *out, size_t length, uint64_t offset,
                 ztfs_error *error)
{
    if (pread_all(scratch->fd, out, length, scratch->start + offset) < 0)
        return fail_errno(error, "cannot read a temporary file");
    return 0;
}
