#include "filesystem.h"

const char *fs_fuse_version(void)
{
    return fuse_pkgversion();
}
