/*
 * Keeping the cache within its bound. All fetchers add what they are about to write to one
 * estimate. Whoever finds that too high surveys the folder, evicts, and writes down the truth.
 */
#include "fetcher.h"
#include "remote/cache_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#define DEFAULT_CAPACITY (UINT64_C(64) << 30)
#define WORKING_ROOM (32 * MIB) /* above cachesize=, so that even a tiny cache can fetch ahead */
#define RESERVATION (2 * MIB)   /* added to the estimate at once */
#define BATCH_MIN (4 * MIB)     /* evicted at once */
#define WINDOW_MAX (128 * MIB)

struct usage {
    uint64_t estimate;
    uint64_t surveyed; /* what the last eviction left */
};

uint64_t room_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static int lock_folder(bool create, ztfs_error *error)
{
    int cache = cache_folder_open(source.cache_folder, create, error);
    if (cache < 0 || TEMP_FAILURE_RETRY(flock(cache, LOCK_EX)) == 0)
        return cache;
    cleanup_close(&cache);
    return fail_errno(error, "cannot lock the cache");
}

int room_lock(ztfs_error *error)
{
    return lock_folder(true, error);
}

/* ---- Surveying ----------------------------------------------------------------------------- */

#define WHOLE_FILE UINT64_MAX

/* Something that can be evicted: a segment, what is left of an entry, or any other file. */
struct candidate {
    uint64_t time;
    uint64_t segment;
    size_t name; /* its place among the names */
};

struct cache_survey {
    struct buffer names, candidates;
};

static uint64_t bytes_taken(int cache, const char *name)
{
    struct stat status;
    return fstatat(cache, name, &status, AT_SYMLINK_NOFOLLOW) ? 0
                                                              : status.st_blocks * UINT64_C(512);
}

static void add_size(void *sum, int cache, const char *name)
{
    *(uint64_t *)sum += bytes_taken(cache, name);
}

/* Returns the latest of their times. */
static uint64_t add_segments(struct cache_survey *survey, const struct entry *entry)
{
    uint64_t times[512], latest = 0, segments = entry_segments(entry->size);
    for (uint64_t first = 0; first < segments; first += COUNT_OF(times)) {
        size_t count = min_u64(COUNT_OF(times), segments - first);
        entry_read_words(entry, times, time_offset(entry->size, first), count);
        for (size_t i = 0; i < count; i++) {
            struct candidate segment = {times[i], first + i, survey->names.size};
            if (times[i])
                buffer_put(&survey->candidates, &segment, sizeof segment);
            latest = max_u64(latest, times[i]);
        }
    }
    return latest;
}

static void add_candidates(void *context, int cache, const char *name)
{
    struct cache_survey *survey = context;
    struct stat status;
    if (fstatat(cache, name, &status, AT_SYMLINK_NOFOLLOW))
        return;
    struct candidate file = {status.st_mtim.tv_sec * UINT64_C(1000) +
                                 status.st_mtim.tv_nsec / 1000000,
                             WHOLE_FILE, survey->names.size};
    AUTO_ENTRY struct entry entry = {.index = -1, .copy = -1};
    struct entry_header header;
    if (entry_open(&entry, &header, cache, name, O_RDONLY)) {
        if (name[KEY_DIGITS]) /* its index stands for it */
            return;
        file.time = max_u64(file.time, add_segments(survey, &entry)) + 1;
    }
    buffer_put(&survey->candidates, &file, sizeof file);
    buffer_put(&survey->names, name, strlen(name) + 1);
}

static int compare_times(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->segment > b->segment) - (a->segment < b->segment);
}

/* ---- Evicting. Each returns the bytes that it has freed. ----------------------------------- */

/* Closing the entry ends the lock. */
static uint64_t evict_segment(const struct entry *entry, uint64_t segment)
{
    uint64_t marks[SEGMENT_BLOCKS], first = segment * SEGMENT_BLOCKS, freed = 0;
    if (segment >= entry_segments(entry->size) ||
        !entry_lock(entry->copy, F_WRLCK, segment * SEGMENT_SIZE, SEGMENT_SIZE))
        return 0;
    size_t count = min_u64(SEGMENT_BLOCKS, entry_blocks(entry->size) - first);
    entry_read_words(entry, marks, mark_offset(first), count);
    for (size_t i = 0; i < count; i++) {
        if (marks[i] & MARK_PRESENT)
            freed += min_u64(BLOCK_SIZE, entry->size - (first + i) * BLOCK_SIZE);
        marks[i] &= ~(uint64_t)MARK_PRESENT;
    }
    if (freed > 0 && pwrite_all(entry->index, marks, count * sizeof *marks, mark_offset(first)))
        return 0;
    release_room(entry->copy, segment * SEGMENT_SIZE, SEGMENT_SIZE);
    pwrite_all(entry->index, &(uint64_t){0}, sizeof(uint64_t), time_offset(entry->size, segment));
    return freed;
}

static uint64_t evict(int cache, const char *name, uint64_t segment)
{
    AUTO_ENTRY struct entry entry = {.index = -1, .copy = -1};
    struct entry_header header;
    bool is_entry = entry_open(&entry, &header, cache, name, O_RDWR);
    if (segment != WHOLE_FILE)
        return is_entry ? evict_segment(&entry, segment) : 0;
    uint64_t bytes = bytes_taken(cache, name);
    if (!is_entry)
        return unlinkat(cache, name, 0) ? 0 : bytes;
    struct stat copy;
    if (!entry_lock(entry.index, F_WRLCK, 0, 0) || fstat(entry.copy, &copy) ||
        entry_remove(cache, name))
        return 0;
    return bytes + copy.st_blocks * UINT64_C(512);
}

static uint64_t measure(int cache)
{
    uint64_t used = 0;
    cache_folder_visit(cache, add_size, &used);
    return used;
}

/* Evicts what nobody holds, the least recently used first. Returns what is left of `used`. */
static uint64_t evict_down_to(int cache, uint64_t used, uint64_t target)
{
    if (used <= target)
        return used;
    struct cache_survey survey = {0};
    cache_folder_visit(cache, add_candidates, &survey);
    struct candidate *candidates = (struct candidate *)survey.candidates.data;
    size_t count = survey.names.failed ? 0 : survey.candidates.size / sizeof *candidates;
    if (count > 0)
        qsort(candidates, count, sizeof *candidates, compare_times);
    for (size_t i = 0; i < count && used > target; i++) {
        const char *name = (const char *)survey.names.data + candidates[i].name;
        used -= min_u64(used, evict(cache, name, candidates[i].segment));
        if (used <= target) /* the marks of a damaged entry promise too much */
            used = measure(cache);
    }
    buffer_free(&survey.names);
    buffer_free(&survey.candidates);
    source.is_tight = true;
    return used;
}

/* ---- The bound ----------------------------------------------------------------------------- */

/* Publishes the bound, and returns what holds while files are being fetched. */
static uint64_t settle_bound(int cache, uint64_t used)
{
    uint64_t bound = source.cache_size ? source.cache_size : DEFAULT_CAPACITY;
    struct statvfs disk;
    if (!source.cache_size && fstatvfs(cache, &disk) == 0)
        bound = min_u64(bound, (disk.f_bavail * disk.f_frsize + used) / 2);
    uint64_t working = source.cache_size ? max_u64(bound, bound + WORKING_ROOM) : bound;
    source.counters->cache_capacity = bound;
    source.counters->window = min_u64(max_u64(working / 4, SEGMENT_SIZE), WINDOW_MAX);
    source.unread_max = max_u64(working / 8 * 5 / SEGMENT_SIZE, 1);
    return working;
}

static bool read_usage(struct usage *out, int cache)
{
    AUTO_CLOSE int fd = openat(cache, USAGE_NAME, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    return fd >= 0 && pread_all(fd, out, sizeof *out, 0) == 0;
}

static void write_usage(int cache, struct usage usage, int create)
{
    AUTO_CLOSE int fd = openat(cache, USAGE_NAME, O_WRONLY | create | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0)
        pwrite_all(fd, &usage, sizeof usage, 0);
    source.counters->cache_used = usage.estimate;
}

/* Held blocks can keep the cache above its bound, so it is not surveyed again at once. */
static void add_to_estimate(uint64_t bytes)
{
    ztfs_error ignored; /* the write will tell */
    AUTO_CLOSE int cache = room_lock(&ignored);
    struct usage usage = {0};
    if (cache < 0)
        return;
    if (!read_usage(&usage, cache) ||
        (usage.estimate + bytes > settle_bound(cache, usage.estimate) &&
         usage.estimate + bytes >= usage.surveyed + BATCH_MIN)) {
        uint64_t used = measure(cache), bound = settle_bound(cache, used);
        uint64_t batch = min_u64(max_u64(bound / 32, BATCH_MIN) + bytes, bound / 2);
        usage.estimate = usage.surveyed = evict_down_to(cache, used, bound - batch);
    }
    usage.estimate += bytes;
    write_usage(cache, usage, O_CREAT);
}

void room_reserve(uint64_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t reserved;
    pthread_mutex_lock(&lock);
    if (reserved < bytes) {
        add_to_estimate(max_u64(bytes, RESERVATION));
        reserved += max_u64(bytes, RESERVATION);
    }
    reserved -= bytes;
    pthread_mutex_unlock(&lock);
}

/* Returns whether anything went. It makes no file, since the folder may be being deleted. */
static bool trim(bool by_half)
{
    ztfs_error ignored;
    AUTO_CLOSE int cache = lock_folder(false, &ignored);
    if (cache < 0)
        return false;
    uint64_t used = measure(cache);
    settle_bound(cache, used);
    uint64_t left =
        evict_down_to(cache, used, by_half ? used / 2 : source.counters->cache_capacity);
    write_usage(cache, (struct usage){left, left}, 0);
    return left < used;
}

void room_trim(void)
{
    trim(false);
}

bool room_halve(void)
{
    return trim(true);
}

int room_start(ztfs_error *error)
{
    AUTO_CLOSE int cache = room_lock(error);
    struct usage usage = {0};
    if (cache < 0)
        return -1;
    cache_folder_remove_older(cache);
    read_usage(&usage, cache);
    settle_bound(cache, usage.estimate);
    source.counters->cache_used = usage.estimate;
    return 0;
}
