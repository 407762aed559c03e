/* Writing seekable zstd, on several threads. The bytes do not depend on how many there are. */
#pragma once

#include "sink.h"

struct compressor;

int compress_check_level(int level, ztfs_error *error);
int compress_check_size(uint64_t size, ztfs_error *error); /* of one blob */

/* NULL without memory. One compressor serves any number of blobs in turn, until it fails. */
struct compressor *compressor_new(void);
void compressor_free(struct compressor *compressor);

void compress_begin(struct compressor *compressor, struct sink *sink, int level);
int compress_write(struct compressor *compressor, ztfs_bytes bytes, ztfs_error *error);
int compress_end(struct compressor *compressor, ztfs_error *error);
