#include "audience.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#define ACL_NAME "system.posix_acl_access"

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
    if (getxattr(path, ACL_NAME, NULL, 0) > 0 ||
        (audience->group != ANY_GROUP && audience->group != status.st_gid))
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
