/* Showing again the files that an earlier mount left pending. */
#include "handlers.h"
#include "state.h"

#include <stdio.h>

#define LOST_PREFIX ".recovered-" /* for a file whose path is unknown or taken */

/* Gives NULL, and no error, where a newer file is in the way. */
static int make_child(struct item **out, struct staging *staging, struct item *parent,
                      const char *name, mode_t mode, ztfs_error *error)
{
    struct item *old = item_child(&staging->items, parent, name);
    *out = old && S_ISDIR(old->mode) && S_ISDIR(mode) ? old : NULL;
    if (*out || (old && item_is_listed(old)))
        return 0;
    *out = directory_replace(staging, parent, name, mode, staging->volume->access.uid);
    if (!*out)
        return fail_memory(error);
    state_note(staging, *out, EVENT_MAKE, NULL);
    return 0;
}

static bool is_usable(const char *name)
{
    return *name && strlen(name) <= NAME_MAX && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* Cuts `path` up. Gives NULL, and no error, if the file cannot have it. */
static int make_file(struct item **out, struct staging *staging, char *path, mode_t permissions,
                     ztfs_error *error)
{
    *out = staging->items.root;
    while (*out && path) {
        const char *name = strsep(&path, "/");
        bool is_hold = item_is_root(*out) && strcmp(name, HOLD_NAME) == 0;
        mode_t mode = path ? staging->root_mode : S_IFREG | permissions;
        if (!is_usable(name) || (is_hold && path))
            *out = NULL;
        else if (make_child(out, staging, *out, name, mode, error) != 0)
            return -1;
    }
    return 0;
}

/* Replays what became of the file. It gets its copy last, so the journal hears none of that. */
static void replay(struct staging *staging, struct item *file, const struct record *record,
                   bool is_lost)
{
    static const ztfs_error lost = {EBUSY, "a crash has left it without its name"};
    static const ztfs_error open = {EBUSY, "it had not been finished when an earlier mount ended"};
    static const ztfs_error refused = {EINVAL,
                                       "an earlier mount refused it; touch it to try again"};
    state_note(staging, file, EVENT_CHANGE, NULL);
    state_note(staging, file, EVENT_CLOSE, NULL);
    if (is_lost || record->state == RECORD_OPEN)
        state_note(staging, file, EVENT_FAIL, is_lost ? &lost : &open);
    else if (record->refused)
        state_note(staging, file, EVENT_REFUSE, &refused);
    file->file = record->file;
    file->synced = record->state == RECORD_SYNCED;
    file->size = record->size;
    file->atime = file->mtime = record->mtime;
}

static int recover_file(struct staging *staging, const struct record *record, ztfs_error *error)
{
    struct item *file = NULL;
    if (record->path && make_file(&file, staging, record->path, record->mode, error) != 0)
        return -1;
    bool is_lost = !file;
    for (unsigned attempt = 0; !file; attempt++) {
        char name[64];
        snprintf(name, sizeof name, LOST_PREFIX "%" PRIu64 "%s%.0u", record->file,
                 attempt ? "-" : "", attempt);
        if (make_file(&file, staging, name, record->mode, error) != 0)
            return -1;
    }
    replay(staging, file, record, is_lost);
    return 0;
}

int recover_pending(struct staging *staging, ztfs_error *error)
{
    AUTO_HISTORY(history);
    if (spool_recover(staging->spool, &history, error) != 0)
        return -1;
    size_t count = 0;
    for (const struct record *record = TAILQ_LAST(&history.in_order, records); record;
         record = TAILQ_PREV(record, records, in_order)) {
        if (record->state != RECORD_SPARE && recover_file(staging, record, error) != 0)
            return -1;
        count += record->state != RECORD_SPARE;
    }
    if (count > 0)
        log_line("%zu %s of an earlier mount %s pending in staging/", count,
                 count == 1 ? "file" : "files", count == 1 ? "is" : "are");
    return 0;
}
