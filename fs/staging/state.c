#include "state.h"

/* ---- The journal --------------------------------------------------------------------------- */

struct record state_record_of(const struct item *file)
{
    enum record_state finished = file->synced ? RECORD_SYNCED : RECORD_CLOSED;
    return (struct record){.file = file->file,
                           .state = item_is_finished(file)  ? finished
                                    : item_is_pending(file) ? RECORD_OPEN
                                                            : RECORD_SPARE,
                           .refused = file->state == STATE_REFUSED,
                           .mode = file->mode & 0777,
                           .mtime = file->mtime};
}

int state_record(struct staging *staging, const struct item *file, ztfs_error *error)
{
    struct record record = state_record_of(file);
    AUTO_FREE char *path = record.state == RECORD_SPARE ? NULL : item_path(file);
    if (!path && record.state != RECORD_SPARE)
        return fail_memory(error);
    record.path = path;
    AUTO_BUFFER struct buffer line = {0};
    record_put(&line, &record);
    return spool_record(staging->spool, &line, error);
}

/* ---- Transitions --------------------------------------------------------------------------- */

/* Every transition: the state that the event leads to, or -1 if it means nothing in this one. */
static int transition(const struct item *item, enum event event)
{
    enum state state = item->state;
    if (state == STATE_REMOVED)
        return -1;
    switch (event) {
    case EVENT_MAKE:
        return state == STATE_IMPLIED ? STATE_COMMITTED : -1;
    case EVENT_CHANGE:
        return state == STATE_WRITING || state == STATE_INTERRUPTED ? -1 : STATE_WRITING;
    case EVENT_CLOSE:
        return state == STATE_WRITING ? STATE_CLOSED : -1;
    case EVENT_FAIL:
        return state == STATE_INTERRUPTED ? -1 : STATE_INTERRUPTED;
    case EVENT_VOUCH: /* without a copy, its first change failed and it has nothing to commit */
        return state != STATE_INTERRUPTED ? -1 : item->file ? STATE_WRITING : STATE_COMMITTED;
    case EVENT_RENAME:
        return state == STATE_WRITING || state == STATE_INTERRUPTED ? -1 : STATE_CLOSED;
    case EVENT_REMOVE:
        return STATE_REMOVED;
    case EVENT_COMMIT:
        return STATE_COMMITTED;
    case EVENT_IMPORT:
        return STATE_IMPORTED;
    case EVENT_WAIT:
        return item_is_finished(item) ? STATE_CLOSED : -1;
    case EVENT_REFUSE:
        return item_is_finished(item) ? STATE_REFUSED : -1;
    default:
        return -1;
    }
}

static void explain(struct item *item, const ztfs_error *cause)
{
    bool interrupted = item->state == STATE_INTERRUPTED;
    const char *advice = interrupted ? "; touch it to commit it as it is, or write it anew" : "";
    free(item->reason); /* without memory for the new one, the status has a fallback */
    item->reason = cause ? text_format("%s%s", cause->message, advice) : NULL;
    item->error = cause && (interrupted || item->state == STATE_REFUSED) ? cause->code : 0;
}

int state_change(struct staging *staging, struct item *item, enum event event,
                 const ztfs_error *cause, ztfs_error *error)
{
    int next = transition(item, event);
    if (next < 0)
        return 0;
    enum state state = item->state;
    struct record before = state_record_of(item);
    item->state = (enum state)next;

    /* After any other lost record, a crash only shows the file again, or calls it interrupted. */
    struct record after = state_record_of(item);
    if (item->file != 0 && (after.state != before.state || after.refused != before.refused) &&
        state_record(staging, item, error) != 0 && event == EVENT_CHANGE) {
        item->state = state;
        return -1;
    }

    explain(item, cause);
    if (event != EVENT_REFUSE)
        item->awaits = 0;
    if (event == EVENT_COMMIT || event == EVENT_IMPORT)
        item_forget_origin(item);
    if (event == EVENT_REMOVE)
        item_detach(&staging->items, item);
    for (struct item *above = item->parent; above && !item_is_listed(above); above = above->parent)
        above->state = (enum state)transition(above, EVENT_MAKE);
    return 0;
}

void state_note(struct staging *staging, struct item *item, enum event event,
                const ztfs_error *cause)
{
    ztfs_error ignored;
    state_change(staging, item, event, cause, &ignored);
}
