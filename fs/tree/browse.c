/* Names, attributes and listings of the tree. */
#include "dirents.h"
#include "requests.h"
#include "tree.h"
#include "util.h"

/* Commits tell the kernel what to forget, so it may keep the rest for good. Misses are not kept. */
#define FOREVER 1e9

static const char *link_of(const struct volume *volume, const struct node *node)
{
    return volume->tree->style.is_view ? shortcut_link(volume->mount, node->part) : NULL;
}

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
    const char *link = link_of(volume, node);
    if (link) {
        status.st_mode = S_IFLNK | ACCESSPERMS;
        status.st_size = (off_t)strlen(link);
        status.st_blocks = 0;
    }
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

void browse_readlink(fuse_req_t request, struct volume *volume, fuse_ino_t id)
{
    const char *link = link_of(volume, tree_lock(volume->tree, id));
    AUTO_FREE char *copy = link ? strdup(link) : NULL;
    tree_unlock(volume->tree);
    if (copy)
        fuse_reply_readlink(request, copy);
    else
        fuse_reply_err(request, link ? ENOMEM : EINVAL);
}

void browse_readdir(fuse_req_t request, struct volume *volume, fuse_ino_t id, size_t size,
                    off_t offset, bool plus)
{
    struct dirents dirents;
    if (!dirents_start(&dirents, request, size, plus))
        return;
    const struct node *directory = tree_lock(volume->tree, id);
    const struct node *above = directory->parent ? directory->parent : directory;
    if (dirents_add_dots(&dirents, directory->serial, above->serial, (uint64_t)offset)) {
        /* After the dots, an offset is DOT_DOT plus the serial of a child. */
        size_t first = node_child_after(directory, offset > DOT_DOT ? offset - DOT_DOT : 0);
        for (size_t i = first; i < directory->child_count; i++) {
            struct node *child = directory->children[i];
            struct fuse_entry_param entry = entry_of(volume, child);
            if (!dirents_add(&dirents, child->name, &entry, DOT_DOT + child->serial))
                break;
            child->lookups += plus;
        }
    }
    tree_unlock(volume->tree);
    dirents_reply(&dirents);
}
