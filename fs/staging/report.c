/* What the status and the log say of staging. */
#include "../tree/failures.h"
#include "shared.h"

void report_refusal(struct staging *staging, const ztfs_error *error)
{
    staging->last_error = *error;
    log_line("%s", error->message);
    failures_add(NULL, error);
}

void report_failure(struct staging *staging, const ztfs_error *error)
{
    report_refusal(staging, error);
    staging->failures++;
}

void report_warning(struct staging *staging, const ztfs_error *warning)
{
    lock(staging);
    staging->last_warning = *warning;
    unlock(staging);
    log_line("%s", warning->message);
}

static const char *reason_of(const struct staging *staging, const struct item *file)
{
    if (file->reason)
        return file->reason;
    if (file->state == STATE_WRITING)
        return "it is open for writing";
    if (file->error != 0)
        return "its writer or its commit failed";
    if (item_is_dotted(file))
        return "a name in its path starts with a dot; rename it to commit it";
    if (staging_hold(staging))
        return "staging/" HOLD_NAME " exists; remove that to commit it";
    return file->frozen ? "it is being committed" : "it has not been committed; touch it to try";
}

/* Bytes that are not UTF-8, and control characters, are spelled as \xNN. */
static json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *exact = json_string(text);
    if (exact)
        return exact;
    size_t size = ztfs_printable(NULL, 0, text) + 1;
    AUTO_FREE char *printable = malloc(size);
    if (!printable)
        return NULL;
    ztfs_printable(printable, size, text);
    return json_string(printable);
}

static json_t *describe_pending(const struct staging *staging, const struct item *file)
{
    const char *state = item_is_finished(file)         ? "closed"
                        : file->state == STATE_WRITING ? "open"
                                                       : "interrupted";
    AUTO_FREE char *path = item_path(file);
    if (!path)
        return NULL;
    return json_pack("{s:o, s:I, s:s, s:o}", "path", json_text(path), "bytes",
                     (json_int_t)file->size, "state", state, "reason",
                     json_text(reason_of(staging, file)));
}

static json_t *list_pending(const struct staging *staging)
{
    json_t *list = json_array();
    const struct item *root = staging->items.root, *hold = staging_hold(staging);
    for (const struct item *item = root; list && item; item = item_next(root, item)) {
        if (item_is_pending(item) && item != hold &&
            json_array_append_new(list, describe_pending(staging, item)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *message_of(const ztfs_error *error)
{
    return json_text(error->code != 0 ? error->message : NULL);
}

static json_t *summarize(const struct staging *staging)
{
    /* clang-format off */
    return json_pack("{s:b, s:o, s:o, s:b, s:I, s:I, s:o, s:o}",
                     "writable", staging->obstacle.code == 0,
                     "reason", message_of(&staging->obstacle),
                     "spool", json_text(staging->spool ? spool_path(staging->spool) : NULL),
                     "hold", staging_hold(staging) != NULL,
                     "commits_at_release", (json_int_t)staging->commits_at_release,
                     "failures", (json_int_t)staging->failures,
                     "last_error", message_of(&staging->last_error),
                     "last_warning", message_of(&staging->last_warning));
    /* clang-format on */
}

int staging_report(struct staging *staging, json_t *status)
{
    lock(staging);
    json_t *pending = list_pending(staging), *summary = summarize(staging);
    unlock(staging);
    int result = json_object_set_new(status, "pending", pending);
    return json_object_set_new(status, "staging", summary) == 0 ? result : -1;
}
