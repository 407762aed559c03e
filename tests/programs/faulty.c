/*
 * Linked into ztfs-faulty, to make one call of a running server fail or stall. The test steers it
 * through the file that ZTFS_FAULTS names, which both sides map; see fixtures/staging.py.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum kind { ALLOCATION = 1, WRITE, SYNC, OPEN };

static struct control {
    atomic_int kind;      /* of the calls that count, or 0 */
    atomic_int countdown; /* the call that brings it to 0 is the one */
    atomic_int stall;     /* while nonzero, that call waits, and then succeeds */
} * control;

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("ZTFS_FAULTS");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (control == MAP_FAILED)
        abort();
    close(fd);
}

static bool fails(enum kind kind)
{
    static const int codes[] = {
        [ALLOCATION] = ENOMEM, [WRITE] = ENOSPC, [SYNC] = EIO, [OPEN] = EMFILE};
    if (!control || control->kind != (int)kind)
        return false;
    bool stalls = control->stall;
    if (--control->countdown != 0)
        return false;
    while (control->stall)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    errno = codes[kind];
    return !stalls;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */
#define WRAP(kind, type, failure, name, parameters, arguments)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(kind) ? (failure) : __real_##name arguments;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(ALLOCATION, void *, NULL, malloc, (size_t size), (size))
WRAP(ALLOCATION, void *, NULL, calloc, (size_t count, size_t size), (count, size))
WRAP(ALLOCATION, void *, NULL, realloc, (void *old, size_t size), (old, size))
WRAP(ALLOCATION, void *, NULL, reallocarray, (void *old, size_t count, size_t size),
     (old, count, size))
WRAP(ALLOCATION, char *, NULL, strdup, (const char *text), (text))
WRAP(ALLOCATION, char *, NULL, strndup, (const char *text, size_t size), (text, size))
WRAP(WRITE, ssize_t, -1, pwrite64, (int fd, const void *bytes, size_t size, off_t at),
     (fd, bytes, size, at))
WRAP(WRITE, int, -1, ftruncate64, (int fd, off_t size), (fd, size))
WRAP(WRITE, int, -1, fallocate64, (int fd, int mode, off_t at, off_t size), (fd, mode, at, size))
WRAP(WRITE, int, -1, mkdirat, (int fd, const char *name, mode_t mode), (fd, name, mode))
WRAP(SYNC, int, -1, fdatasync, (int fd), (fd))
WRAP(SYNC, int, -1, fsync, (int fd), (fd))
WRAP(SYNC, int, -1, syncfs, (int fd), (fd))

int __real_openat64(int fd, const char *name, int flags, ...);
int __wrap_openat64(int fd, const char *name, int flags, ...);

int __wrap_openat64(int fd, const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fails(OPEN) ? -1 : __real_openat64(fd, name, flags, mode);
}
