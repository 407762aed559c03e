/* The reply to one READDIR or READDIRPLUS. */
#pragma once

#include <fuse_lowlevel.h>
#include <stdbool.h>

/* The offsets after the first two names of every listing. */
enum { DOT = 1, DOT_DOT };

struct dirents {
    fuse_req_t request;
    bool plus;
    char *bytes;
    size_t size, used;
};

/* False without memory, and the request has then been answered. */
bool dirents_start(struct dirents *dirents, fuse_req_t request, size_t size, bool plus);

/* Both are false once the reply is full. `next` is the offset of what follows the name. */
bool dirents_add(struct dirents *dirents, const char *name, const struct fuse_entry_param *entry,
                 uint64_t next);
bool dirents_add_dots(struct dirents *dirents, uint64_t inode, uint64_t inode_above,
                      uint64_t offset);

void dirents_reply(struct dirents *dirents);
