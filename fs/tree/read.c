/* Opening, reading and closing the files of the tree. */
#include "failures.h"
#include "log.h"
#include "notifier.h"
#include "requests.h"
#include "tree.h"
#include "util.h"

#include <fcntl.h>

/* A part, with a reference to the model that it belongs to. */
struct held_part {
    ztfs_model *model;
    const ztfs_part *part;
};

/* An open file. Its bytes never change, though a commit changes the model that they come from. */
struct reader {
    atomic_uint users; /* the open, and each reply: the RELEASE can overtake a reply's last steps */
    LIST_ENTRY(reader) link; /* guarded by the tree's lock */
    struct volume *volume;
    struct node *node;
    fuse_ino_t known_as;       /* to the kernel */
    struct shortcut *shortcut; /* the node's, if it counts this open */
    ztfs_buffer content;       /* all of the file, unless the node is a part */

    pthread_mutex_t lock; /* guards `held`, so that reads need not wait for the tree's lock */
    struct held_part held;
};

/* The caller closes the model. */
static struct held_part hold_part(struct reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    struct held_part held = {ztfs_retain(reader->held.model), reader->held.part};
    pthread_mutex_unlock(&reader->lock);
    return held;
}

/* Needs the tree's lock. */
static void follow_node(struct reader *reader)
{
    if (reader->node->kind != NODE_PART)
        return;
    ztfs_model *model = ztfs_retain(tree_model_of(reader->volume->tree, reader->node));
    pthread_mutex_lock(&reader->lock);
    ztfs_model *old = reader->held.model;
    reader->held = (struct held_part){model, reader->node->part};
    pthread_mutex_unlock(&reader->lock);
    ztfs_close(old);
}

static struct reader *reader_of(const struct fuse_file_info *info)
{
    return (struct reader *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static void count(atomic_uint_fast64_t *counter, uint64_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

/* Pages that were served before the fault showed may be wrong, so the kernel must drop them. */
static int report_failure(struct volume *volume, const struct reader *reader,
                          const ztfs_error *error)
{
    count(&volume->mount->counters.read_errors, 1);
    failures_add(reader->node->name, error);
    if (error->code == ENOMEM)
        return ENOMEM;
    struct node *node = tree_lock(volume->tree, reader->node->id);
    bool first = !node->failed;
    node->failed = true;
    tree_unlock(volume->tree);
    if (first)
        log_line("reading '%s': %s", node->name, error->message);
    notifier_forget_content(volume->mount->notifier, reader->known_as);
    return EIO;
}

static void evict(struct volume *volume, struct reader *reader)
{
    enum evict_mode mode = volume->mount->options->evict;
    if (mode == EVICT_NONE)
        return;
    struct held_part held = hold_part(reader);
    ztfs_advise(held.part, 0, held.part->nbytes,
                mode == EVICT_ALL ? ZTFS_EVICT_ALL : ZTFS_EVICT_MAP);
    ztfs_close(held.model);
    if (mode == EVICT_ALL)
        notifier_forget_content(volume->mount->notifier, reader->known_as);
    count(&volume->mount->counters.evictions, 1);
}

static void free_reader(struct reader *reader)
{
    ztfs_close(reader->held.model);
    pthread_mutex_destroy(&reader->lock);
    free(reader->content.data);
    volume_release(reader->volume);
    free(reader);
}

static void release_reader(struct reader *reader)
{
    struct volume *volume = reader->volume;
    if (--reader->users > 0)
        return;
    if (reader->shortcut)
        shortcut_close(reader->shortcut, volume->mount);
    /* A borrowed lookup keeps the node alive through the eviction, which runs unlocked. */
    struct node *node = tree_lock(volume->tree, reader->node->id);
    bool last = --node->opens == 0;
    node->lookups++;
    LIST_REMOVE(reader, link);
    tree_unlock(volume->tree);
    if (last && node->kind == NODE_PART)
        evict(volume, reader);
    browse_forget(volume, node->id, 1);
    free_reader(reader);
}

/* NULL without memory. */
static struct shortcut *shortcut_of(const struct reader *reader)
{
    struct node *node = tree_lock(reader->volume->tree, reader->node->id);
    if (!node->shortcut)
        node->shortcut = shortcut_new();
    struct shortcut *shortcut = node->shortcut;
    tree_unlock(reader->volume->tree);
    return shortcut;
}

static void pass_through(struct mount *mount, struct fuse_file_info *info, int backing_id)
{
#ifdef FUSE_CAP_PASSTHROUGH
    info->backing_id = backing_id;
#else
    (void)backing_id;
#endif
    info->keep_cache = false; /* the kernel refuses the two together */
    count(&mount->counters.passthrough_opens, 1);
    count(&mount->counters.opens, 1);
}

static int open_part(struct reader *reader, const ztfs_part *part, struct fuse_file_info *info)
{
    struct volume *volume = reader->volume;
    const struct fs_options *options = volume->mount->options;
    ztfs_error error;
    if (options->passthrough && volume->tree->style.is_view) {
        if (!(reader->shortcut = shortcut_of(reader)))
            return ENOMEM;
        int backing_id = shortcut_open(reader->shortcut, volume->mount, part, &error);
        if (backing_id < 0)
            return report_failure(volume, reader, &error);
        if (backing_id > 0) {
            pass_through(volume->mount, info, backing_id);
            return 0;
        }
    }
    if (ztfs_health(part, &error))
        info->keep_cache = false;
    if (fs_drops_behind(options))
        ztfs_advise(part, 0, part->nbytes, ZTFS_WILL_COPY);
    if (options->prefetch > 0)
        ztfs_advise(part, 0, options->prefetch, ZTFS_PREFETCH);
    if (options->model.verify == ZTFS_VERIFY_OPEN && ztfs_check(part, &error))
        return report_failure(volume, reader, &error);
    info->direct_io = options->direct_io;
    count(&volume->mount->counters.opens, 1);
    return 0;
}

static int open_content(struct reader *reader, const ztfs_model *model, const ztfs_object *object,
                        struct fuse_file_info *info)
{
    struct mount *mount = reader->volume->mount;
    ztfs_error error;
    if (reader->node->kind == NODE_SIDECAR)
        return ztfs_describe(&reader->content, object, &error) ? ENOMEM : 0;
    if (reader->node->kind == NODE_STATUS) {
        /* Like a file in /proc, the status shows no size and is made anew for each open. */
        info->direct_io = true;
        return mount->render_status(&reader->content, mount) ? 0 : ENOMEM;
    }
    ztfs_bytes attributes = ztfs_model_info(model)->attributes;
    reader->content = (ztfs_buffer){malloc(attributes.size), attributes.size};
    if (!reader->content.data)
        return ENOMEM;
    memcpy(reader->content.data, attributes.data, attributes.size);
    return 0;
}

void read_open(fuse_req_t request, struct volume *volume, fuse_ino_t id,
               struct fuse_file_info *info)
{
    read_open_as(request, volume, id, id, info);
}

void read_open_as(fuse_req_t request, struct volume *volume, fuse_ino_t id, fuse_ino_t known_as,
                  struct fuse_file_info *info)
{
    bool writes = (info->flags & O_ACCMODE) != O_RDONLY || (info->flags & O_TRUNC);
    struct reader *reader = writes ? NULL : calloc(1, sizeof *reader);
    if (!reader) {
        fuse_reply_err(request, writes ? EROFS : ENOMEM);
        return;
    }
    struct node *node = reader->node = tree_lock(volume->tree, id);
    const ztfs_object *object = node->object;
    const ztfs_part *part = node->part;
    ztfs_model *model = ztfs_retain(tree_model_of(volume->tree, node));
    reader->volume = volume_retain(volume);
    reader->known_as = known_as;
    reader->users = 1;
    pthread_mutex_init(&reader->lock, NULL);
    follow_node(reader);
    LIST_INSERT_HEAD(&volume->readers, reader, link);
    node->opens++;
    info->keep_cache = !node->failed;
    /* With nobody left to tell the kernel of a commit, ESTALE makes it look the name up again. */
    int failure = node->detached && volume->mount->quiesced ? ESTALE : 0;
    tree_unlock(volume->tree);

    info->fh = (uintptr_t)reader;
    info->noflush = true;
    if (!failure)
        failure = part ? open_part(reader, part, info) : open_content(reader, model, object, info);
    ztfs_close(model);
    if (failure)
        fuse_reply_err(request, failure);
    if (failure || fuse_reply_open(request, info) != 0)
        release_reader(reader);
}

/* A read's wait for a remote source. */
struct wait {
    fuse_req_t request;
    const struct mount *mount;
    uint64_t fetched; /* when it last made headway */
    unsigned stalled; /* reports since then */
    bool given_up;
};

/* Any signal interrupts, and a failed page fault is a SIGBUS: so give up only at a crawl. */
static int watch_wait(void *context, uint64_t fetched, uint64_t wanted)
{
    enum { PATIENCE = 10, HEADWAY = 64 * KIB };
    (void)wanted;
    struct wait *wait = context;
    wait->stalled++;
    if (fetched - wait->fetched >= HEADWAY) {
        wait->stalled = 0;
        wait->fetched = fetched;
    }
    wait->given_up =
        wait->stalled >= PATIENCE && (wait->mount->quiesced || fuse_req_interrupted(wait->request));
    return wait->given_up;
}

static void read_part(fuse_req_t request, struct reader *reader, uint64_t offset, size_t length)
{
    struct volume *volume = reader->volume;
    ztfs_error error;
    const void *bytes = NULL;
    void *copy = NULL;
    struct held_part held = hold_part(reader);
    struct wait wait = {.request = request, .mount = volume->mount};
    const ztfs_progress watching = {watch_wait, &wait};
    ztfs_remote_on_wait(&watching);
    /* The bytes of a remote source's cache are checked as they are copied. */
    int result =
        volume->mount->options->store ? 0 : ztfs_borrow(held.part, &bytes, offset, length, &error);
    if (result == 0 && !bytes) {
        bytes = copy = malloc(length);
        result = copy ? ztfs_read(held.part, copy, offset, length, &error) : fail_memory(&error);
    }
    ztfs_remote_on_wait(NULL);
    if (result) {
        fuse_reply_err(request, wait.given_up ? EINTR : report_failure(volume, reader, &error));
    } else {
        count(&volume->mount->counters.reads, 1);
        count(&volume->mount->counters.bytes_read, length);
        /* The kernel copies from the mapping, and gives EIO itself if a page has vanished. */
        fuse_reply_buf(request, bytes, length);
        if (!copy)
            ztfs_release(held.part, offset, length);
        ztfs_advise(held.part, offset, length, ZTFS_COPIED);
    }
    free(copy);
    ztfs_close(held.model);
}

void read_range(fuse_req_t request, size_t size, off_t offset, const struct fuse_file_info *info)
{
    struct reader *reader = reader_of(info);
    reader->users++;
    bool is_part = reader->node->kind == NODE_PART;
    uint64_t end = is_part ? reader->node->size : reader->content.size;
    uint64_t left = (uint64_t)offset < end ? end - (uint64_t)offset : 0;
    size_t length = left < size ? left : size;
    if (length == 0)
        fuse_reply_buf(request, NULL, 0);
    else if (is_part)
        read_part(request, reader, (uint64_t)offset, length);
    else
        fuse_reply_buf(request, (const char *)reader->content.data + offset, length);
    release_reader(reader);
}

void read_release(fuse_req_t request, const struct fuse_file_info *info)
{
    release_reader(reader_of(info));
    fuse_reply_err(request, 0);
}

void read_follow_nodes(struct volume *volume)
{
    tree_lock(volume->tree, volume->tree->nodes.root_id);
    for (struct reader *reader = LIST_FIRST(&volume->readers); reader;
         reader = LIST_NEXT(reader, link))
        follow_node(reader);
    tree_unlock(volume->tree);
}

void read_abandon_all(struct volume *volume)
{
    for (struct reader *reader = LIST_FIRST(&volume->readers), *next; reader; reader = next) {
        next = LIST_NEXT(reader, link);
        free_reader(reader);
    }
    LIST_INIT(&volume->readers);
}
