/*
 * The listing: what the program ztfs-hdf5 tells the library about an HDF5 file.
 *
 * It is a run of records, each a kind byte and then its fields. Integers are little-endian, a blob
 * is a u32 length and that many bytes, and offsets count from the first byte of the file.
 *
 *   ATTRIBUTES  blob: a CBOR map, the root group's
 *   DATASET     u8 dtype, u8 element kind, u8 big-endian, u8 rank, u64 shape[rank],
 *               blob attributes, u8 placement, and by placement:
 *                 CONTIGUOUS   u64 offset
 *                 COMPACT      blob data
 *                 UNALLOCATED  fill
 *                 CHUNKED      fill, u64 chunk_shape[rank], u8 n, n x (u8 filter, u32 parameter),
 *                              u64 m, m x (u64 cell, u64 offset, u64 size, u32 filter mask)
 *   UNREADABLE  blob: why
 *   NAME        u32 which of the DATASET and UNREADABLE records so far, blob path
 *   REFUSAL     blob: why the whole file cannot be read. It ends the listing.
 *   SIZE        u64: where the file says that it ends
 *   END
 *
 * A fill is one element, as the file stores it. Cells number the chunk grid in row-major order,
 * and rise. Links give one dataset many names, so it is described once and named afterwards.
 *
 * The listing's file may start out with two u64, an offset and a size. The HDF5 file is then that
 * range of the program's input, as for a member of an archive.
 */
#pragma once

#include "util.h"

/* Each has a limit of HDF5's own. */
#define HDF5_MAX_RANK 32
#define HDF5_MAX_FILTERS 32

#define HDF5_MAX_ELEMENT 16 /* bytes of a complex128 */
#define LISTED_CHUNK_SIZE 28

enum record_kind {
    RECORD_ATTRIBUTES = 'A',
    RECORD_DATASET = 'D',
    RECORD_UNREADABLE = 'U',
    RECORD_NAME = 'N',
    RECORD_REFUSAL = 'R',
    RECORD_SIZE = 'S',
    RECORD_END = 'E',
};

enum element_kind {
    ELEMENT_PLAIN,
    ELEMENT_BOOL,
    ELEMENT_COMPLEX,
    ELEMENT_E4M3,
    ELEMENT_E5M2,
    ELEMENT_OPAQUE, /* bytes of no stated meaning; the dtype is what they may be */
};

enum placement { PLACED_CONTIGUOUS, PLACED_COMPACT, PLACED_UNALLOCATED, PLACED_CHUNKED };

enum filter_kind {
    FILTER_DEFLATE,
    FILTER_SHUFFLE,
    FILTER_FLETCHER32,
    FILTER_LZF,
    FILTER_ZSTD,
    FILTER_LZ4,
    FILTER_KINDS,
};

/*
 * The most bytes that a file's listing may have. The densest honest files, of one-byte chunks with
 * no index, need LISTED_CHUNK_SIZE for each byte of their own; the constant is room for links.
 */
static inline uint64_t listing_limit(uint64_t file_size)
{
    return min_u64(32 * MIB + 32 * min_u64(file_size, ZTFS_MAX_HEADER), ZTFS_MAX_HEADER);
}

/* The processor time that listing a file may take. A file of tiny datasets needs a tenth. */
static inline unsigned listing_seconds(uint64_t file_size)
{
    return min_u64(20 + 2 * (file_size / MIB), 3600);
}
