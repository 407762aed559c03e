/*
 * Deciding what each connection fetches next. A demand is a range that a reader waits for, and goes
 * first. A wish is one that a reader will probably want. Both are cut into parts for the workers.
 */
#include "object.h"

#include <sys/queue.h>

/*
 * Each worker is a connection. Some are kept from wishes, so that a demand finds one free. A file
 * that has none gets one beyond the usual number, so that stalled files hold up no other.
 */
enum { WORKERS_USUAL = 24, WORKERS_MAX = 64, WISH_WORKERS_MAX = 16, WISHES_MAX = 4096 };

#define JUST_READ_SECONDS 2

/* In blocks. */
#define PART_MIN (1 * MIB / BLOCK_SIZE)
#define PART_MAX (8 * MIB / BLOCK_SIZE)
#define EXTRA_MAX (512 * KIB / BLOCK_SIZE)

struct want {
    struct object *object;
    uint64_t first, end; /* blocks; those before `first` need no more attention */
    uint64_t extra;      /* blocks after the end that may come in the same request */
    int asker;           /* a demand's pipe */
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
    unsigned workers, idle, busy, wishing, wish_count;
    uint64_t blocks_under_way;
    uint64_t unread; /* segments that were fetched ahead, and must not evict each other */
} schedule = {.lock = PTHREAD_MUTEX_INITIALIZER,
              .work = PTHREAD_COND_INITIALIZER,
              .demands = TAILQ_HEAD_INITIALIZER(schedule.demands),
              .wishes = TAILQ_HEAD_INITIALIZER(schedule.wishes)};

static void free_want(struct want *want)
{
    if (want)
        want->object->uses--;
    free(want);
}

static void end_demand(struct want *demand, const ztfs_error *error)
{
    answer_with(demand->asker, error);
    TAILQ_REMOVE(&schedule.demands, demand, link);
    free_want(demand);
}

static void end_wish(struct want *wish)
{
    TAILQ_REMOVE(&schedule.wishes, wish, link);
    schedule.wish_count--;
    free_want(wish);
}

static uint64_t first_absent(const struct object *object, uint64_t first, uint64_t end)
{
    return entry_first_without(&object->entry, MARK_PRESENT, first, end);
}

/* Answers the demands that are met, by this process or another, and those that `failed` dooms. */
static void settle_demands(const struct part *failed, const ztfs_error *error)
{
    uint64_t awaited = 0;
    for (struct want *demand = TAILQ_FIRST(&schedule.demands), *next; demand; demand = next) {
        next = TAILQ_NEXT(demand, link);
        const struct object *object = demand->object;
        demand->first = first_absent(object, demand->first, demand->end);
        uint64_t shared_end = failed ? min_u64(failed->end, demand->end) : 0;
        if (demand->first == demand->end)
            end_demand(demand, NULL);
        else if (failed && failed->object == object &&
                 first_absent(object, max_u64(failed->first, demand->first), shared_end) <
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

/* The first block that is neither present nor being fetched, or `end`. */
static uint64_t first_open(const struct object *object, uint64_t first, uint64_t end)
{
    while ((first = first_absent(object, first, end)) < end && object->claimed[first])
        while (first < end && object->claimed[first])
            first++;
    return first;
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
    uint64_t first = first_open(object, want->first, want->end);
    if (first == want->end)
        return false;
    uint64_t share = min_u64(max_u64(backlog / 2 / WISH_WORKERS_MAX, PART_MIN), PART_MAX);
    uint64_t limit = min_u64(first + share, want->end + want->extra), end = first + 1;
    limit = entry_first_with(&object->entry, MARK_PRESENT, end, limit);
    while (end < limit && !object->claimed[end])
        end++;
    if (object->facts.comes_whole) {
        first = 0;
        end = entry_blocks(object->facts.size);
    }
    memset(object->claimed + first, true, end - first);
    *out = (struct part){object, first, end, want->asker < 0};
    return true;
}

static void set_unread(struct object *object, uint64_t segment, int seconds)
{
    schedule.unread += (seconds > 0) - (object->unread[segment] > 0);
    object->unread[segment] = (int8_t)seconds;
    object->has_unread |= seconds != 0;
}

static void count_unread(const struct part *part)
{
    struct object *object = part->object;
    for (uint64_t i = divide_up(part->first, SEGMENT_BLOCKS);
         i * SEGMENT_BLOCKS < part->end && !object->facts.comes_whole; i++)
        if (object->unread[i] == 0)
            set_unread(object, i, UNREAD_SECONDS);
}

static bool may_wish(void)
{
    return schedule.wishing < WISH_WORKERS_MAX && schedule.busy < WORKERS_USUAL &&
           schedule.unread < source.unread_max;
}

static bool choose_part(struct part *out)
{
    for (struct want *demand = TAILQ_FIRST(&schedule.demands), *next; demand; demand = next) {
        next = TAILQ_NEXT(demand, link);
        if ((schedule.busy >= WORKERS_USUAL && demand->object->parts > 0) ||
            !claim_part(out, demand, demand->end - demand->first))
            continue;
        if (!has_hung_up(demand->asker))
            return true;
        memset(out->object->claimed + out->first, false, out->end - out->first);
        end_demand(demand, NULL);
    }
    settle_demands(NULL, NULL);

    /* Wishes take turns, since each may be another reader's. */
    for (struct want *wish; may_wish() && (wish = TAILQ_FIRST(&schedule.wishes));) {
        if (!claim_part(out, wish, blocks_wished())) {
            end_wish(wish);
            continue;
        }
        wish->first = min_u64(out->end, wish->end);
        TAILQ_REMOVE(&schedule.wishes, wish, link);
        TAILQ_INSERT_TAIL(&schedule.wishes, wish, link);
        count_unread(out);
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
        part.object->parts++;
        schedule.busy++;
        schedule.blocks_under_way += part.end - part.first;
        pthread_mutex_unlock(&schedule.lock);
        ztfs_error error;
        int result = download(part.object, part.first, part.end, on_arrival, &error);
        pthread_mutex_lock(&schedule.lock);
        memset(part.object->claimed + part.first, false, part.end - part.first);
        part.object->parts--;
        schedule.busy--;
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

static struct want *new_want(struct object *object, uint64_t offset, uint64_t length, int asker)
{
    struct want *want = malloc(sizeof *want);
    if (!want)
        return NULL;
    *want = (struct want){.object = object,
                          .first = offset / BLOCK_SIZE,
                          .end = entry_blocks(offset + length),
                          .asker = asker};
    object->uses++;
    return want;
}

/* Who goes on from what is present, as a parser in a long header does, gets as much again. */
static uint64_t extra_for(const struct want *demand)
{
    const struct object *object = demand->object;
    uint64_t first = first_absent(object, demand->first, demand->end), behind = 0;
    uint64_t marks[EXTRA_MAX], count = min_u64(first, EXTRA_MAX);
    entry_read_words(&object->entry, marks, mark_offset(first - count), count);
    while (behind < count && marks[count - behind - 1] & MARK_PRESENT)
        behind++;
    return min_u64(behind, entry_blocks(object->facts.size) - demand->end);
}

void schedule_demand(struct object *object, uint64_t offset, uint64_t length, int asker)
{
    static const ztfs_error exhausted = {ENOMEM, "out of memory"};
    struct want *demand = new_want(object, offset, length, asker);
    if (!demand) {
        answer_with(asker, &exhausted);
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
    wish->first = first_open(object, wish->first, wish->end);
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
    if (may_wish() && schedule.wish_count > 0)
        call_worker();
    pthread_mutex_unlock(&schedule.lock);
    free_want(wish);
}

void schedule_used(struct object *object, uint64_t offset, uint64_t length)
{
    uint64_t first = offset / SEGMENT_SIZE, end = entry_segments(offset + length);
    pthread_mutex_lock(&schedule.lock);
    for (uint64_t i = first; i < end; i++)
        set_unread(object, i, -JUST_READ_SECONDS);
    /* What its reader has passed is no longer worth fetching. */
    for (struct want *wish = TAILQ_FIRST(&schedule.wishes); wish; wish = TAILQ_NEXT(wish, link))
        if (wish->object == object && first * SEGMENT_BLOCKS < wish->end)
            wish->first = max_u64(wish->first, first * SEGMENT_BLOCKS);
    if (may_wish() && schedule.wish_count > 0)
        call_worker();
    pthread_mutex_unlock(&schedule.lock);
    cached_touch(object, first, end);
}

void schedule_age(struct object *object)
{
    pthread_mutex_lock(&schedule.lock);
    uint64_t end = object->has_unread ? entry_segments(object->facts.size) : 0;
    object->has_unread = false;
    for (uint64_t i = 0; i < end; i++) {
        int seconds = (int)object->unread[i];
        if (seconds != 0)
            set_unread(object, i, seconds > 0 ? seconds - 1 : seconds + 1);
    }
    if (end > 0 && may_wish() && schedule.wish_count > 0)
        call_worker();
    pthread_mutex_unlock(&schedule.lock);
}
