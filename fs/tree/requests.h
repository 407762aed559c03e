/* The answers to requests about nodes of the tree. ops.c sends those about staging/ elsewhere. */
#pragma once

#include "../filesystem.h"

/* browse.c */
void browse_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void browse_forget(struct filesystem *fs, fuse_ino_t id, uint64_t count);
void browse_getattr(fuse_req_t request, fuse_ino_t id);
void browse_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, bool plus);

/* read.c */
void read_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info);
void read_range(fuse_req_t request, size_t size, off_t offset, const struct fuse_file_info *info);
void read_release(fuse_req_t request, const struct fuse_file_info *info);
void read_abandon_all(struct filesystem *fs); /* files still open when the loop ended */

/* xattr.c */
void xattr_get(fuse_req_t request, fuse_ino_t id, const char *name, size_t size);
void xattr_list(fuse_req_t request, fuse_ino_t id, size_t size);

/* status.c: the text of .ztfs/status. False without memory. */
bool status_render(ztfs_buffer *out, struct filesystem *fs);
