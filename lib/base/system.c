#include "system.h"

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_NAME "system.posix_acl_access"

static uint64_t least_limit = UINT64_MAX;

/* Each group above this one limits it too. In a container, only the topmost may be there. */
static void read_limits(const char *top, char *group, const char *name)
{
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[PATH_MAX], text[32] = "";
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", top, group, name);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        uint64_t limit = read(fd, text, sizeof text - 1) > 0 ? strtoull(text, NULL, 10) : 0;
        close(fd);
        if (limit > 0 && limit < least_limit) /* "max" reads as 0 */
            least_limit = limit;
    }
}

/* A line is ID:CONTROLLERS:GROUP, and names no controllers in version 2 of cgroups. */
static void find_memory_limit(void)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *memory = strstr(line, ":memory:");
        if (memory)
            read_limits("/sys/fs/cgroup/memory", memory + strlen(":memory:"),
                        "memory.limit_in_bytes");
        else if (strncmp(line, "0::", 3) == 0)
            read_limits("/sys/fs/cgroup", line + 3, "memory.max");
    }
    if (groups)
        fclose(groups);
}

uint64_t memory_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_memory_limit);
    return least_limit;
}

size_t processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
}

const uint8_t *process_secret(void)
{
    return (const uint8_t *)getauxval(AT_RANDOM); /* NOLINT(performance-no-int-to-ptr) */
}

/* Without /proc, the name given to exec will do, unless it depends on the working directory. */
bool own_executable(char path[PATH_MAX])
{
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    if (length > 0) {
        path[length] = '\0';
        return path[0] == '/';
    }
    const char *name = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    return name && name[0] == '/' && realpath(name, path);
}

int memory_file(const char *label)
{
    return memfd_create(label, MFD_CLOEXEC);
}

bool is_write_locked(int fd)
{
    struct flock probe = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

const char *errno_text(int code, char *scratch, size_t size)
{
    return strerror_r(code, scratch, size);
}

void sort_with(void *array, size_t count, size_t size,
               int (*compare)(const void *, const void *, void *), void *context)
{
    qsort_r(array, count, size, compare, context);
}

int sync_file(int fd)
{
    return fsync(fd);
}

int sync_data(int fd)
{
    return fdatasync(fd);
}

void start_writeback(int fd, uint64_t offset, uint64_t length)
{
    (void)sync_file_range(fd, offset, length, SYNC_FILE_RANGE_WRITE);
}

int reserve_room(int fd, uint64_t end, uint64_t length)
{
    int result = TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, end, length));
    return result < 0 && errno != EOPNOTSUPP ? -1 : 0;
}

void release_room(int fd, uint64_t offset, uint64_t length)
{
    (void)!fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length);
}

ssize_t copy_in_kernel(int source, uint64_t from, int target, uint64_t to, size_t length)
{
    return copy_file_range(source, &(off_t){from}, target, &(off_t){to}, length, 0);
}

int clone_blocks(int source, uint64_t from, int target, uint64_t to, uint64_t length)
{
    return ioctl(target, FICLONERANGE, &(struct file_clone_range){source, from, length, to});
}

int open_nameless(int directory, mode_t mode)
{
    return openat(directory, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
}

int rename_within(int directory, const char *from, const char *to, bool replace)
{
    return renameat2(directory, from, directory, to, replace ? 0 : RENAME_NOREPLACE);
}

int glance_at(struct glance *out, int directory, const char *path, int flags)
{
    struct statx status;
    if (statx(directory, path, flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE, &status))
        return -1;
    *out = (struct glance){
        status.stx_mode & S_IFMT, makedev(status.stx_dev_major, status.stx_dev_minor),
        S_ISREG(status.stx_mode) && status.stx_attributes & STATX_ATTR_MOUNT_ROOT};
    return 0;
}

bool has_acl(const char *path)
{
    return getxattr(path, ACL_NAME, NULL, 0) > 0;
}

ssize_t acl_read(int fd, void *out, size_t size)
{
    ssize_t length = fgetxattr(fd, ACL_NAME, out, size);
    return length < 0 && (errno == ENODATA || errno == ENOTSUP) ? 0 : length;
}

int acl_write(int fd, const void *bytes, size_t size)
{
    return fsetxattr(fd, ACL_NAME, bytes, size, 0);
}

void acl_remove(int fd)
{
    (void)fremovexattr(fd, ACL_NAME);
}

void drop_cached(int fd, uint64_t offset, uint64_t length)
{
    posix_fadvise(fd, offset, length, POSIX_FADV_DONTNEED);
}

void widen_pipe(int fd, size_t size)
{
    fcntl(fd, F_SETPIPE_SZ, (int)size);
}

void prefer_huge_pages(const void *mapping, size_t size)
{
    madvise((void *)mapping, size, MADV_HUGEPAGE);
}

#endif
