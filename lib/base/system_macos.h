/* What the code takes from glibc, and macOS lacks or spells otherwise. system.h includes this. */
#pragma once

#include <crt_externs.h>
#include <dirent.h>
#include <errno.h>
#include <libkern/OSByteOrder.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xlocale.h>

#if defined ZTFS_WITH_FUSE || defined ZTFS_WITH_HDF5 || defined ZTFS_WITH_REMOTE
#error "mounts, HDF5 and remote sources need Linux: build with FUSE=0, REMOTE=0 and without hdf5"
#endif

/* Only the code for remote sources has these, and it stops before it would use them. */
#define SOCK_CLOEXEC 0
#define MSG_CMSG_CLOEXEC 0
#define pipe2(ends, flags) pipe(ends)

#define environ (*_NSGetEnviron())
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define MAP_POPULATE 0

#ifndef htole64
#define htole32 OSSwapHostToLittleInt32
#define htole64 OSSwapHostToLittleInt64
#define le32toh OSSwapLittleToHostInt32
#define le64toh OSSwapLittleToHostInt64
#endif

#define TEMP_FAILURE_RETRY(call)                                                                   \
    __extension__({                                                                                \
        long outcome;                                                                              \
        while ((outcome = (call)) == -1 && errno == EINTR)                                         \
            continue;                                                                              \
        outcome;                                                                                   \
    })

#define secure_getenv(name) (issetugid() ? NULL : getenv(name))

/* These are renamed, since some releases of macOS have the names, and basename() differs. */
#define basename macos_basename
#define explicit_bzero macos_explicit_bzero
#define mempcpy macos_mempcpy
#define memrchr macos_memrchr
#define scandirat macos_scandirat
#define strchrnul macos_strchrnul

char *basename(const char *path);
void explicit_bzero(void *bytes, size_t size);
void *mempcpy(void *out, const void *bytes, size_t size);
void *memrchr(const void *bytes, int byte, size_t size);
int scandirat(int directory, const char *path, struct dirent ***names,
              int (*keep)(const struct dirent *),
              int (*compare)(const struct dirent **, const struct dirent **));
char *strchrnul(const char *text, int letter);
