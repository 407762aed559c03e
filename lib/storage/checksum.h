/*
 * The digest that a run of stored bytes must have, and how far it has been checked. Several parts
 * may share one, as views of one PyTorch storage do. Each is verified once.
 */
#pragma once

#include "storage.h"

/* Fails if it is known not to match. Any of these takes NULL, for no checksum. */
int checksum_known_bad(const struct checksum *checksum, ztfs_error *error);

/* False until one has failed, which spares each open of a view a visit to all of its tensors. */
bool checksums_may_be_bad(void);

/* Hashes whatever is left, or waits for the thread that does. */
int checksum_verify(struct checksum *checksum, ztfs_error *error);

/*
 * Keeps up with a sequential reader who has `left` bytes to go, while the bytes are in the
 * processor's cache. Never waits, and leaves any fault to checksum_verify(). `latest`, the copy
 * just read from `source`, may save fetching those bytes again.
 */
void checksum_follow(struct checksum *checksum, uint64_t left, const ztfs_storage *source,
                     ztfs_bytes latest);

/* The same for a reader who has done `done` of `total`, in any unit. */
void checksum_follow_share(struct checksum *checksum, uint64_t done, uint64_t total);

bool checksum_same(const struct checksum *a, const struct checksum *b);

/* Takes over the verdict on the same bytes in an earlier generation. */
void checksum_inherit(struct checksum *checksum, const struct checksum *earlier);

/* Whether it was declared for this very storage, and not inherited. */
bool checksum_is_of(const struct checksum *checksum, const ztfs_storage *storage);

/* Declares the same digest, with its verdict, for a copy of the storage. */
int checksum_copy(ztfs_storage *copy, const struct checksum *checksum, ztfs_error *error);

/* Releases a model's list of them. */
void checksums_destroy(struct checksum *first);
