/*
 * There are two kinds of restart point. Lasting ones lie at every multiple of `spacing` blocks, and
 * bound the cost of a seek; when there are too many, the spacing doubles and every other one goes.
 * Recent ones trail each sequential reader, so that it never inflates anything twice.
 */
#include "restarts.h"

#include <pthread.h>

/* Together 9 MiB, which is outside the cache. */
#define LASTING_POINTS 160
#define RECENT_POINTS 64

struct point {
    const ztfs_storage *stream; /* NULL in a free slot */
    uint64_t block;
    uint64_t made_at;
    z_stream state; /* zlib keeps its address, so a point never moves */
};

struct restart_table {
    ztfs_storage base; /* of no bytes; being a storage has it destroyed with the model */
    pthread_mutex_t lock;
    uint64_t spacing;
    uint64_t clock;
    struct point points[LASTING_POINTS + RECENT_POINTS];
};

static void forget(struct point *point)
{
    if (point->stream)
        inflateEnd(&point->state);
    point->stream = NULL;
    point->made_at = 0;
}

static void destroy_table(ztfs_storage *storage)
{
    struct restart_table *table = (struct restart_table *)storage;
    for (size_t i = 0; i < COUNT_OF(table->points); i++)
        forget(&table->points[i]);
    pthread_mutex_destroy(&table->lock);
}

struct restart_table *restart_table_of(ztfs_model *model, ztfs_error *error)
{
    static const struct storage_ops ops = {.destroy = destroy_table};
    struct restart_table *table = model_state(model, &ops);
    if (table)
        return table;
    table = storage_new(model, sizeof *table, &ops, NULL, 0, error);
    if (!table)
        return NULL;
    pthread_mutex_init(&table->lock, NULL);
    table->spacing = 1;
    return model_keep_state(model, &ops, table, error) ? NULL : table;
}

static struct point *find_nearest(struct point *points, size_t count, const ztfs_storage *stream,
                                  uint64_t block)
{
    struct point *nearest = NULL;
    for (struct point *point = points; point < points + count; point++)
        if (point->stream == stream && point->block <= block &&
            (!nearest || point->block > nearest->block))
            nearest = point;
    return nearest;
}

static struct point *find_exact(struct point *points, size_t count, const ztfs_storage *stream,
                                uint64_t block)
{
    struct point *nearest = find_nearest(points, count, stream, block);
    return nearest && nearest->block == block ? nearest : NULL;
}

/* A free slot counts as the oldest. */
static struct point *find_oldest(struct point *points, size_t count)
{
    struct point *oldest = points;
    for (struct point *point = points; point < points + count; point++)
        if (point->made_at < oldest->made_at)
            oldest = point;
    return oldest;
}

uint64_t restart_nearest(struct restart_table *table, const ztfs_storage *stream, uint64_t block)
{
    pthread_mutex_lock(&table->lock);
    const struct point *point = find_nearest(table->points, COUNT_OF(table->points), stream, block);
    uint64_t nearest = point ? point->block : 0;
    pthread_mutex_unlock(&table->lock);
    return nearest;
}

uint64_t restart_spacing(struct restart_table *table)
{
    pthread_mutex_lock(&table->lock);
    uint64_t spacing = table->spacing;
    pthread_mutex_unlock(&table->lock);
    return spacing;
}

bool restart_resume(struct restart_table *table, const ztfs_storage *stream, uint64_t *block,
                    z_stream *state)
{
    *state = (z_stream){0};
    pthread_mutex_lock(&table->lock);
    struct point *point = find_nearest(table->points, COUNT_OF(table->points), stream, *block);
    *block = point ? point->block : 0;
    int status = point ? inflateCopy(state, &point->state) : inflateInit2(state, -MAX_WBITS);
    pthread_mutex_unlock(&table->lock);
    return status == Z_OK;
}

/* NULL if the block needs no new lasting point. */
static struct point *lasting_slot(struct restart_table *table, const ztfs_storage *stream,
                                  uint64_t block)
{
    struct point *points = table->points;
    if (find_exact(points, LASTING_POINTS, stream, block))
        return NULL;
    while (block % table->spacing == 0) {
        struct point *slot = find_oldest(points, LASTING_POINTS);
        if (!slot->stream)
            return slot;
        table->spacing *= 2;
        for (size_t i = 0; i < LASTING_POINTS; i++)
            if (points[i].block % table->spacing != 0)
                forget(&points[i]);
    }
    return NULL;
}

/* A reader reuses the end of its own trail, so that a fast one does not push out a slow one. */
static struct point *recent_slot(struct restart_table *table, const ztfs_storage *stream,
                                 uint64_t block)
{
    struct point *points = table->points + LASTING_POINTS;
    struct point *slot = find_exact(points, RECENT_POINTS, stream, block);
    if (!slot && block > RESTART_TRAIL)
        slot = find_exact(points, RECENT_POINTS, stream, block - RESTART_TRAIL);
    return slot ? slot : find_oldest(points, RECENT_POINTS);
}

/* Without memory the slot stays free, which only costs time. */
static void remember(struct restart_table *table, struct point *slot, const ztfs_storage *stream,
                     uint64_t block, z_stream *state)
{
    forget(slot);
    if (inflateCopy(&slot->state, state) != Z_OK)
        return;
    slot->stream = stream;
    slot->block = block;
    slot->made_at = ++table->clock;
}

void restart_offer(struct restart_table *table, const ztfs_storage *stream, uint64_t block,
                   z_stream *state, bool recent)
{
    pthread_mutex_lock(&table->lock);
    struct point *lasting = lasting_slot(table, stream, block);
    if (lasting)
        remember(table, lasting, stream, block, state);
    if (recent)
        remember(table, recent_slot(table, stream, block), stream, block, state);
    pthread_mutex_unlock(&table->lock);
}
