/* Looking names up under staging/, and making and removing them. */
#include "../tree/path.h"
#include "closing.h"
#include "commit.h"
#include "content.h"
#include "handlers.h"
#include "writers.h"

#include <stdio.h>

/*
 * tar, install and mv remove a name and then create it with O_EXCL, which the kernel refuses if
 * the name can be looked up. So a tensor is hidden for a while from the process that removed it.
 */
#define REMOVAL_NANOSECONDS UINT64_C(5000000000)

/* After ESTALE the kernel checks the name that it has, and then looks it up afresh. */
enum { RETRY_LOOKUPS = 2 };

/* ---- Looking up ---------------------------------------------------------------------------- */

void directory_note_removal(struct staging *staging, struct item *parent, const char *name,
                            pid_t pid)
{
    struct removal *removal = &staging->removals[staging->removal_count++ % REMOVALS_KEPT];
    *removal = (struct removal){.parent = parent->ino, .pid = pid, .time = writers_clock()};
    snprintf(removal->name, sizeof removal->name, "%s", name);
    directory_touch(staging, parent);
}

static bool was_just_removed(const struct staging *staging, const struct item *parent,
                             const char *name, pid_t pid)
{
    for (size_t i = 0; i < REMOVALS_KEPT; i++) {
        const struct removal *removal = &staging->removals[i];
        if (removal->parent == parent->ino && removal->pid == pid &&
            strcmp(removal->name, name) == 0 &&
            writers_clock() - removal->time < REMOVAL_NANOSECONDS)
            return true;
    }
    return false;
}

/* A sidecar that waits for a directory needs a file out of the way, and the reverse. */
static bool is_being_replaced(const struct staging *staging, const struct item *parent,
                              const char *name, bool is_directory)
{
    char sidecar_name[NAME_MAX + sizeof SIDECAR_SUFFIX];
    snprintf(sidecar_name, sizeof sidecar_name, "%s" SIDECAR_SUFFIX, name);
    const struct item *sidecar = item_child(&staging->items, parent, sidecar_name);
    return sidecar && (is_directory ? sidecar->describes_file : sidecar->describes_parts);
}

/* Whether the item is still there: one that only shows the model goes when its tensor does. */
static bool refresh(struct staging *staging, struct item *item)
{
    if (item->imported)
        return false;
    bool shows_model = S_ISDIR(item->mode) ? !item->listed && TAILQ_EMPTY(&item->children)
                                           : content_is_in_model(item) && !item->frozen;
    struct meaning meaning;
    ztfs_error ignored;
    if (!shows_model || content_meaning(&meaning, staging, item, &ignored) != 0)
        return true;
    if (meaning.part)
        item->size = meaning.part->nbytes;
    return S_ISDIR(item->mode) ? meaning.is_directory : meaning.part != NULL;
}

/* Gives a tensor of the model an unlisted item. Its times are 0, so no tool takes it for fresh. */
static int show_from_model(struct item **out, struct staging *staging, struct item *parent,
                           const char *name, ztfs_error *error)
{
    struct meaning meaning;
    AUTO_FREE char *path = item_child_path(parent, name);
    if (!path)
        return fail_memory(error);
    if (meaning_at(&meaning, staging->volume, staging->model, path, error) != 0)
        return -1;
    if (!meaning.part && !meaning.is_directory)
        return 0;
    mode_t mode = meaning.part ? S_IFREG | (staging->root_mode & 0666) : staging->root_mode;
    *out = attributes_new_item(staging, parent, name, mode, staging->volume->access.uid);
    if (!*out)
        return fail_memory(error);
    (*out)->size = meaning.part ? meaning.part->nbytes : 0;
    return 0;
}

int directory_find(struct item **out, struct staging *staging, struct item *parent,
                   const char *name, pid_t pid, ztfs_error *error)
{
    *out = NULL;
    if (strlen(name) > NAME_MAX)
        return fail(error, ENAMETOOLONG, "the name is too long");
    if (item_is_removed(parent))
        return fail(error, ENOENT, "the directory has been removed");
    struct item *item = item_child(&staging->items, parent, name);
    if (item && !refresh(staging, item)) {
        if (item->file != 0)
            return 0; /* an import that is still open */
        item_detach(&staging->items, item);
        item_collect(&staging->items, item);
        item = NULL;
    }
    if (!item && show_from_model(&item, staging, parent, name, error) != 0)
        return -1;
    if (item && !item->listed && pid != ANY_PROCESS &&
        (was_just_removed(staging, parent, name, pid) ||
         is_being_replaced(staging, parent, name, S_ISDIR(item->mode)))) {
        item_collect(&staging->items, item);
        item = NULL;
    }
    if (item)
        item->pins++;
    *out = item;
    return 0;
}

void directory_clear(struct staging *staging, struct item *parent, const char *name)
{
    for (struct item *old; (old = item_child(&staging->items, parent, name));) {
        old->pins++;
        content_remove(staging, old);
        content_unpin(staging, old);
    }
}

/* Answers with a pinned item, and unlocks. */
static void reply_with_item(fuse_req_t request, struct staging *staging, struct item *item)
{
    struct fuse_entry_param answer = attributes_look_up(staging, item);
    content_unpin(staging, item);
    unlock(staging);
    if (fuse_reply_entry(request, &answer) != 0)
        staging_forget(staging, answer.ino, 1);
}

bool directory_retract(struct item *item)
{
    struct recall *recall = &item->recall;
    if (!recall->given)
        return false;
    *recall = (struct recall){
        .closer = recall->doubted ? 0 : recall->closer, .doubted = true, .denials = RETRY_LOOKUPS};
    return true;
}

static struct item *recall_import(struct item *item)
{
    if (item->recall.denials > 0) {
        item->recall.denials--;
        return NULL;
    }
    item->recall.given = true;
    item->pins++;
    return item;
}

/*
 * install and shutil.copy set a file's mode by name after closing it, which imports a model and
 * takes its name away. So its closer still finds it, but only for chmod and utimes: all else starts
 * with a GETATTR, whose ESTALE makes the kernel look again. That ends at the second such call,
 * since install makes one before its chmod.
 */
void directory_on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct staging *staging = staging_of(request);
    pid_t pid = fuse_req_ctx(request)->pid;
    ztfs_error error;
    int result = 0;
    lock(staging);
    struct item *directory = item_by_ino(&staging->items, parent);
    struct item *item = item_child(&staging->items, directory, name);
    if (item && item->imported && pid != 0 && item->recall.closer == pid)
        item = recall_import(item);
    else
        result = directory_find(&item, staging, directory, name, pid, &error);
    if (item) {
        reply_with_item(request, staging, item);
        return;
    }
    unlock(staging);
    fuse_reply_err(request, result == 0 ? ENOENT : error.code);
}

void staging_forget(struct staging *staging, fuse_ino_t ino, uint64_t count)
{
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    item->lookups -= count;
    item_collect(&staging->items, item);
    unlock(staging);
}

/* ---- Making and removing ------------------------------------------------------------------- */

static int make_directory(struct item **out, struct staging *staging, struct item *parent,
                          const char *name, mode_t mode, uid_t uid)
{
    if (item_is_root(parent) && strcmp(name, HOLD_NAME) == 0)
        return EINVAL;
    const struct item *old = item_child(&staging->items, parent, name);
    if (old && old->listed && !old->imported)
        return EEXIST;
    directory_clear(staging, parent, name);
    struct item *directory =
        attributes_new_item(staging, parent, name, S_IFDIR | (mode & 0777), uid);
    if (!directory)
        return ENOMEM;
    directory->pins++;
    item_list(directory);
    directory_touch(staging, directory);
    directory_touch(staging, parent);
    directory->atime = directory->mtime;
    *out = directory;
    return 0;
}

void directory_on_make(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    struct staging *staging = staging_of(request);
    ztfs_error error;
    if (staging_claim(staging, &error) != 0) {
        fuse_reply_err(request, error.code);
        return;
    }
    struct item *directory;
    lock(staging);
    int result = make_directory(&directory, staging, item_by_ino(&staging->items, parent), name,
                                mode, fuse_req_ctx(request)->uid);
    if (result == 0) {
        reply_with_item(request, staging, directory);
        return;
    }
    unlock(staging);
    fuse_reply_err(request, result);
}

bool directory_shows(struct staging *staging, struct item *item)
{
    return item->listed && refresh(staging, item);
}

bool directory_is_empty(struct staging *staging, struct item *directory)
{
    struct item *child;
    TAILQ_FOREACH (child, &directory->children, siblings)
        if (directory_shows(staging, child) || child->frozen)
            return false;
    return true;
}

static int remove_hold(struct staging *staging, struct item *hold)
{
    ztfs_error error;
    closing_await(staging);
    commit_lock(staging);
    int result = commit_held(staging, hold, &error);
    commit_unlock(staging);
    return result == 0 ? 0 : error.code;
}

static int remove_item(struct staging *staging, struct item *item)
{
    if (item == staging_hold(staging))
        return remove_hold(staging, item);
    while (item->frozen)
        await_change(staging);
    if (!directory_is_empty(staging, item))
        return ENOTEMPTY;
    if (item->parent)
        content_remove(staging, item);
    return 0;
}

/* For unlink and rmdir alike: the kernel has checked which of the two it is. */
void directory_on_remove(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct staging *staging = staging_of(request);
    int result = staging->spool ? ENOENT : EROFS;
    lock(staging);
    struct item *directory = item_by_ino(&staging->items, parent);
    struct item *item = staging->spool ? item_child(&staging->items, directory, name) : NULL;
    if (item) {
        item->pins++;
        result = remove_item(staging, item);
        if (result == 0)
            directory_note_removal(staging, directory, name, fuse_req_ctx(request)->pid);
        content_unpin(staging, item);
    }
    unlock(staging);
    fuse_reply_err(request, result);
}

void directory_on_sync(fuse_req_t request, fuse_ino_t ino, int data_only,
                       struct fuse_file_info *info)
{
    (void)ino, (void)data_only, (void)info;
    struct staging *staging = staging_of(request);
    lock(staging);
    int result = closing_sync(staging);
    unlock(staging);
    fuse_reply_err(request, result);
}
