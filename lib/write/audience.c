#include "audience.h"

#include <sys/stat.h>

#define MAX_ACL_SIZE 8192 /* a thousand entries */

mode_t mode_for_any_group(mode_t mode)
{
    mode_t common = mode & mode >> 3 & S_IRWXO;
    return (mode & S_IRWXU) | common << 3 | common;
}

void audience_narrow(struct audience *audience, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return;
    mode_t mode = status.st_mode & ACCESSPERMS;
    /* With an ACL, the group's bits are only the most that any of its entries allows. */
    if (has_acl(path) || (audience->group != ANY_GROUP && audience->group != status.st_gid))
        mode = mode_for_any_group(mode);
    if (mode != mode_for_any_group(mode))
        audience->group = status.st_gid;
    audience->mode &= mode | S_IRWXU;
}

struct audience audience_of(const ztfs_model *source)
{
    struct audience audience = {DEFFILEMODE, ANY_GROUP};
    const ztfs_info *info = source ? ztfs_model_info(source) : NULL;
    for (size_t i = 0; info && i < info->file_count; i++)
        audience_narrow(&audience, info->files[i]);
    return audience;
}

struct acl {
    ssize_t size; /* 0 if there is none, -1 if it cannot be read */
    char bytes[MAX_ACL_SIZE];
};

static void read_acl(struct acl *out, int fd)
{
    out->size = acl_read(fd, out->bytes, sizeof out->bytes);
}

bool same_access(int a, int b)
{
    struct stat x, y;
    struct acl first, second;
    read_acl(&first, a);
    read_acl(&second, b);
    return fstat(a, &x) == 0 && fstat(b, &y) == 0 && x.st_uid == y.st_uid && x.st_gid == y.st_gid &&
           (x.st_mode & ACCESSPERMS) == (y.st_mode & ACCESSPERMS) && first.size >= 0 &&
           first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;
}

mode_t mode_of_overlay(mode_t source)
{
    return (source & (S_IRGRP | S_IROTH)) | S_IRUSR | S_IWUSR;
}

int ztfs_copy_access(int to, int from, bool replaces, ztfs_error *error)
{
    struct stat status;
    if (fstat(from, &status) < 0)
        return fail_errno(error, "cannot read a file's permissions");
    struct acl acl;
    read_acl(&acl, from);
    bool faithful = fchown(to, (uid_t)-1, status.st_gid) == 0 && acl.size >= 0 &&
                    (acl.size == 0 || acl_write(to, acl.bytes, acl.size) == 0);
    if (!faithful || acl.size == 0)
        acl_remove(to); /* the one that its folder hands down */

    mode_t mode = replaces ? status.st_mode & ACCESSPERMS : mode_of_overlay(status.st_mode);
    /* The owner comes last, since only an owner may do the rest. */
    if (fchmod(to, faithful ? mode : mode_for_any_group(mode)) < 0 ||
        (replaces && fchown(to, status.st_uid, (gid_t)-1) < 0))
        return fail_errno(error, "cannot give a new file its owner and mode");
    return 0;
}
