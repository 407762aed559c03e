/* Opening, reading and closing the files of the tree. */
#include "log.h"
#include "notifier.h"
#include "requests.h"
#include "tree.h"
#include "util.h"

#include <fcntl.h>

/* An open file. It never changes, so reads need no lock, and a commit does not disturb it. */
struct reader {
    atomic_uint users; /* the open, and each reply: the RELEASE can overtake a reply's last steps */
    LIST_ENTRY(reader) link; /* guarded by the tree's lock */
    struct volume *volume;
    struct node *node;
    ztfs_model *model;     /* the generation that it was opened in */
    const ztfs_part *part; /* or NULL, for a file that is all in `content` */
    ztfs_bytes content;
    ztfs_buffer generated; /* what `content` points to, unless the model owns that */
};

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
    if (error->code == ENOMEM)
        return ENOMEM;
    struct node *node = tree_lock(volume->tree, node_id(reader->node));
    bool first = !node->failed;
    node->failed = true;
    tree_unlock(volume->tree);
    if (first)
        log_line("reading '%s': %s", node->name, error->message);
    notifier_forget_content(volume->mount->notifier, node_id(node));
    return EIO;
}

static void evict(struct volume *volume, const struct reader *reader)
{
    enum evict_mode mode = volume->mount->options->evict;
    if (mode == EVICT_NONE)
        return;
    ztfs_advise(reader->part, 0, reader->part->nbytes,
                mode == EVICT_ALL ? ZTFS_EVICT_ALL : ZTFS_EVICT_MAP);
    if (mode == EVICT_ALL)
        notifier_forget_content(volume->mount->notifier, node_id(reader->node));
    count(&volume->mount->counters.evictions, 1);
}

static void free_reader(struct reader *reader)
{
    ztfs_close(reader->model);
    free(reader->generated.data);
    free(reader);
}

static void release_reader(struct reader *reader)
{
    struct volume *volume = reader->volume;
    if (--reader->users > 0)
        return;
    /* A borrowed lookup keeps the node alive through the eviction, which runs unlocked. */
    struct node *node = tree_lock(volume->tree, node_id(reader->node));
    bool last = --node->opens == 0;
    node->lookups++;
    LIST_REMOVE(reader, link);
    tree_unlock(volume->tree);
    if (last && reader->part)
        evict(volume, reader);
    browse_forget(volume, node_id(node), 1);
    free_reader(reader);
}

static int open_part(struct volume *volume, const struct reader *reader,
                     struct fuse_file_info *info)
{
    const struct fs_options *options = volume->mount->options;
    ztfs_error error;
    if (ztfs_health(reader->part, &error))
        info->keep_cache = false;
    if (options->prefetch > 0)
        ztfs_advise(reader->part, 0, options->prefetch, ZTFS_PREFETCH);
    if (options->model.verify == ZTFS_VERIFY_OPEN && ztfs_check(reader->part, &error))
        return report_failure(volume, reader, &error);
    info->direct_io = options->direct_io;
    count(&volume->mount->counters.opens, 1);
    return 0;
}

static int open_content(struct volume *volume, struct reader *reader, const ztfs_object *object,
                        struct fuse_file_info *info)
{
    ztfs_error error;
    if (reader->node->kind == NODE_ATTRIBUTES) {
        reader->content = ztfs_model_info(reader->model)->attributes;
        return 0;
    }
    /* Like a file in /proc, the status shows no size and is made anew for each open. */
    info->direct_io = reader->node->kind == NODE_STATUS;
    if (info->direct_io ? !volume->mount->render_status(&reader->generated, volume->mount)
                        : ztfs_describe(&reader->generated, object, &error) != 0)
        return ENOMEM;
    reader->content = (ztfs_bytes){reader->generated.data, reader->generated.size};
    return 0;
}

void read_open(fuse_req_t request, struct volume *volume, fuse_ino_t id,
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
    reader->model = ztfs_retain(node->old_model ? node->old_model : volume->tree->model);
    reader->part = node->part;
    reader->volume = volume;
    reader->users = 1;
    LIST_INSERT_HEAD(&volume->readers, reader, link);
    node->opens++;
    info->keep_cache = !node->failed;
    /* With nobody left to tell the kernel of a commit, ESTALE makes it look the name up again. */
    int failure = node->old_model && volume->mount->quiesced ? ESTALE : 0;
    tree_unlock(volume->tree);

    info->fh = (uintptr_t)reader;
    info->noflush = true;
    if (!failure)
        failure = reader->part ? open_part(volume, reader, info)
                               : open_content(volume, reader, object, info);
    if (failure)
        fuse_reply_err(request, failure);
    if (failure || fuse_reply_open(request, info) != 0)
        release_reader(reader);
}

static void read_part(fuse_req_t request, const struct reader *reader, uint64_t offset,
                      size_t length)
{
    struct volume *volume = reader->volume;
    ztfs_error error;
    const void *bytes = NULL;
    void *copy = NULL;
    int result = ztfs_borrow(reader->part, &bytes, offset, length, &error);
    if (result == 0 && !bytes) {
        bytes = copy = malloc(length);
        result = copy ? ztfs_read(reader->part, copy, offset, length, &error) : fail_memory(&error);
    }
    if (result) {
        fuse_reply_err(request, report_failure(volume, reader, &error));
    } else {
        count(&volume->mount->counters.reads, 1);
        count(&volume->mount->counters.bytes_read, length);
        /* The kernel copies from the mapping, and gives EIO itself if a page has vanished. */
        fuse_reply_buf(request, bytes, length);
    }
    free(copy);
}

void read_range(fuse_req_t request, size_t size, off_t offset, const struct fuse_file_info *info)
{
    struct reader *reader = reader_of(info);
    reader->users++;
    uint64_t end = reader->part ? reader->part->nbytes : reader->content.size;
    uint64_t left = (uint64_t)offset < end ? end - (uint64_t)offset : 0;
    size_t length = left < size ? left : size;
    if (length == 0)
        fuse_reply_buf(request, NULL, 0);
    else if (reader->part)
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

void read_abandon_all(struct volume *volume)
{
    for (struct reader *reader = LIST_FIRST(&volume->readers), *next; reader; reader = next) {
        next = LIST_NEXT(reader, link);
        free_reader(reader);
    }
    LIST_INIT(&volume->readers);
}
