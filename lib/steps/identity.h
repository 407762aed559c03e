/*
 * How an overlay knows its source, whatever the source's files are called and wherever they are.
 * docs/reference/writing.md defines the values. Overlays on people's disks hold them, so a change
 * to what is hashed needs a new version, and the old ones stay readable.
 */
#pragma once

#include "model/model.h"

/* A key of the overlay's root manifest. */
#define IDENTITY_KEY "ztfs.overlay"

/* Puts the newest version of the value for a parsed model. Reads a bounded number of bytes. */
int identity_put(struct buffer *out, const ztfs_model *source, ztfs_error *error);

enum identity_verdict { IDENTITY_SAME, IDENTITY_OTHER, IDENTITY_UNKNOWN_VERSION };

/* Whether `recorded`, of any version, was made for this parsed model. */
int identity_check(enum identity_verdict *out, ztfs_bytes recorded, ztfs_model *source,
                   ztfs_error *error);

/* ---- What the versions share --------------------------------------------------------------- */

/* How much of a file is hashed: both ends, and the middle of each of `windows` equal ranges. */
struct sampling {
    uint64_t edge_size, window_size, windows;
};

struct file_sample {
    uint64_t size;
    struct digest digest;
};

int identity_hash_middle(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                         uint64_t window_size, ztfs_error *error);
int identity_sample_file(struct file_sample *out, struct file *file, struct sampling sampling,
                         ztfs_error *error);

/* By size, then by digest. */
int identity_compare_samples(const void *a, const void *b);

int identity_v1_matches(bool *out, ztfs_bytes recorded, const ztfs_model *source,
                        ztfs_error *error);
