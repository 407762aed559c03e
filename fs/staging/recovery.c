#include "recovery.h"

#include "../tree/path.h"
#include "content.h"
#include "handlers.h"

#include <inttypes.h>
#include <stdio.h>

#define LOST_PREFIX ".recovered-" /* for a file whose path is unknown or taken */

/* Gives NULL, and no error, where a newer file is in the way. */
static int make_child(struct item **out, struct staging *staging, struct item *parent,
                      const char *name, mode_t mode, ztfs_error *error)
{
    struct item *old = item_child(&staging->items, parent, name);
    *out = old && S_ISDIR(old->mode) && S_ISDIR(mode) ? old : NULL;
    if (*out || (old && old->listed))
        return 0;
    directory_clear(staging, parent, name);
    *out = attributes_new_item(staging, parent, name, mode, staging->volume->access.uid);
    if (!*out)
        return fail_memory(error);
    item_list(*out);
    directory_touch(staging, *out);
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

static int recover_file(struct staging *staging, const struct leftover *leftover, ztfs_error *error)
{
    const struct record *record = &leftover->record;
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
    file->file = record->file;
    file->size = leftover->size;
    file->atime = file->mtime = record->mtime;
    file->state = FILE_FINISHED;
    if (is_lost)
        content_interrupt(file, "a crash has left it without its name");
    else if (record->state == RECORD_OPEN)
        content_interrupt(file, "it had not been finished when an earlier mount ended");
    else
        file->durable = file->vouched = record->state == RECORD_SYNCED;
    return 0;
}

int recover_pending(struct staging *staging, ztfs_error *error)
{
    struct leftover *leftovers;
    size_t count;
    if (spool_recover(staging->spool, &leftovers, &count, error) != 0)
        return -1;
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = recover_file(staging, &leftovers[i], error);
    leftovers_free(leftovers, count);
    if (result == 0 && count > 0)
        log_line("%zu %s of an earlier mount %s pending in staging/", count,
                 count == 1 ? "file" : "files", count == 1 ? "is" : "are");
    return result;
}
