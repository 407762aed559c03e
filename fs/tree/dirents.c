#include "dirents.h"

#include "util.h"

bool dirents_start(struct dirents *dirents, fuse_req_t request, size_t size, bool plus)
{
    *dirents = (struct dirents){request, plus, malloc(size), size, 0};
    if (!dirents->bytes)
        fuse_reply_err(request, ENOMEM);
    return dirents->bytes != NULL;
}

bool dirents_add(struct dirents *dirents, const char *name, const struct fuse_entry_param *entry,
                 uint64_t next)
{
    char *place = dirents->bytes + dirents->used;
    size_t room = dirents->size - dirents->used;
    size_t needed =
        dirents->plus ? fuse_add_direntry_plus(dirents->request, place, room, name, entry, next)
                      : fuse_add_direntry(dirents->request, place, room, name, &entry->attr, next);
    if (needed <= room)
        dirents->used += needed;
    return needed <= room;
}

bool dirents_add_dots(struct dirents *dirents, uint64_t inode, uint64_t inode_above,
                      uint64_t offset)
{
    struct fuse_entry_param dot = {.attr = {.st_ino = inode, .st_mode = S_IFDIR}};
    if (offset < DOT && !dirents_add(dirents, ".", &dot, DOT))
        return false;
    dot.attr.st_ino = inode_above;
    return offset >= DOT_DOT || dirents_add(dirents, "..", &dot, DOT_DOT);
}

void dirents_reply(struct dirents *dirents)
{
    fuse_reply_buf(dirents->request, dirents->bytes, dirents->used);
    free(dirents->bytes);
}
