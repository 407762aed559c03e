/* Reading a remote file from its entry in the cache. entry.h has the rules. */
#include "entry.h"
#include "remote.h"
#include "store.h"

#include <fcntl.h>
#include <sys/mman.h>

#define FUTILE_MAX 8     /* fetches in a row after which the cache still lacks the block */
#define CONFIRM_BATCH 16 /* requests at once */
#define SUPPLY_UNIT (16 * KIB)
#define SUPPLY_COPIED_MAX (128 * MIB) /* a longer range is mapped from the cache */

/* A borrower may still use the mapping of a copy that has since been replaced. */
struct copy_mapping {
    void *bytes;
    struct copy_mapping *older;
};

struct remote_file {
    ztfs_store *store;
    struct file_facts facts;
    /* No index for a whole copy. If the fetcher replaces the files, the numbers stay the same. */
    struct entry entry;
    _Atomic double confirmed; /* the version held until then, at least */
    _Atomic uint64_t held_segments;

    pthread_mutex_t lock; /* guards these three, and replacing the files */
    uint32_t *holds;      /* for each segment */
    struct copy_mapping *mappings;
    bool is_mapped; /* the first of those is of the present copy */

    pthread_mutex_t supplying; /* guards `supplied` */
    uint8_t *supplied;         /* a bit for each unit */

    char path[];
};

/* Small reads come in runs, and so share the reading of their block, and the report of its use. */
static _Thread_local struct {
    uint64_t identity, mark, segment;
    uint8_t block[BLOCK_SIZE];
} latest;

static struct call call_about(const struct remote_file *file, enum request_kind kind,
                              uint64_t offset, uint64_t length)
{
    return (struct call){.store = file->store,
                         .kind = kind,
                         .path = file->path,
                         .offset = offset,
                         .length = length,
                         .identity = file->facts.identity};
}

/* Makes a call, first telling the fetcher of the file if it is a successor. */
static int call_found(struct call *call, ztfs_error *error)
{
    struct call find = {.store = call->store, .kind = REQUEST_FIND, .path = call->path};
    if (call_make(call, error) == 0)
        return 0;
    return error->code != NOT_FOUND_YET || call_make(&find, error) ? -1 : call_make(call, error);
}

/* ---- Holding ------------------------------------------------------------------------------- */

static void lock_segments(const struct remote_file *file, short type, uint64_t first, uint64_t end)
{
    /* Without the lock a block may be evicted early, and is then fetched again. */
    entry_lock(file->entry.copy, type, first * SEGMENT_SIZE, (end - first) * SEGMENT_SIZE);
}

static void take_hold(struct remote_file *file, uint64_t offset, uint64_t length)
{
    uint64_t first = offset / SEGMENT_SIZE, end = entry_segments(offset + length);
    pthread_mutex_lock(&file->lock);
    lock_segments(file, F_RDLCK, first, end);
    for (uint64_t i = first; i < end; i++)
        file->held_segments += file->holds[i]++ == 0;
    pthread_mutex_unlock(&file->lock);
}

void remote_file_release(struct remote_file *file, uint64_t offset, uint64_t length)
{
    pthread_mutex_lock(&file->lock);
    for (uint64_t i = offset / SEGMENT_SIZE; i < entry_segments(offset + length); i++) {
        if (file->holds[i] > 0 && --file->holds[i] == 0) {
            lock_segments(file, F_UNLCK, i, i + 1);
            file->held_segments--;
        }
    }
    pthread_mutex_unlock(&file->lock);
}

uint64_t remote_file_held(const struct remote_file *file)
{
    return min_u64(file->held_segments * SEGMENT_SIZE, file->facts.size);
}

const uint8_t *remote_file_map(struct remote_file *file)
{
    pthread_mutex_lock(&file->lock);
    struct copy_mapping *fresh = file->is_mapped ? NULL : malloc(sizeof *fresh);
    if (fresh && (fresh->bytes = mmap(NULL, file->facts.size, PROT_READ, MAP_SHARED,
                                      file->entry.copy, 0)) != MAP_FAILED) {
        fresh->older = file->mappings;
        file->mappings = fresh;
        file->is_mapped = true;
    } else {
        free(fresh);
    }
    const uint8_t *bytes = file->is_mapped ? file->mappings->bytes : NULL;
    pthread_mutex_unlock(&file->lock);
    return bytes;
}

/* ---- Opening ------------------------------------------------------------------------------- */

static int ask_for_entry(struct entry *out, const struct remote_file *file, ztfs_error *error)
{
    struct call call = call_about(file, REQUEST_OPEN, 0, 0);
    if (call_found(&call, error))
        return -1;
    *out = (struct entry){.copy = call.fds[0],
                          .index = call.answer.fd_count > 1 ? call.fds[1] : -1,
                          .size = file->facts.size};
    return 0;
}

int remote_file_open(struct remote_file **out, struct stat *status, ztfs_store *store,
                     const char *path, ztfs_error *error)
{
    struct call find = {.store = store, .kind = REQUEST_FIND, .path = path};
    if (store_ask(&find, error))
        return -1;
    struct remote_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return fail_memory(error);
    *file = (struct remote_file){.store = store_retain(store),
                                 .facts = find.answer.facts,
                                 .entry = {.index = -1},
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .supplying = PTHREAD_MUTEX_INITIALIZER};
    memcpy(file->path, path, strlen(path) + 1);
    uint64_t size = file->facts.size;
    file->holds = calloc(entry_segments(size) + 1, sizeof *file->holds);
    file->supplied = calloc(size / SUPPLY_UNIT / 8 + 1, 1);
    if (file->holds && file->supplied ? ask_for_entry(&file->entry, file, error)
                                      : fail_memory(error)) {
        remote_file_close(file);
        return -1;
    }
    if (file->facts.comes_whole && remote_file_is_sparse(file) && size > 0)
        take_hold(file, 0, size);
    *status = store_status(store, &file->facts);
    *out = file;
    return file->entry.copy;
}

void remote_file_close(struct remote_file *file)
{
    if (!file)
        return;
    for (struct copy_mapping *mapping = file->mappings, *older; mapping; mapping = older) {
        older = mapping->older;
        munmap(mapping->bytes, file->facts.size);
        free(mapping);
    }
    cleanup_close(&file->entry.index);
    ztfs_store_close(file->store);
    pthread_mutex_destroy(&file->lock);
    pthread_mutex_destroy(&file->supplying);
    free(file->holds);
    free(file->supplied);
    free(file);
}

static bool is_same_file(int a, int b)
{
    struct stat one, other;
    return fstat(a, &one) == 0 && fstat(b, &other) == 0 && one.st_ino == other.st_ino &&
           one.st_dev == other.st_dev;
}

static bool move_descriptor(int from, int to)
{
    return dup2(from, to) >= 0 && fcntl(to, F_SETFD, FD_CLOEXEC) == 0;
}

/* Needs the lock. */
static int adopt_entry(struct remote_file *file, const struct entry *fresh, ztfs_error *error)
{
    if (is_same_file(fresh->copy, file->entry.copy))
        return 0;
    if (!file->facts.has_version)
        return fail(error, ESTALE,
                    "%s: its one reply was cut off, and the server states no version by which to "
                    "go on; open it again",
                    file->path);
    for (uint64_t i = 0; i < entry_segments(file->facts.size); i++)
        if (file->holds[i] > 0)
            entry_lock(fresh->copy, F_RDLCK, i * SEGMENT_SIZE, SEGMENT_SIZE);
    file->is_mapped = false;
    if (!move_descriptor(fresh->index, file->entry.index) ||
        !move_descriptor(fresh->copy, file->entry.copy))
        return fail_errno(error, "%s: cannot open the cache again", file->path);
    return 0;
}

/* The fetcher makes a new entry when the old one is deleted or cut short. */
static int follow_entry(struct remote_file *file, ztfs_error *error)
{
    AUTO_ENTRY struct entry fresh = {.index = -1, .copy = -1};
    if (remote_file_check(file, error) || ask_for_entry(&fresh, file, error))
        return -1;
    pthread_mutex_lock(&file->lock);
    int result = adopt_entry(file, &fresh, error);
    pthread_mutex_unlock(&file->lock);
    return result;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static const uint8_t *read_one_block(const struct remote_file *file, uint64_t block)
{
    uint64_t mark;
    entry_read_words(&file->entry, &mark, mark_offset(block), 1);
    if (!(mark & MARK_PRESENT))
        return NULL;
    if (latest.mark != mark)
        latest.mark = entry_read_blocks(&file->entry, latest.block, block, 1) ? mark : 0;
    return latest.mark ? latest.block : NULL;
}

/* Copies up to the first block that the cache lacks, or only checks if `out` is NULL. */
static uint64_t read_cached(const struct remote_file *file, uint8_t *out, uint64_t offset,
                            uint64_t length)
{
    uint64_t done = 0;
    while (done < length) {
        uint64_t block = (offset + done) / BLOCK_SIZE, skip = (offset + done) % BLOCK_SIZE;
        uint64_t whole = out && skip == 0 ? (length - done) / BLOCK_SIZE : 0;
        if (whole > 0) {
            uint64_t count = entry_read_blocks(&file->entry, out + done, block, whole);
            done += count * BLOCK_SIZE;
            if (count < whole)
                break;
            continue;
        }
        if (!out) /* it is the cache's own bytes that will be used */
            latest.mark = 0;
        const uint8_t *bytes = read_one_block(file, block);
        if (!bytes)
            break;
        size_t size = min_u64(BLOCK_SIZE - skip, length - done);
        if (out)
            memcpy(out + done, bytes + skip, size);
        done += size;
    }
    return done;
}

/* The range is held, so it stays once it has come. */
static int read_missing(struct remote_file *file, uint8_t *out, uint64_t offset, uint64_t length,
                        ztfs_error *error)
{
    for (uint64_t done = 0, futile = 0; done < length;) {
        struct call fetch = call_about(file, REQUEST_FETCH, offset + done, length - done);
        if (futile == FUTILE_MAX)
            return fail(error, EIO, "%s: the cache keeps losing what was fetched", file->path);
        if ((futile > 0 && follow_entry(file, error)) || call_found(&fetch, error))
            return -1;
        uint64_t count = read_cached(file, out ? out + done : NULL, offset + done, length - done);
        futile = count > 0 ? 0 : futile + 1;
        done += count;
    }
    return 0;
}

static void report_use(const struct remote_file *file, uint64_t offset, uint64_t length)
{
    uint64_t last = (offset + length - 1) / SEGMENT_SIZE;
    bool same_file = latest.identity == file->facts.identity;
    if (same_file && latest.segment == last && offset / SEGMENT_SIZE == last)
        return;
    latest.mark = same_file ? latest.mark : 0;
    latest.identity = file->facts.identity;
    latest.segment = last;
    struct call used = call_about(file, REQUEST_USED, offset, length);
    call_hint(&used);
}

static int await_verdict(const struct remote_file *file, ztfs_error *error)
{
    if (!file->facts.has_digest || entry_verdict(&file->entry) != VERDICT_DUE)
        return remote_file_check(file, error);
    struct call check = call_about(file, REQUEST_CHECK, 0, 0);
    return call_found(&check, error);
}

int remote_file_read(struct remote_file *file, void *out, uint64_t offset, uint64_t length,
                     ztfs_error *error)
{
    for (uint64_t at = offset, end; at < offset + length; at = end) {
        end = min_u64(at + REQUEST_RANGE_MAX, offset + length);
        report_use(file, at, end - at);
        at += read_cached(file, out ? (uint8_t *)out + (at - offset) : NULL, at, end - at);
        if (at == end)
            continue;
        take_hold(file, at, end - at);
        int result =
            read_missing(file, out ? (uint8_t *)out + (at - offset) : NULL, at, end - at, error);
        remote_file_release(file, at, end - at);
        if (result)
            return -1;
    }
    return await_verdict(file, error);
}

int remote_file_hold(struct remote_file *file, uint64_t offset, uint64_t length, ztfs_error *error)
{
    take_hold(file, offset, length);
    remote_file_ahead(file, offset, length);
    if (remote_file_read(file, NULL, offset, length, error) == 0)
        return 0;
    remote_file_release(file, offset, length);
    return -1;
}

static bool is_present(const struct remote_file *file, uint64_t offset, uint64_t length)
{
    uint64_t end = entry_blocks(offset + length);
    return entry_first_without(&file->entry, MARK_PRESENT, offset / BLOCK_SIZE, end) == end;
}

void remote_file_ahead(const struct remote_file *file, uint64_t offset, uint64_t length)
{
    if (is_present(file, offset, length))
        return;
    struct call ahead = call_about(file, REQUEST_AHEAD, offset, length);
    call_hint(&ahead);
}

/* ---- Bytes for parsers, which keep pointers to them ---------------------------------------- */

static int fill_image(struct remote_file *file, uint8_t *place, uint64_t offset, uint64_t length,
                      ztfs_error *error)
{
    if (length > SUPPLY_COPIED_MAX) {
        if (remote_file_hold(file, offset, length, error))
            return -1;
        return mmap(place, length, PROT_READ, MAP_SHARED | MAP_FIXED, file->entry.copy,
                    (off_t)offset) == MAP_FAILED
                   ? fail_memory(error)
                   : 0;
    }
    /* Writable memory of a file's whole size would count against the system's limit. */
    if (mprotect(place, length, PROT_READ | PROT_WRITE))
        return fail_memory(error);
    int result = remote_file_read(file, place, offset, length, error);
    mprotect(place, length, PROT_READ);
    return result;
}

static bool is_supplied(const struct remote_file *file, uint64_t unit)
{
    return file->supplied[unit / 8] >> unit % 8 & 1;
}

int remote_file_supply(struct remote_file *file, const uint8_t *image, uint64_t offset,
                       uint64_t length, ztfs_error *error)
{
    uint64_t unit = max_u64(SUPPLY_UNIT, getpagesize()), end = divide_up(offset + length, unit);
    int result = 0;
    pthread_mutex_lock(&file->supplying);
    for (uint64_t first = offset / unit, after; first < end && result == 0; first = after + 1) {
        for (after = first; after < end && !is_supplied(file, after);)
            after++;
        uint64_t start = first * unit;
        if (after > first)
            result = fill_image(file, (uint8_t *)image + start, start,
                                min_u64(after * unit, file->facts.size) - start, error);
        for (uint64_t i = first; i < after && result == 0; i++)
            file->supplied[i / 8] |= 1 << i % 8;
    }
    pthread_mutex_unlock(&file->supplying);
    return result;
}

/* ---- Facts --------------------------------------------------------------------------------- */

const struct file_facts *remote_file_facts(const struct remote_file *file)
{
    return &file->facts;
}

bool remote_file_is_sparse(const struct remote_file *file)
{
    return file->entry.index >= 0;
}

bool remote_file_is_whole(const struct remote_file *file)
{
    return is_present(file, 0, file->facts.size);
}

int remote_file_check(const struct remote_file *file, ztfs_error *error)
{
    if (remote_file_is_sparse(file) && verdict_check(entry_verdict(&file->entry), error))
        return fail_within(error, "%s", file->path);
    return 0;
}

int remote_file_report_wait(const struct remote_file *file, ztfs_error *error)
{
    return store_report_wait(file->store, file->facts.identity, error);
}

static int confirm_batch(struct remote_file *const *files, size_t count, double since,
                         ztfs_error *error)
{
    struct call calls[CONFIRM_BATCH];
    bool started[CONFIRM_BATCH];
    int result = 0;
    for (size_t i = 0; i < count; i++) {
        calls[i] = call_about(files[i], REQUEST_CONFIRM, 0, 0);
        calls[i].since = since;
        started[i] = result == 0 && files[i]->confirmed < since &&
                     (result = call_start(&calls[i], error)) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (started[i] && result)
            close(calls[i].pipe);
        else if (started[i] && (result = call_finish(&calls[i], error)) == 0)
            files[i]->confirmed = since;
    }
    return result;
}

/* If each is unchanged after the last of them was first seen, they were all there at that time. */
int remote_files_confirm(struct remote_file *const *files, size_t count, ztfs_error *error)
{
    double last_seen = 0;
    bool in_one_answer = true;
    for (size_t i = 0; i < count; i++) {
        double seen = files[i]->facts.seen;
        in_one_answer &= seen == files[0]->facts.seen;
        last_seen = seen > last_seen ? seen : last_seen;
    }
    for (size_t done = 0; !in_one_answer && done < count; done += CONFIRM_BATCH)
        if (confirm_batch(files + done, min_u64(CONFIRM_BATCH, count - done), last_seen, error))
            return -1;
    return 0;
}
