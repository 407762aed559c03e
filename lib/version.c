#include "util.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <jansson.h>
#include <nettle/version.h>
#include <pcre2.h>
#include <stdio.h>
#include <utf8proc.h>
#include <xxhash.h>
#include <zstd.h>

#ifdef ZTFS_WITH_ZIP
#include <libdeflate.h>
#include <zlib.h>
#endif
#ifdef ZTFS_HDF5_VERSION
#include <lz4.h>
#endif
#ifdef ZTFS_WITH_ONNX
#include <protobuf-c/protobuf-c.h>
#endif

void ztfs_library_versions(char *out, size_t size)
{
    char xxhash[32], nettle[32], pcre2[32];
    unsigned number = XXH_versionNumber();
    snprintf(xxhash, sizeof xxhash, "%u.%u.%u", number / 10000, number / 100 % 100, number % 100);
    snprintf(nettle, sizeof nettle, "%d.%d", nettle_version_major(), nettle_version_minor());
    snprintf(pcre2, sizeof pcre2, "%d.%d", PCRE2_MAJOR, PCRE2_MINOR);
    const char *const libraries[][2] = {
        {"zstd", ZSTD_versionString()},
        {"xxhash", xxhash},
        {"nettle", nettle},
        {"jansson", jansson_version_str()},
        {"utf8proc", utf8proc_version()},
        {"pcre2", pcre2},
#ifdef ZTFS_WITH_ZIP
        {"zlib", zlibVersion()},
        {"libdeflate", LIBDEFLATE_VERSION_STRING},
#endif
#ifdef ZTFS_HDF5_VERSION
        {"hdf5", ZTFS_HDF5_VERSION},
        {"lz4", LZ4_versionString()},
#endif
#ifdef ZTFS_WITH_ONNX
        {"protobuf-c", protobuf_c_version()},
#endif
    };
    for (size_t i = 0, used = 0; i < COUNT_OF(libraries) && used < size; i++)
        used += (size_t)snprintf(out + used, size - used, "%s%s %s", i ? ", " : "", libraries[i][0],
                                 libraries[i][1]);
}
