/*
 * Deciding what each connection fetches next. A demand is a range that a reader waits for, and goes
 * first. A wish is one that a reader will probably want. Both are cut into parts for the workers.
 */
#include "object.h"

#include <poll.h>
#include <sys/queue.h>

/* Each worker is a connection. Some are kept from wishes, so that a demand finds one free. */
enum { WORKERS_MAX = 24, WISH_WORKERS_MAX = 16, WISHES_MAX = 4096 };

/* In blocks. */
#define PART_MIN (1 * MIB / BLOCK_SIZE)
#define PART_MAX (8 * MIB / BLOCK_SIZE)
#define EXTRA_MAX (512 * KIB / BLOCK_SIZE)

struct want {
    struct object *object;
    uint64_t first, end; /* blocks; those before `first` need no more attention */
    uint64_t extra;      /* blocks after the end that may come in the same request */
    int outcome;         /* a demand's pipe */
    TAILQ_ENTRY(want) link;
};

TAILQ_HEAD(wants, want);

struct part {
    struct object *object;
    uint64_t first, end;
    bool wished;
};

static struct {
    pthread_mutex_t lock; /* guards all of this */
    pthread_cond_t work;
    struct wants demands, wishes;
    unsigned workers, idle, wishing, wish_count;
    uint64_t blocks_under_way;
} schedule = {.lock = PTHREAD_MUTEX_INITIALIZER,
              .work = PTHREAD_COND_INITIALIZER,
              .demands = TAILQ_HEAD_INITIALIZER(schedule.demands),
              .wishes = TAILQ_HEAD_INITIALIZER(schedule.wishes)};

static const ztfs_error success;

/* An error is smaller than a pipe's buffer, so this does not wait. */
static void tell(int outcome, const ztfs_error *error)
{
    (void)!write(outcome, error, sizeof *error);
    close(outcome);
}

static void free_want(struct want *want)
{
    if (want)
        want->object->uses--;
    free(want);
}

static void end_demand(struct want *demand, const ztfs_error *error)
{
    tell(demand->outcome, error);
    TAILQ_REMOVE(&schedule.demands, demand, link);
    free_want(demand);
}

static void end_wish(struct want *wish)
{
    TAILQ_REMOVE(&schedule.wishes, wish, link);
    schedule.wish_count--;
    free_want(wish);
}

/* Answers the demands that are met, by this process or another, and those that `failed` dooms. */
static void settle_demands(const struct part *failed, const ztfs_error *error)
{
    uint64_t awaited = 0;
    for (struct want *demand = TAILQ_FIRST(&schedule.demands), *next; demand; demand = next) {
        next = TAILQ_NEXT(demand, link);
        const struct marks *marks = &demand->object->marks;
        demand->first = marks_first_absent(marks, demand->first, demand->end);
        uint64_t shared_end = failed ? min_u64(failed->end, demand->end) : 0;
        if (demand->first == demand->end)
            end_demand(demand, &success);
        else if (failed && failed->object == demand->object &&
                 marks_first_absent(marks, max_u64(failed->first, demand->first), shared_end) <
                     shared_end)
            end_demand(demand, error);
        else
            awaited += (demand->end - demand->first) * BLOCK_SIZE;
    }
    source.counters->bytes_awaited = awaited;
}

static void on_arrival(void)
{
    pthread_mutex_lock(&schedule.lock);
    settle_demands(NULL, NULL);
    pthread_mutex_unlock(&schedule.lock);
}

/* ---- Cutting parts ------------------------------------------------------------------------- */

static bool is_open(const struct object *object, uint64_t block)
{
    return !object->claimed[block] && object->marks.of_block[block] == MARK_ABSENT;
}

static uint64_t blocks_wished(void)
{
    uint64_t blocks = schedule.blocks_under_way;
    for (const struct want *wish = TAILQ_FIRST(&schedule.wishes); wish;
         wish = TAILQ_NEXT(wish, link))
        blocks += wish->end - wish->first;
    return blocks;
}

/* A part is half of one connection's share of the `backlog`, so that all finish close together. */
static bool claim_part(struct part *out, const struct want *want, uint64_t backlog)
{
    struct object *object = want->object;
    uint64_t first = want->first;
    while (first < want->end && !is_open(object, first))
        first++;
    if (first == want->end)
        return false;
    uint64_t share = min_u64(max_u64(backlog / 2 / WISH_WORKERS_MAX, PART_MIN), PART_MAX);
    uint64_t end = first, limit = min_u64(first + share, want->end + want->extra);
    while (end < limit && is_open(object, end))
        end++;
    if (object->no_ranges) {
        first = 0;
        end = entry_blocks(object->size);
    }
    memset(object->claimed + first, true, end - first);
    *out = (struct part){object, first, end, want->outcome < 0};
    return true;
}

static bool is_abandoned(const struct want *demand)
{
    return poll(&(struct pollfd){.fd = demand->outcome}, 1, 0) > 0;
}

static bool choose_part(struct part *out)
{
    for (struct want *demand = TAILQ_FIRST(&schedule.demands), *next; demand; demand = next) {
        next = TAILQ_NEXT(demand, link);
        if (!claim_part(out, demand, demand->end - demand->first))
            continue;
        if (!is_abandoned(demand))
            return true;
        memset(out->object->claimed + out->first, false, out->end - out->first);
        end_demand(demand, &success);
    }
    settle_demands(NULL, NULL);

    /* Wishes take turns, since each may be another reader's. */
    for (struct want *wish;
         schedule.wishing < WISH_WORKERS_MAX && (wish = TAILQ_FIRST(&schedule.wishes));) {
        if (!claim_part(out, wish, blocks_wished())) {
            end_wish(wish);
            continue;
        }
        wish->first = min_u64(out->end, wish->end);
        TAILQ_REMOVE(&schedule.wishes, wish, link);
        TAILQ_INSERT_TAIL(&schedule.wishes, wish, link);
        schedule.wishing++;
        return true;
    }
    return false;
}

/* ---- Workers ------------------------------------------------------------------------------- */

static void *work(void *unused);

/* Each worker that finds a part calls the next, so there are only as many as are needed. */
static void call_worker(void)
{
    pthread_t thread;
    if (schedule.idle > 0) {
        pthread_cond_signal(&schedule.work);
    } else if (schedule.workers < WORKERS_MAX && thread_start(&thread, work, NULL)) {
        pthread_detach(thread);
        schedule.workers++;
    }
}

static void *work(void *unused)
{
    pthread_mutex_lock(&schedule.lock);
    for (struct part part;;) {
        while (!choose_part(&part)) {
            schedule.idle++;
            pthread_cond_wait(&schedule.work, &schedule.lock);
            schedule.idle--;
        }
        call_worker();
        part.object->uses++;
        schedule.blocks_under_way += part.end - part.first;
        pthread_mutex_unlock(&schedule.lock);
        ztfs_error error;
        int result = download(part.object, part.first, part.end, on_arrival, &error);
        pthread_mutex_lock(&schedule.lock);
        memset(part.object->claimed + part.first, false, part.end - part.first);
        schedule.wishing -= part.wished;
        schedule.blocks_under_way -= part.end - part.first;
        settle_demands(result ? &part : NULL, &error);
        part.object->uses--;
        /* A server in trouble is asked only for what somebody waits for. */
        for (struct want *wish = TAILQ_FIRST(&schedule.wishes), *next; result && wish;
             wish = next) {
            next = TAILQ_NEXT(wish, link);
            end_wish(wish);
        }
    }
    return unused;
}

/* ---- Wanting ------------------------------------------------------------------------------- */

static struct want *new_want(struct object *object, uint64_t offset, uint64_t length, int outcome)
{
    struct want *want = malloc(sizeof *want);
    if (!want)
        return NULL;
    *want = (struct want){.object = object,
                          .first = offset / BLOCK_SIZE,
                          .end = entry_blocks(offset + length),
                          .outcome = outcome};
    object->uses++;
    return want;
}

/* Who goes on from what is present, as a parser in a long header does, gets as much again. */
static uint64_t extra_for(const struct want *demand)
{
    const struct object *object = demand->object;
    uint64_t first = marks_first_absent(&object->marks, demand->first, demand->end), behind = 0;
    while (behind < min_u64(first, EXTRA_MAX) && object->marks.of_block[first - behind - 1])
        behind++;
    return min_u64(behind, entry_blocks(object->size) - demand->end);
}

void schedule_demand(struct object *object, uint64_t offset, uint64_t length, int outcome)
{
    static const ztfs_error exhausted = {ENOMEM, "out of memory"};
    struct want *demand = new_want(object, offset, length, outcome);
    if (!demand) {
        tell(outcome, &exhausted);
        return;
    }
    demand->extra = extra_for(demand);
    pthread_mutex_lock(&schedule.lock);
    TAILQ_INSERT_TAIL(&schedule.demands, demand, link);
    call_worker();
    if (schedule.workers == 0)
        end_demand(demand, &exhausted);
    settle_demands(NULL, NULL);
    pthread_mutex_unlock(&schedule.lock);
}

void schedule_ahead(struct object *object, uint64_t offset, uint64_t length)
{
    struct want *wish = new_want(object, offset, length, -1), *other;
    if (!wish)
        return;
    pthread_mutex_lock(&schedule.lock);
    while (wish->first < wish->end && !is_open(object, wish->first))
        wish->first++;
    other = TAILQ_FIRST(&schedule.wishes);
    while (other &&
           (other->object != object || other->first > wish->end || other->end < wish->first))
        other = TAILQ_NEXT(other, link);
    if (other) {
        other->first = min_u64(other->first, wish->first);
        other->end = max_u64(other->end, wish->end);
    } else if (wish->first < wish->end && schedule.wish_count < WISHES_MAX) {
        TAILQ_INSERT_TAIL(&schedule.wishes, wish, link);
        schedule.wish_count++;
        wish = NULL;
    }
    if (schedule.wishing < WISH_WORKERS_MAX)
        call_worker();
    pthread_mutex_unlock(&schedule.lock);
    free_want(wish);
}
