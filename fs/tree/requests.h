/* The answers to requests about the nodes of a volume's tree. */
#pragma once

#include "volume.h"

/* browse.c */
void browse_lookup(fuse_req_t request, struct volume *volume, fuse_ino_t parent, const char *name);
void browse_forget(struct volume *volume, fuse_ino_t id, uint64_t count);
void browse_getattr(fuse_req_t request, struct volume *volume, fuse_ino_t id);
void browse_readlink(fuse_req_t request, struct volume *volume, fuse_ino_t id);
void browse_readdir(fuse_req_t request, struct volume *volume, fuse_ino_t id, size_t size,
                    off_t offset, bool plus);

/* read.c */
void read_open(fuse_req_t request, struct volume *volume, fuse_ino_t id,
               struct fuse_file_info *info);
/* The same for a node that the kernel knows by another id. */
void read_open_as(fuse_req_t request, struct volume *volume, fuse_ino_t id, fuse_ino_t known_as,
                  struct fuse_file_info *info);
void read_range(fuse_req_t request, size_t size, off_t offset, const struct fuse_file_info *info);
void read_release(fuse_req_t request, const struct fuse_file_info *info);
void read_follow_nodes(struct volume *volume); /* after a commit has given them other models */
void read_abandon_all(struct volume *volume);  /* files still open when the loop ended */

/* xattr.c. Without a volume, they answer for a node that has none. */
void xattr_get(fuse_req_t request, struct volume *volume, fuse_ino_t id, const char *name,
               size_t size);
void xattr_list(fuse_req_t request, struct volume *volume, fuse_ino_t id, size_t size);
