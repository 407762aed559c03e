#include "file.h"

#include "digest.h"
#include "guard.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define SEAL_SAMPLE 4096 /* bytes from each end that tell an append from a rewrite */
/* The kernel cuts each MADV_WILLNEED down to the disk's read-ahead, by default this much. */
#define PREFETCH_STEP (128 * KIB)

struct file_watch {
    struct guard *guard; /* NULL for an empty file, which has no mapping */
    uint64_t used;
    uint64_t seal;
    bool appendable, settled;

    pthread_mutex_t lock; /* for changes to the rest; readers take it only after a change */
    _Atomic uint64_t seen_size, seen_time;
    const char *_Atomic damage;
    uint8_t *_Atomic lent;
};

static uint64_t modified_at(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

static uint64_t seal_of(const struct file *file)
{
    uint8_t ends[2 * SEAL_SAMPLE];
    size_t length = min_u64(file->watch->used, SEAL_SAMPLE);
    if (pread_all(file->fd, ends, length, 0) ||
        pread_all(file->fd, ends + length, length, file->watch->used - length))
        return 0;
    return xxh3_of((ztfs_bytes){ends, 2 * length});
}

static int map_file(struct file *file, ztfs_error *error)
{
    if (fstat(file->fd, &file->status))
        return fail_errno(error, "%s", file->path);
    if (S_ISDIR(file->status.st_mode))
        return fail(error, EISDIR, "%s: is a directory", file->path);
    if (!S_ISREG(file->status.st_mode))
        return fail(error, EINVAL, "%s: not a regular file; a pipe or device cannot be mapped",
                    file->path);

    size_t size = (size_t)file->status.st_size;
    struct file_watch *watch = file->watch;
    watch->seen_size = watch->used = size;
    watch->seen_time = modified_at(&file->status);
    watch->seal = seal_of(file);
    if (size == 0)
        return 0;
    void *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, file->fd, 0);
    if (mapping == MAP_FAILED)
        return fail_errno(error, "%s: cannot map %zu bytes", file->path, size);
    file->bytes = (ztfs_bytes){mapping, size};
    watch->guard = guard_add(file->bytes);
    return watch->guard ? 0 : fail_memory(error);
}

/* Takes `fd` over, or reports errno if it is -1. */
static int adopt(struct file **out, int fd, const char *path, ztfs_error *error)
{
    if (fd < 0)
        return fail_errno(error, "%s", path);
    struct file *file = calloc(1, sizeof *file + sizeof *file->watch + strlen(path) + 1);
    if (!file) {
        close(fd);
        return fail_memory(error);
    }
    file->fd = fd;
    file->bytes = bytes_of("");
    file->watch = (struct file_watch *)(file + 1);
    file->path = memcpy(file->watch + 1, path, strlen(path) + 1);
    pthread_mutex_init(&file->watch->lock, NULL);
    if (map_file(file, error)) {
        file_close(file);
        return -1;
    }
    *out = file;
    return 0;
}

int file_open(struct file **out, const char *path, ztfs_error *error)
{
    /* O_NONBLOCK, or opening a FIFO would wait for its writer. */
    return adopt(out, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), path, error);
}

int file_open_fd(struct file **out, int fd, const char *name, ztfs_error *error)
{
    return adopt(out, fcntl(fd, F_DUPFD_CLOEXEC, 0), name, error);
}

void file_close(struct file *file)
{
    if (!file)
        return;
    if (file->watch->guard)
        guard_remove(file->watch->guard);
    if (file->watch->lent)
        munmap(file->watch->lent, file->bytes.size);
    if (file->bytes.size > 0)
        munmap((void *)file->bytes.data, file->bytes.size);
    pthread_mutex_destroy(&file->watch->lock);
    close(file->fd);
    free(file);
}

void file_allow_appends(struct file *file, uint64_t used, bool settled)
{
    file->watch->appendable = true;
    file->watch->settled = settled;
    file->watch->used = used;
    file->watch->seal = seal_of(file);
}

static bool has_writer(const struct file *file)
{
    struct flock probe = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(file->fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

static bool as_last_seen(const struct file_watch *watch, const struct stat *now)
{
    return (uint64_t)now->st_size == watch->seen_size && modified_at(now) == watch->seen_time;
}

/* What a change of size or time means: NULL if it leaves our bytes as they were. */
static const char *judge_change(struct file *file)
{
    static const char rewritten[] = "was changed in place while open";
    struct file_watch *watch = file->watch;
    /* Asked before the size, so that a writer who finishes in between is seen by one of them. */
    bool appending = watch->appendable && has_writer(file);
    struct stat now;
    if (fstat(file->fd, &now))
        return "can no longer be reached";
    if (as_last_seen(watch, &now))
        return NULL;
    uint64_t size = (uint64_t)now.st_size;
    if (size < watch->used)
        return "was cut short while open";
    if (seal_of(file) != watch->seal)
        return rewritten;

    bool grown =
        watch->appendable ? size != file->bytes.size || !watch->settled : size > watch->seen_size;
    if (grown) {
        watch->seen_size = size;
        watch->seen_time = modified_at(&now);
    }
    /* Reserving space for an append changes the time before the size. */
    return grown || appending || (watch->appendable && has_writer(file)) ? NULL : rewritten;
}

int file_check(struct file *file, ztfs_error *error)
{
    struct file_watch *watch = file->watch;
    struct stat now;
    if (!watch->damage && (fstat(file->fd, &now) || !as_last_seen(watch, &now))) {
        pthread_mutex_lock(&watch->lock);
        if (!watch->damage)
            watch->damage = judge_change(file);
        pthread_mutex_unlock(&watch->lock);
    }
    const char *damage = watch->damage;
    if (!damage && watch->guard && guard_tripped(watch->guard))
        damage = "was cut short while open, or the disk failed to read it";
    return damage ? fail(error, EIO, "%s %s", file->path, damage) : 0;
}

void file_expect_streaming(struct file *file)
{
    if (file->bytes.size > 0)
        madvise((void *)file->bytes.data, file->bytes.size, MADV_HUGEPAGE);
}

const uint8_t *file_lend(struct file *file)
{
    struct file_watch *watch = file->watch;
    if (watch->lent)
        return watch->lent;
    pthread_mutex_lock(&watch->lock);
    if (!watch->lent) {
        void *mapping = mmap(NULL, file->bytes.size, PROT_READ, MAP_SHARED, file->fd, 0);
        if (mapping != MAP_FAILED) {
            madvise(mapping, file->bytes.size, MADV_HUGEPAGE);
            watch->lent = mapping;
        }
    }
    pthread_mutex_unlock(&watch->lock);
    return watch->lent;
}

void file_advise(struct file *file, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    if (length == 0 || !range_within(offset, length, file->bytes.size))
        return;
    uint64_t start = offset - offset % (uint64_t)getpagesize(), span = offset + length - start;
    uint8_t *guarded = (uint8_t *)file->bytes.data, *lent = file->watch->lent;
    if (advice == ZTFS_PREFETCH) {
        for (uint64_t done = 0; done < span; done += PREFETCH_STEP)
            madvise(guarded + start + done, min_u64(span - done, PREFETCH_STEP), MADV_WILLNEED);
        return;
    }
    madvise(guarded + start, span, MADV_DONTNEED);
    if (lent)
        madvise(lent + start, span, MADV_DONTNEED);
    if (advice == ZTFS_EVICT_ALL)
        posix_fadvise(file->fd, offset, length, POSIX_FADV_DONTNEED);
}
