/* The header of one .npy array. */
#pragma once

#include "util.h"

/*
 * The header's dictionary must end within this many bytes, though its padding may go on. That of
 * a numeric array of the highest rank takes under 1,500.
 */
#define NPY_MAX_DICTIONARY 4096
#define NPY_MAX_PREAMBLE 12

struct npy_header {
    uint64_t data_offset;
    const char *unsupported; /* what the elements are, if not numbers; then the rest is unset */
    ztfs_dtype dtype;
    const char *type;
    size_t element_size;
    bool guessed; /* the file gives the elements' size, but not their type */
    bool big_endian;
    bool fortran_order;
    uint64_t shape[ZTFS_MAX_RANK];
    size_t rank;
};

bool npy_recognize(ztfs_bytes start);

/* How much of the start of an array of `size` bytes npy_read_header() needs, given the preamble. */
size_t npy_header_extent(ztfs_bytes start, uint64_t size);

int npy_read_header(struct npy_header *out, ztfs_bytes start, uint64_t size, ztfs_error *error);
