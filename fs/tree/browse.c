/* Names, attributes and listings of the tree. */
#include "requests.h"
#include "tree.h"
#include "util.h"

/* Commits tell the kernel what to forget, so it may keep the rest for good. Misses are not kept. */
#define FOREVER 1e9

/* A listing's offsets: these two, then DOT_DOT plus the serial of each child. */
enum { DOT = 1, DOT_DOT };

static struct stat stat_of(const struct volume *volume, const struct node *node)
{
    mode_t read = volume->access.read;
    bool directory = node_is_directory(node);
    struct stat status =
        volume_stat(volume, node->serial, directory ? S_IFDIR | read | read >> 2 : S_IFREG | read);
    status.st_nlink += node->subdirectories;
    status.st_size = (off_t)node->size;
    status.st_blocks = (blkcnt_t)((node->size + 511) / 512);
    status.st_atim = status.st_mtim = status.st_ctim = node->modified;
    return status;
}

static struct fuse_entry_param entry_of(const struct volume *volume, const struct node *node)
{
    if (node->kind == NODE_STAGING)
        return (struct fuse_entry_param){.ino = STAGING_ROOT,
                                         .attr =
                                             volume->mount->stat_staging(volume->mount->staging),
                                         .entry_timeout = FOREVER};
    return (struct fuse_entry_param){.ino = node->id,
                                     .generation = node->serial,
                                     .attr = stat_of(volume, node),
                                     .attr_timeout = FOREVER,
                                     .entry_timeout = FOREVER};
}

void browse_lookup(fuse_req_t request, struct volume *volume, fuse_ino_t parent, const char *name)
{
    struct fuse_entry_param entry = {0};
    struct node *node = node_find(&volume->tree->nodes, tree_lock(volume->tree, parent), name);
    if (node) {
        entry = entry_of(volume, node);
        node->lookups++;
    }
    tree_unlock(volume->tree);
    if (!node)
        fuse_reply_err(request, ENOENT);
    else if (fuse_reply_entry(request, &entry) != 0 && entry.ino != STAGING_ROOT)
        browse_forget(volume, entry.ino, 1);
}

void browse_forget(struct volume *volume, fuse_ino_t id, uint64_t count)
{
    struct node *node = tree_lock(volume->tree, id);
    node->lookups -= count;
    node_collect(&volume->tree->nodes, node);
    tree_unlock(volume->tree);
}

void browse_getattr(fuse_req_t request, struct volume *volume, fuse_ino_t id)
{
    struct stat status = stat_of(volume, tree_lock(volume->tree, id));
    tree_unlock(volume->tree);
    fuse_reply_attr(request, &status, FOREVER);
}

struct listing {
    fuse_req_t request;
    bool plus;
    char *bytes;
    size_t size, used;
};

static bool list_entry(struct listing *listing, const char *name,
                       const struct fuse_entry_param *entry, uint64_t next)
{
    char *place = listing->bytes + listing->used;
    size_t room = listing->size - listing->used;
    size_t needed =
        listing->plus ? fuse_add_direntry_plus(listing->request, place, room, name, entry, next)
                      : fuse_add_direntry(listing->request, place, room, name, &entry->attr, next);
    if (needed <= room)
        listing->used += needed;
    return needed <= room;
}

static bool list_dots(struct listing *listing, const struct node *directory, uint64_t offset)
{
    struct fuse_entry_param dot = {.attr = {.st_ino = directory->serial, .st_mode = S_IFDIR}};
    if (offset < DOT && !list_entry(listing, ".", &dot, DOT))
        return false;
    if (directory->parent)
        dot.attr.st_ino = directory->parent->serial;
    return offset >= DOT_DOT || list_entry(listing, "..", &dot, DOT_DOT);
}

void browse_readdir(fuse_req_t request, struct volume *volume, fuse_ino_t id, size_t size,
                    off_t offset, bool plus)
{
    struct listing listing = {request, plus, malloc(size), size, 0};
    if (!listing.bytes) {
        fuse_reply_err(request, ENOMEM);
        return;
    }
    const struct node *directory = tree_lock(volume->tree, id);
    if (list_dots(&listing, directory, (uint64_t)offset)) {
        size_t first = node_child_after(directory, offset > DOT_DOT ? offset - DOT_DOT : 0);
        for (size_t i = first; i < directory->child_count; i++) {
            struct node *child = directory->children[i];
            struct fuse_entry_param entry = entry_of(volume, child);
            if (!list_entry(&listing, child->name, &entry, DOT_DOT + child->serial))
                break;
            child->lookups += plus;
        }
    }
    tree_unlock(volume->tree);
    fuse_reply_buf(request, listing.bytes, listing.used);
    free(listing.bytes);
}
