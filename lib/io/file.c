#include "file.h"

#include "guard.h"
#include "ledger.h"
#include "names.h"
#include "remote/remote.h"
#include "watch.h"

#include <fcntl.h>
#include <sys/mman.h>

/* The kernel cuts each MADV_WILLNEED down to the disk's read-ahead, by default this much. */
#define PREFETCH_STEP (128 * KIB)

/* All of one file on disk. Offsets into it are a `struct file`'s plus its `start`. */
struct mapping {
    struct supplier supplier; /* first, so that it leads back here */
    int fd;
    ztfs_bytes bytes;    /* of a cached file, anonymous memory with what parsers have asked for */
    struct guard *guard; /* NULL for an empty file, which has no mapping */
    uint8_t *_Atomic lent;
    struct ledger *_Atomic ledger; /* NULL until ZTFS_WILL_COPY */
    struct watch watch;

    file_fetcher *fetch; /* NULL if every byte is there */
    void *fetch_context;
    struct remote_file *remote;
    atomic_bool lacking; /* a parser went without bytes that it asked for */
    ztfs_error why_lacking;
};

/* The remote file, if its bytes come through the cache. */
static struct remote_file *cached(const struct mapping *mapping)
{
    return mapping->remote && remote_file_is_sparse(mapping->remote) ? mapping->remote : NULL;
}

/* ---- Opening ------------------------------------------------------------------------------- */

static int check_kind(struct stat *status, int fd, const char *path, ztfs_error *error)
{
    if (fd < 0 || fstat(fd, status))
        return fail_errno(error, "%s", path);
    if (S_ISDIR(status->st_mode))
        return fail(error, EISDIR, "%s: is a directory", path);
    if (!S_ISREG(status->st_mode))
        return fail(error, EINVAL, "%s: not a regular file; a pipe or device cannot be mapped",
                    path);
    return 0;
}

static int map_file(struct file *file, ztfs_error *error)
{
    struct mapping *mapping = file->mapping;
    if (file->size == 0)
        return 0;
    void *bytes = cached(mapping) ? mmap(NULL, file->size, PROT_READ,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                  : mmap(NULL, file->size, PROT_READ, MAP_SHARED, mapping->fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(error, "%s: cannot map %" PRIu64 " bytes", file->path, file->size);
    mapping->bytes = (ztfs_bytes){bytes, file->size};
    mapping->guard = guard_add(mapping->bytes);
    return mapping->guard ? 0 : fail_memory(error);
}

/* Takes `given` over, or reports errno if it is -1. The file is yet to be mapped. */
static struct file *adopt(int given, const char *path, ztfs_error *error)
{
    AUTO_CLOSE int fd = given;
    struct stat status;
    if (check_kind(&status, fd, path, error))
        return NULL;
    struct file *file = calloc(1, sizeof *file + sizeof(struct mapping) + strlen(path) + 1);
    if (!file) {
        (void)fail_memory(error);
        return NULL;
    }
    struct mapping *mapping = file->mapping = (struct mapping *)(file + 1);
    file->path = memcpy(mapping + 1, path, strlen(path) + 1);
    file->size = (uint64_t)status.st_size;
    file->status = status;
    file->owners = 1;
    mapping->bytes = bytes_of("");
    mapping->fd = fd;
    fd = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): the cleanup reads it */
    watch_start(&mapping->watch, mapping->fd, &status);
    return file;
}

/* Takes what adopt() gave. */
static int finish_opening(struct file **out, struct file *file, ztfs_error *error)
{
    if (!file || map_file(file, error)) {
        file_close(file);
        return -1;
    }
    *out = file;
    return 0;
}

static int supply_cached(void *context, uint64_t offset, uint64_t length, ztfs_error *error)
{
    const struct mapping *mapping = context;
    return remote_file_supply(mapping->remote, mapping->bytes.data, offset, length, error);
}

static int open_remote(struct file **out, ztfs_store *store, const char *path, ztfs_error *error)
{
    struct remote_file *remote;
    struct stat status;
    int fd = remote_file_open(&remote, &status, store, path, error);
    if (fd < 0)
        return -1;
    struct file *file = adopt(fd, path, error);
    if (!file) {
        remote_file_close(remote);
        return -1;
    }
    file->store = store;
    file->status = status;
    file->mapping->remote = remote;
    if (remote_file_is_sparse(remote)) {
        file->size = (uint64_t)status.st_size; /* even if its copy has just been cut short */
        file_set_fetcher(file, supply_cached, file->mapping);
    }
    return finish_opening(out, file, error);
}

void file_expect_sibling(const struct file *anchor, const char *name)
{
    AUTO_FREE char *path = anchor->store ? path_beside(anchor->path, name) : NULL;
    if (path)
        remote_prepare(anchor->store, path);
}

int file_open(struct file **out, ztfs_store *store, const char *path, ztfs_error *error)
{
    if (store)
        return open_remote(out, store, path, error);
    /* O_NONBLOCK, or opening a FIFO would wait for its writer. */
    return finish_opening(
        out, adopt(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), path, error), error);
}

int file_open_fd(struct file **out, int fd, const char *name, ztfs_error *error)
{
    return finish_opening(out, adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), name, error), error);
}

void file_narrow(struct file *window, const struct file *outer, uint64_t offset, uint64_t size)
{
    *window = (struct file){.path = outer->path,
                            .store = outer->store,
                            .size = size,
                            .status = outer->status,
                            .mapping = outer->mapping,
                            .start = outer->start + offset};
}

struct file *file_retain(struct file *file)
{
    file->owners++;
    return file;
}

void file_close(struct file *file)
{
    if (!file || --file->owners > 0)
        return;
    struct mapping *mapping = file->mapping;
    if (mapping->guard)
        guard_remove(mapping->guard);
    if (mapping->lent && !cached(mapping))
        munmap(mapping->lent, mapping->bytes.size);
    if (mapping->bytes.size > 0)
        munmap((void *)mapping->bytes.data, mapping->bytes.size);
    ledger_free(mapping->ledger);
    watch_end(&mapping->watch);
    close(mapping->fd);
    remote_file_close(mapping->remote);
    free(file);
}

/* ---- Bytes for storages -------------------------------------------------------------------- */

static const uint8_t *first_byte(const struct file *file)
{
    return file->mapping->bytes.data + file->start;
}

static int before_reading(const struct file *file, uint64_t offset, uint64_t length,
                          ztfs_error *error)
{
    if (!range_within(offset, length, file->size))
        return fail(error, EINVAL, "%s: %" PRIu64 " bytes at %" PRIu64 " reach past its end",
                    file->path, length, offset);
    if (file->mapping->ledger)
        ledger_survey(file->mapping->ledger, file->start + offset, length);
    return 0;
}

/* In `bytes` or, if `in_file`, in the file behind `fd`. These differ only for a cached file. */
static int make_present(const struct file *file, bool in_file, uint64_t offset, uint64_t length,
                        ztfs_error *error)
{
    const struct mapping *mapping = file->mapping;
    if (before_reading(file, offset, length, error))
        return -1;
    if (!mapping->fetch || length == 0)
        return 0;
    if (in_file && cached(mapping))
        return remote_file_hold(mapping->remote, file->start + offset, length, error);
    return mapping->fetch(mapping->fetch_context, file->start + offset, length, error);
}

const uint8_t *file_range(const struct file *file, uint64_t offset, uint64_t length,
                          ztfs_error *error)
{
    return make_present(file, false, offset, length, error) ? NULL : first_byte(file) + offset;
}

const uint8_t *file_view(const struct file *file, void **spare, uint64_t offset, uint64_t length,
                         ztfs_error *error)
{
    if (!cached(file->mapping) || !range_within(offset, length, file->size))
        return file_range(file, offset, length, error);
    free(*spare);
    if (!(*spare = malloc(length + 1))) {
        (void)fail_memory(error);
        return NULL;
    }
    return file_read(file, *spare, offset, length, error) ? NULL : *spare;
}

int file_descriptor(const struct file *file, uint64_t *offset, uint64_t length, ztfs_error *error)
{
    if (make_present(file, true, *offset, length, error))
        return -1;
    *offset += file->start;
    return file->mapping->fd;
}

int file_read(const struct file *file, void *out, uint64_t offset, size_t length, ztfs_error *error)
{
    struct remote_file *remote = cached(file->mapping);
    if (remote && before_reading(file, offset, length, error))
        return -1;
    if (remote)
        return remote_file_read(remote, out, file->start + offset, length, error);
    int fd = file_descriptor(file, &offset, length, error);
    if (fd < 0)
        return -1;
    return pread_all(fd, out, length, offset) ? fail_errno(error, "%s: cannot read", file->path)
                                              : 0;
}

/* Threads may race to map it; the first wins. */
static const uint8_t *lent_bytes(struct mapping *mapping)
{
    if (cached(mapping)) {
        const uint8_t *latest = remote_file_map(mapping->remote);
        mapping->lent = (uint8_t *)latest;
        return latest;
    }
    if (mapping->lent)
        return mapping->lent;
    uint8_t *none = NULL;
    uint8_t *bytes = mmap(NULL, mapping->bytes.size, PROT_READ, MAP_SHARED, mapping->fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    prefer_huge_pages(bytes, mapping->bytes.size);
    if (!atomic_compare_exchange_strong(&mapping->lent, &none, bytes))
        munmap(bytes, mapping->bytes.size);
    return mapping->lent;
}

int file_lend(const struct file *file, const void **out, uint64_t offset, uint64_t length,
              ztfs_error *error)
{
    if (make_present(file, true, offset, length, error))
        return -1;
    const uint8_t *lent = lent_bytes(file->mapping);
    if (!lent)
        file_return(file, offset, length);
    *out = lent ? lent + file->start + offset : NULL;
    return 0;
}

void file_return(const struct file *file, uint64_t offset, uint64_t length)
{
    if (cached(file->mapping))
        remote_file_release(file->mapping->remote, file->start + offset, length);
}

static void unmap_range(const struct mapping *mapping, uint64_t start, uint64_t span)
{
    uint8_t *lent = mapping->lent;
    if (!cached(mapping))
        madvise((uint8_t *)mapping->bytes.data + start, span, MADV_DONTNEED);
    if (lent)
        madvise(lent + start, span, MADV_DONTNEED);
}

/* The kernel keeps a page that anyone has mapped, this process included. */
static void drop_range(const void *context, uint64_t start, uint64_t span)
{
    const struct mapping *mapping = context;
    unmap_range(mapping, start, span);
    drop_cached(mapping->fd, start, span);
}

/* Threads may race here too. */
static void start_ledger(struct mapping *mapping)
{
    struct ledger *none = NULL;
    if (mapping->ledger)
        return;
    ztfs_bytes mapped = {cached(mapping) ? lent_bytes(mapping) : mapping->bytes.data,
                         mapping->bytes.size};
    struct ledger *ledger = mapped.data ? ledger_new(mapping->fd, mapped) : NULL;
    if (ledger && !atomic_compare_exchange_strong(&mapping->ledger, &none, ledger))
        ledger_free(ledger);
}

void file_advise(const struct file *file, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    if (length == 0 || !range_within(offset, length, file->size))
        return;
    struct mapping *mapping = file->mapping;
    offset += file->start;
    if (advice == ZTFS_PREFETCH && mapping->ledger)
        ledger_survey(mapping->ledger, offset, length);
    uint64_t start = offset - offset % (uint64_t)getpagesize(), span = offset + length - start;
    uint8_t *guarded = (uint8_t *)mapping->bytes.data;
    if (advice == ZTFS_PREFETCH && cached(mapping)) {
        remote_file_ahead(mapping->remote, offset, length);
    } else if (advice == ZTFS_PREFETCH) {
        for (uint64_t done = 0; done < span; done += PREFETCH_STEP)
            madvise(guarded + start + done, min_u64(span - done, PREFETCH_STEP), MADV_WILLNEED);
    } else if (advice == ZTFS_EVICT_MAP) {
        unmap_range(mapping, start, span);
    } else if (advice == ZTFS_EVICT_ALL) {
        unmap_range(mapping, start, span);
        drop_cached(mapping->fd, offset, length);
    } else if (advice == ZTFS_WILL_COPY) {
        start_ledger(mapping);
    } else if (advice == ZTFS_COPIED && mapping->ledger) {
        ledger_settle(mapping->ledger, offset, length, drop_range, mapping);
    }
}

void file_expect_range(const struct file *file, uint64_t offset, uint64_t length)
{
    if (file->mapping->fetch)
        file_advise(file, offset, length, ZTFS_PREFETCH);
}

bool file_is_sparse(const struct file *file)
{
    return file->mapping->fetch != NULL;
}

bool file_is_whole(const struct file *file)
{
    const struct mapping *mapping = file->mapping;
    return !mapping->fetch || (mapping->remote && remote_file_is_whole(mapping->remote));
}

struct remote_file *file_remote(const struct file *file)
{
    return file->mapping->remote;
}

uint64_t file_window(const struct file *file)
{
    return file->store ? store_window(file->store) : 0;
}

int file_report_wait(const struct file *file, ztfs_error *error)
{
    return file->mapping->remote ? remote_file_report_wait(file->mapping->remote, error) : 0;
}

void file_expect_streaming(struct file *file)
{
    ztfs_bytes bytes = file->mapping->bytes;
    if (bytes.size > 0 && !cached(file->mapping))
        prefer_huge_pages(bytes.data, bytes.size);
}

/* ---- Bytes for parsers --------------------------------------------------------------------- */

static bool supply(struct supplier *supplier, ztfs_bytes bytes)
{
    struct mapping *mapping = (struct mapping *)supplier;
    if (!mapping->lacking && bytes.size > 0 &&
        mapping->fetch(mapping->fetch_context, (uint64_t)(bytes.data - mapping->bytes.data),
                       bytes.size, &mapping->why_lacking))
        mapping->lacking = true;
    return !mapping->lacking;
}

void file_set_fetcher(struct file *file, file_fetcher *fetch, void *context)
{
    file->mapping->supplier.supply = supply;
    file->mapping->fetch = fetch;
    file->mapping->fetch_context = context;
}

struct cursor file_cursor_over(const struct file *file, ztfs_bytes skipped)
{
    struct cursor cursor = cursor_over(skipped);
    if (file->mapping->fetch)
        cursor.supplier = &file->mapping->supplier;
    return cursor;
}

struct cursor file_cursor(const struct file *file)
{
    return file_cursor_over(file, (ztfs_bytes){first_byte(file), file->size});
}

uint64_t file_offset_of(const struct file *file, ztfs_bytes bytes)
{
    return (uintptr_t)bytes.data - (uintptr_t)first_byte(file);
}

bool file_holds(const struct file *file, ztfs_bytes bytes)
{
    return range_within(file_offset_of(file, bytes), bytes.size, file->size);
}

ztfs_bytes file_present(const struct file *file, ztfs_bytes bytes)
{
    if (file->mapping->fetch && file_holds(file, bytes))
        supply(&file->mapping->supplier, bytes);
    return bytes;
}

ztfs_bytes file_peek(const struct file *file, uint64_t offset, uint64_t length)
{
    offset = min_u64(offset, file->size);
    length = min_u64(length, file->size - offset);
    return file_present(file, (ztfs_bytes){first_byte(file) + offset, length});
}

/* ---- Changes ------------------------------------------------------------------------------- */

int file_check(const struct file *file, ztfs_error *error)
{
    struct mapping *mapping = file->mapping;
    if (mapping->lacking) {
        *error = mapping->why_lacking;
        return -1;
    }
    if (mapping->remote && remote_file_check(mapping->remote, error))
        return -1;
    const char *damage = mapping->fetch ? NULL : watch_damage(&mapping->watch);
    if (!damage && mapping->guard && guard_tripped(mapping->guard))
        damage = "was cut short while open, or the disk failed to read it";
    return damage ? fail(error, EIO, "%s %s", file->path, damage) : 0;
}

void file_allow_appends(struct file *file, uint64_t used, bool settled)
{
    watch_allow_appends(&file->mapping->watch, file->start + used, settled);
}

bool file_touched(const struct file *file)
{
    return !file->mapping->fetch && watch_touched(&file->mapping->watch);
}
