#include "system.h"

#ifdef __APPLE__

#include <fcntl.h>
#include <mach-o/dyld.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/acl.h>
#include <sys/stat.h>

char *basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (char *)(slash ? slash + 1 : path);
}

void explicit_bzero(void *bytes, size_t size)
{
    for (volatile uint8_t *at = bytes; size-- > 0;)
        *at++ = 0;
}

void *mempcpy(void *out, const void *bytes, size_t size)
{
    return (char *)memcpy(out, bytes, size) + size;
}

void *memrchr(const void *bytes, int byte, size_t size)
{
    for (const uint8_t *start = bytes; size-- > 0;)
        if (start[size] == (uint8_t)byte)
            return (void *)(start + size);
    return NULL;
}

int scandirat(int directory, const char *path, struct dirent ***names,
              int (*keep)(const struct dirent *),
              int (*compare)(const struct dirent **, const struct dirent **))
{
    char whole[PATH_MAX];
    int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int result = fcntl(fd, F_GETPATH, whole);
    close(fd);
    return result < 0 ? -1 : scandir(whole, names, keep, compare);
}

char *strchrnul(const char *text, int letter)
{
    return (char *)text + strcspn(text, (char[]){(char)letter, '\0'});
}

uint64_t memory_limit(void)
{
    return UINT64_MAX;
}

size_t processor_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? count : 1;
}

static uint8_t secret[PROCESS_SECRET_SIZE];

static void draw_secret(void)
{
    arc4random_buf(secret, sizeof secret);
}

const uint8_t *process_secret(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, draw_secret);
    return secret;
}

bool own_executable(char path[PATH_MAX])
{
    char name[PATH_MAX];
    return _NSGetExecutablePath(name, &(uint32_t){sizeof name}) == 0 && realpath(name, path);
}

/* Shared memory there can only be mapped, so this is a temporary file. */
int memory_file(const char *label)
{
    (void)label;
    char path[] = "/tmp/ztfs-XXXXXX";
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool is_write_locked(int fd)
{
    struct flock probe = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

const char *errno_text(int code, char *scratch, size_t size)
{
    (void)strerror_r(code, scratch, size);
    return scratch;
}

struct sort_order {
    int (*compare)(const void *, const void *, void *);
    void *context;
};

static int compare_in_order(void *argument, const void *a, const void *b)
{
    const struct sort_order *order = argument;
    return order->compare(a, b, order->context);
}

void sort_with(void *array, size_t count, size_t size,
               int (*compare)(const void *, const void *, void *), void *context)
{
    qsort_r(array, count, size, &(struct sort_order){compare, context}, compare_in_order);
}

/* fsync() leaves the bytes in the drive's cache, but it is all that some network volumes have. */
int sync_file(int fd)
{
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return 0;
    return errno == ENOTSUP || errno == ENOTTY || errno == EINVAL ? fsync(fd) : -1;
}

int sync_data(int fd)
{
    return sync_file(fd);
}

void start_writeback(int fd, uint64_t offset, uint64_t length)
{
    (void)fd, (void)offset, (void)length;
}

int reserve_room(int fd, uint64_t end, uint64_t length)
{
    (void)end;
    fstore_t room = {
        .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = length};
    return TEMP_FAILURE_RETRY(fcntl(fd, F_PREALLOCATE, &room)) < 0 && errno != ENOTSUP ? -1 : 0;
}

void release_room(int fd, uint64_t offset, uint64_t length)
{
    (void)fcntl(fd, F_PUNCHHOLE, &(fpunchhole_t){.fp_offset = offset, .fp_length = length});
}

ssize_t copy_in_kernel(int source, uint64_t from, int target, uint64_t to, size_t length)
{
    (void)source, (void)from, (void)target, (void)to, (void)length;
    return 0;
}

int clone_blocks(int source, uint64_t from, int target, uint64_t to, uint64_t length)
{
    (void)source, (void)from, (void)target, (void)to, (void)length;
    errno = ENOTSUP;
    return -1;
}

int open_nameless(int directory, mode_t mode)
{
    (void)directory, (void)mode;
    errno = ENOTSUP;
    return -1;
}

int rename_within(int directory, const char *from, const char *to, bool replace)
{
    int result = renameatx_np(directory, from, directory, to, replace ? 0 : RENAME_EXCL);
    if (result < 0 && errno == ENOTSUP)
        errno = EINVAL;
    return result;
}

/* macOS mounts on folders alone. */
int glance_at(struct glance *out, int directory, const char *path, int flags)
{
    struct stat status;
    if (fstatat(directory, path, &status, flags))
        return -1;
    *out = (struct glance){.type = status.st_mode & S_IFMT, .device = status.st_dev};
    return 0;
}

bool has_acl(const char *path)
{
    acl_t acl = acl_get_file(path, ACL_TYPE_EXTENDED);
    if (!acl)
        return false;
    acl_free(acl);
    return true;
}

ssize_t acl_read(int fd, void *out, size_t size)
{
    acl_t acl = acl_get_fd(fd);
    if (!acl)
        return errno == ENOENT || errno == ENOTSUP ? 0 : -1;
    ssize_t length = acl_copy_ext(out, acl, size);
    acl_free(acl);
    return length;
}

static int set_and_free(int fd, acl_t acl)
{
    if (!acl)
        return -1;
    int result = acl_set_fd(fd, acl);
    acl_free(acl);
    return result;
}

int acl_write(int fd, const void *bytes, size_t size)
{
    (void)size;
    return set_and_free(fd, acl_copy_int(bytes));
}

void acl_remove(int fd)
{
    (void)set_and_free(fd, acl_init(0));
}

void drop_cached(int fd, uint64_t offset, uint64_t length)
{
    (void)fd, (void)offset, (void)length;
}

void widen_pipe(int fd, size_t size)
{
    (void)fd, (void)size;
}

void prefer_huge_pages(const void *mapping, size_t size)
{
    (void)mapping, (void)size;
}

#endif
