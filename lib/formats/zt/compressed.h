/* The two zstd storages of .zt. Damage is found when it is read, and is EIO. */
#pragma once

#include "storage/storage.h"

#include <zstd.h>

/* The `size` bytes that a raw blob in the seekable format decodes to. */
ztfs_storage *zt_seekable(ztfs_model *model, ztfs_storage *blob, uint64_t size, ztfs_error *error);

/* The same for a raw blob of plain zstd, which can be decoded only from its start. */
ztfs_storage *zt_stream(ztfs_model *model, ztfs_storage *blob, uint64_t size, ztfs_error *error);

/*
 * Finds the decoded size of plain zstd by decoding it. Takes the bytes that it reads and decodes
 * from `*budget`, and fails with EFBIG when that is spent.
 */
int zt_stream_measure(uint64_t *size, const ztfs_storage *blob, uint64_t *budget,
                      ztfs_error *error);

/* Decodes `stored` to exactly `size` bytes, with a context from a pool that all threads share. */
int zstd_decode_exactly(void *out, size_t size, ztfs_bytes stored, ztfs_error *error);

/* Fills the error from a result for which ZSTD_isError() holds. */
void zstd_explain(size_t result, ztfs_error *error);
