#include "cache.h"

#include "pool.h"
#include "table.h"
#include "workers.h"

#include <sys/mman.h>
#include <sys/queue.h>

#define MAX_JOBS 256
/* Blocks from this size up are mapped, so that what the cache frees leaves the process. */
#define MAPPED_BLOCK (64 * KIB)

enum block_state { QUEUED, DECODING, READY, FAILED };

struct block {
    ztfs_storage *storage;
    uint64_t index;
    size_t size;
    uint8_t *bytes;

    /* Guarded by the cache's lock. */
    enum block_state state;
    unsigned users;
    bool spent; /* not expected to be read again */
    struct table_link in_table;
    TAILQ_ENTRY(block) link; /* in `jobs` while QUEUED, then in `blocks` */
};

TAILQ_HEAD(block_list, block);

struct cache {
    atomic_uint owners;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t decoded, job_added;
    ztfs_cache_stats stats;
    struct block_list blocks; /* the least recently used first */
    struct block_list jobs;
    size_t job_count;
    uint64_t job_bytes;
    struct table table; /* of both lists, by storage and index */
    struct workers workers;
    bool workers_started, stopping;
};

static uint64_t cost_of(const struct block *block)
{
    return block->size + sizeof *block;
}

static uint8_t *allocate_bytes(size_t size)
{
    if (size < MAPPED_BLOCK)
        return malloc(size ? size : 1);
    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static void free_block(struct block *block)
{
    if (block->size < MAPPED_BLOCK)
        free(block->bytes);
    else if (block->bytes)
        munmap(block->bytes, block->size);
    free(block);
}

/* ---- The table. All of these need the lock. ------------------------------------------------ */

static struct table_key key_of(const ztfs_storage *storage, const uint64_t *index)
{
    return (struct table_key){(uintptr_t)storage, {(const uint8_t *)index, sizeof *index}};
}

static struct block *find(const struct cache *cache, const ztfs_storage *storage, uint64_t index)
{
    return table_find(&cache->table, key_of(storage, &index));
}

static struct block *enqueue(struct cache *cache, ztfs_storage *storage, uint64_t index,
                             size_t size)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (struct block){.storage = storage, .index = index, .size = size, .state = QUEUED};
    table_add(&cache->table, &block->in_table, key_of(storage, &block->index), block);
    TAILQ_INSERT_TAIL(&cache->jobs, block, link);
    cache->job_count++;
    cache->job_bytes += size;
    return block;
}

static void dequeue(struct cache *cache, struct block *block)
{
    TAILQ_REMOVE(&cache->jobs, block, link);
    cache->job_count--;
    cache->job_bytes -= block->size;
}

static void forget(struct cache *cache, struct block *block)
{
    table_remove(&cache->table, &block->in_table);
    if (block->state == QUEUED) {
        dequeue(cache, block);
    } else {
        TAILQ_REMOVE(&cache->blocks, block, link);
        cache->stats.used -= cost_of(block);
    }
}

/* Evicts until the cache fits, and spent blocks until `heir` has taken over the memory of one. */
static void trim(struct cache *cache, struct block *heir)
{
    struct block *next = TAILQ_FIRST(&cache->blocks);
    while (next && (cache->stats.used > cache->stats.capacity || (next->spent && !heir->bytes))) {
        struct block *block = next;
        next = TAILQ_NEXT(block, link);
        if (block->users > 0)
            continue;
        forget(cache, block);
        if (!heir->bytes && heir->size == block->size) {
            heir->bytes = block->bytes;
            block->bytes = NULL;
        }
        free_block(block);
    }
}

static void unpin(struct block *block)
{
    if (--block->users == 0 && block->state == FAILED)
        free_block(block);
}

/* Decodes a queued block that the caller has pinned. Gives up the lock meanwhile. */
static void decode(struct cache *cache, struct block *block, ztfs_error *error)
{
    dequeue(cache, block);
    block->state = DECODING;
    TAILQ_INSERT_TAIL(&cache->blocks, block, link);
    cache->stats.used += cost_of(block);
    cache->stats.misses++;
    trim(cache, block);
    pthread_mutex_unlock(&cache->lock);

    if (!block->bytes)
        block->bytes = allocate_bytes(block->size);
    ztfs_storage *storage = block->storage;
    int result = block->bytes
                     ? storage->ops->decode(storage, block->index, block->bytes, block->size, error)
                     : fail_memory(error);

    pthread_mutex_lock(&cache->lock);
    if (result)
        forget(cache, block);
    block->state = result ? FAILED : READY;
    pthread_cond_broadcast(&cache->decoded);
}

/* ---- Workers ------------------------------------------------------------------------------- */

static void *work(void *argument)
{
    struct cache *cache = argument;
    pthread_mutex_lock(&cache->lock);
    while (!cache->stopping) {
        struct block *block = TAILQ_FIRST(&cache->jobs);
        if (!block) {
            pthread_cond_wait(&cache->job_added, &cache->lock);
            continue;
        }
        ztfs_error ignored; /* the reader who needs the block will meet the fault again */
        block->users++;
        decode(cache, block, &ignored);
        unpin(block);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static void start_workers(struct cache *cache)
{
    size_t wanted = workers_for(MAX_WORKERS);
    cache->workers_started = true;
    if (wanted > 1)
        workers_start(&cache->workers, wanted, work, cache);
}

void block_decode_ahead(ztfs_storage *storage, uint64_t index, size_t size)
{
    struct cache *cache = pool_of(storage->model)->cache;
    pthread_mutex_lock(&cache->lock);
    if (!cache->workers_started)
        start_workers(cache);
    /* Running further ahead would evict blocks before their reader came. */
    bool room = cache->job_count < MAX_JOBS &&
                cache->job_bytes + size * (cache->workers.count + 1) <= cache->stats.capacity / 4;
    if (room && cache->workers.count > 0 && !find(cache, storage, index) &&
        enqueue(cache, storage, index, size))
        pthread_cond_signal(&cache->job_added);
    pthread_mutex_unlock(&cache->lock);
}

/* ---- Readers ------------------------------------------------------------------------------- */

static struct timespec time_after(long milliseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + milliseconds * 1000000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* The thread that decodes it may be waiting for a server, which the reader can give up on. */
static int await_decoded(struct cache *cache, const struct block *block, ztfs_error *error)
{
    const struct file *sparse = storage_sparse_file(block->storage);
    while (block->state == DECODING && !sparse)
        pthread_cond_wait(&cache->decoded, &cache->lock);
    while (block->state == DECODING) {
        struct timespec until = time_after(100);
        while (block->state == DECODING &&
               pthread_cond_timedwait(&cache->decoded, &cache->lock, &until) == 0)
            continue;
        if (block->state == DECODING && file_report_wait(sparse, error))
            return -1;
    }
    return 0;
}

static struct block *acquire_locked(struct cache *cache, ztfs_storage *storage, uint64_t index,
                                    size_t size, ztfs_error *error)
{
    for (;;) {
        struct block *block = find(cache, storage, index);
        if (!block && !(block = enqueue(cache, storage, index, size))) {
            (void)fail_memory(error);
            return NULL;
        }
        block->users++;
        bool ours = block->state == QUEUED;
        if (ours)
            decode(cache, block, error);
        bool gave_up = await_decoded(cache, block, error);
        if (block->state == READY) {
            cache->stats.hits += !ours;
            block->spent = false;
            TAILQ_REMOVE(&cache->blocks, block, link);
            TAILQ_INSERT_TAIL(&cache->blocks, block, link);
            return block;
        }
        unpin(block);
        if (ours || gave_up)
            return NULL;
    }
}

struct block *block_acquire(ztfs_storage *storage, uint64_t index, size_t size, ztfs_error *error)
{
    struct cache *cache = pool_of(storage->model)->cache;
    pthread_mutex_lock(&cache->lock);
    struct block *block = acquire_locked(cache, storage, index, size, error);
    pthread_mutex_unlock(&cache->lock);
    return block;
}

const uint8_t *block_bytes(const struct block *block)
{
    return block->bytes;
}

void block_release(struct block *block)
{
    struct cache *cache = pool_of(block->storage->model)->cache;
    pthread_mutex_lock(&cache->lock);
    unpin(block);
    pthread_mutex_unlock(&cache->lock);
}

void block_mark_spent(ztfs_storage *storage, uint64_t index)
{
    struct cache *cache = pool_of(storage->model)->cache;
    pthread_mutex_lock(&cache->lock);
    struct block *block = find(cache, storage, index);
    if (block && block->state == READY) {
        block->spent = true;
        TAILQ_REMOVE(&cache->blocks, block, link);
        TAILQ_INSERT_HEAD(&cache->blocks, block, link);
    }
    pthread_mutex_unlock(&cache->lock);
}

/* ---- The cache as a whole ------------------------------------------------------------------ */

/* Drops the idle blocks of a storage or of a model, and tells whether a busy one is left. */
static bool drop_from(struct cache *cache, struct block_list *list, const void *owner)
{
    bool busy = false;
    for (struct block *block = TAILQ_FIRST(list), *next; block; block = next) {
        next = TAILQ_NEXT(block, link);
        if (owner != block->storage && owner != block->storage->model)
            continue;
        if (block->users > 0) {
            busy = true;
        } else {
            forget(cache, block);
            free_block(block);
        }
    }
    return busy;
}

static bool drop(struct cache *cache, const void *owner)
{
    drop_from(cache, &cache->jobs, owner);
    return drop_from(cache, &cache->blocks, owner);
}

void cache_drop_storage(struct cache *cache, const ztfs_storage *storage)
{
    pthread_mutex_lock(&cache->lock);
    drop(cache, storage);
    pthread_mutex_unlock(&cache->lock);
}

void cache_drop_model(struct cache *cache, const ztfs_model *model)
{
    pthread_mutex_lock(&cache->lock);
    while (drop(cache, model))
        pthread_cond_wait(&cache->decoded, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
}

ztfs_cache_stats cache_stats(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    ztfs_cache_stats stats = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    return stats;
}

struct cache *cache_new(uint64_t capacity)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->owners = 1;
    cache->stats.capacity = capacity;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->decoded, NULL);
    pthread_cond_init(&cache->job_added, NULL);
    TAILQ_INIT(&cache->blocks);
    TAILQ_INIT(&cache->jobs);
    return cache;
}

struct cache *cache_retain(struct cache *cache)
{
    cache->owners++;
    return cache;
}

/* Every model has dropped its blocks by now. */
void cache_release(struct cache *cache)
{
    if (--cache->owners > 0)
        return;
    pthread_mutex_lock(&cache->lock);
    cache->stopping = true;
    pthread_cond_broadcast(&cache->job_added);
    pthread_mutex_unlock(&cache->lock);
    workers_join(&cache->workers);
    pthread_cond_destroy(&cache->job_added);
    pthread_cond_destroy(&cache->decoded);
    pthread_mutex_destroy(&cache->lock);
    table_clear(&cache->table, NULL);
    free(cache);
}
