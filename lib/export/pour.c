/*
 * The file is cut into spans, which a few threads take in order and write where they belong. So one
 * computes while another writes, and the disk works behind both. The kernel copies what lies in a
 * file as it is, or shares its blocks where the filesystem can.
 */
#include "pour.h"

#include "order.h"
#include "workers.h"

#include <fcntl.h>

#define COMPUTED_SPAN MIB
#define COPIED_SPAN (4 * MIB)
#define SMALL_PIECE (64 * KIB) /* below this, neighbours are gathered into one write */
#define WRITEBACK_STRETCH (8 * MIB)

struct span {
    uint64_t start, length;
    ztfs_storage *raw; /* the bytes of a file that it lies in, or NULL */
    uint64_t within;   /* those */
};

struct pouring {
    const struct draft *draft;
    const struct order *order;
    ztfs_storage *content; /* in that order */
    uint64_t in_flight;    /* the most bytes that the threads can be working on */

    pthread_mutex_t lock; /* guards the rest */
    uint64_t next;        /* the start of the next span */
    uint64_t released;    /* the bytes before this were handed to the disk */
    size_t finished;      /* helpers */
    pthread_cond_t one_finished;
    bool failed;
    ztfs_error error; /* the first */
};

static struct span span_at(const struct order *order, uint64_t start)
{
    ztfs_storage *content = order->sequence;
    struct span span = {.start = start};
    while (span.length < COMPUTED_SPAN && start + span.length < content->size) {
        uint64_t within = start + span.length;
        ztfs_storage *piece = storage_piece_at(content, &within);
        uint64_t left = piece->size - within;
        if (piece->size < SMALL_PIECE)
            span.length += min_u64(left, COMPUTED_SPAN - span.length);
        else if (span.length > 0)
            break;
        else if (storage_at_hand(piece) && !order->is_changed)
            return (struct span){start, min_u64(left, COPIED_SPAN), piece, within};
        else
            return (struct span){start, min_u64(left, COMPUTED_SPAN), NULL, 0};
    }
    return span;
}

static int write_span(const struct pouring *job, struct span span, uint8_t *buffer,
                      ztfs_error *error)
{
    for (uint64_t at = span.start, end = at + span.length; at < end; at += COMPUTED_SPAN) {
        size_t size = min_u64(end - at, COMPUTED_SPAN);
        if (storage_read_verified(job->content, buffer, at, size, error))
            return -1;
        if (order_write(job->order, job->draft->fd, buffer, size, at) < 0)
            return fail_errno(error, "%s: cannot write", job->draft->place->path);
    }
    return 0;
}

/*
 * Shortens the span by what the kernel has copied. If that stops, as it does between filesystems,
 * a plain write takes over, and tells of whatever is wrong with either file.
 */
static int copy_span(const struct pouring *job, struct span *span, ztfs_error *error)
{
    /* Borrowing verifies the bytes as a read would, and touches them only for a checksum. */
    const void *lent;
    storage_fetch_ahead(job->content, span->start, span->length);
    if (storage_borrow_verified(span->raw, &lent, span->within, span->length, error))
        return -1;
    if (!lent)
        return 0;
    uint64_t offset = span->raw->offset + span->within;
    size_t length = span->length;
    int source = file_descriptor(span->raw->file, &offset, length, error);
    while (source >= 0 && span->length > 0) {
        ssize_t copied = copy_in_kernel(source, offset, job->draft->fd, span->start, span->length);
        if (copied <= 0)
            break;
        offset += copied;
        span->start += copied;
        span->length -= copied;
    }
    storage_return(span->raw, span->within, length);
    return source < 0 ? -1 : storage_check_file(span->raw, error);
}

/* Sets the disk to work on a stretch, and unmaps what it was made from. */
static void release(const struct pouring *job, uint64_t start, uint64_t end)
{
    if (job->order->is_changed)
        start_writeback(job->draft->fd, 0, job->content->size);
    else
        start_writeback(job->draft->fd, start, end - start);
    storage_advise(job->content, start, end - start, ZTFS_EVICT_MAP);
}

/* The span is empty when there is no more to do. */
static struct span take_span(struct pouring *job)
{
    pthread_mutex_lock(&job->lock);
    struct span span = job->failed ? (struct span){0} : span_at(job->order, job->next);
    uint64_t behind = job->next - min_u64(job->next, job->in_flight), released = job->released;
    behind -= behind % WRITEBACK_STRETCH;
    job->released = behind;
    job->next += span.length;
    pthread_mutex_unlock(&job->lock);
    if (behind > released)
        release(job, released, behind);
    return span;
}

static void give_up(struct pouring *job, const ztfs_error *error)
{
    pthread_mutex_lock(&job->lock);
    if (!job->failed)
        job->error = *error;
    job->failed = true;
    pthread_mutex_unlock(&job->lock);
}

/* Only the calling thread has a meter. */
static void work(struct pouring *job, const struct meter *meter)
{
    ztfs_error error;
    AUTO_FREE uint8_t *buffer = malloc(min_u64(job->content->size, COMPUTED_SPAN) + 1);
    int result = buffer ? 0 : fail_memory(&error);
    for (struct span span; result == 0 && (span = take_span(job)).length > 0;) {
        struct span rest = span;
        result = (span.raw && copy_span(job, &rest, &error)) ||
                 write_span(job, rest, buffer, &error) ||
                 (meter && progress_report(meter->progress, meter->done + span.start + span.length,
                                           meter->total, &error));
        /* A megabyte of quantized blocks is made from many of floats, so these cannot wait. */
        if (!span.raw)
            storage_advise(job->content, span.start, span.length, ZTFS_EVICT_MAP);
    }
    if (result)
        give_up(job, &error);
}

static int has_failed(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    struct pouring *job = context;
    pthread_mutex_lock(&job->lock);
    bool failed = job->failed;
    pthread_mutex_unlock(&job->lock);
    return failed;
}

static void *help(void *context)
{
    struct pouring *job = context;
    const ztfs_progress waiting = {has_failed, job};
    ztfs_remote_on_wait(&waiting);
    work(job, NULL);
    ztfs_remote_on_wait(NULL);
    pthread_mutex_lock(&job->lock);
    job->finished++;
    pthread_cond_signal(&job->one_finished);
    pthread_mutex_unlock(&job->lock);
    return NULL;
}

/* One may be waiting for a server, and the caller must be able to cancel that. */
static void await_helpers(struct pouring *job, size_t count, const struct meter *meter)
{
    pthread_mutex_lock(&job->lock);
    while (job->finished < count && !job->failed) {
        struct timespec next_second = {.tv_sec = time(NULL) + 1};
        if (pthread_cond_timedwait(&job->one_finished, &job->lock, &next_second) == 0)
            continue;
        uint64_t done = meter->done + job->next;
        pthread_mutex_unlock(&job->lock);
        ztfs_error error;
        if (progress_report(meter->progress, done, meter->total, &error))
            give_up(job, &error);
        pthread_mutex_lock(&job->lock);
    }
    pthread_mutex_unlock(&job->lock);
}

/* Copying alone is faster on one thread, since writers of one file take turns in the kernel. */
static size_t threads_for(ztfs_storage *content)
{
    uint64_t computed = 0;
    for (uint64_t start = 0, within = 0; start < content->size; within = start) {
        const ztfs_storage *piece = storage_piece_at(content, &within);
        computed += storage_at_hand(piece) ? 0 : piece->size;
        start += piece->size;
    }
    if (computed < max_u64(content->size / 64, COPIED_SPAN))
        return 1;
    return workers_for(MAX_WORKERS);
}

int pour(struct draft *draft, ztfs_storage *content, struct meter *meter, ztfs_error *error)
{
    AUTO_ORDER struct order order;
    if (order_make(&order, content, error))
        return -1;
    size_t wanted = threads_for(content);
    struct pouring job = {
        .draft = draft,
        .order = &order,
        .content = order.sequence,
        .in_flight = wanted * COPIED_SPAN,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .one_finished = PTHREAD_COND_INITIALIZER,
    };
    struct workers helpers = {0};
    workers_start(&helpers, wanted - 1, help, &job);
    work(&job, meter);
    await_helpers(&job, helpers.count, meter);
    workers_join(&helpers);
    if (job.failed) {
        *error = job.error;
        return -1;
    }
    storage_advise(content, 0, content->size, ZTFS_EVICT_MAP);
    meter->done += content->size;
    if (storage_health(content, error) ||
        progress_report(meter->progress, meter->done, meter->total, error))
        return -1;
    return draft_sync(draft, error);
}
