/*
 * How an overlay knows its source, whatever the source's files are called and wherever they are.
 * docs/stored-formats.md defines the values. Overlays on people's disks hold them, so a change
 * to what is hashed needs a new version, and the old ones stay readable.
 */
#pragma once

#include "model/model.h"

#define IDENTITY_KEY "ztfs.overlay" /* in the overlay's root manifest */
#define SAMPLE_KEY "ztfs.replaces"  /* in its entry for a tensor that hides one of the source */

/* What the writer of an overlay knows of its source. Start from zero. */
struct identity {
    struct buffer record; /* the value of IDENTITY_KEY, in the newest version */
    struct file **files;  /* one for each that the record lists; NULL where it is not open */
    size_t file_count;
};

/* `manifest` is the overlay's, or absent. Reads a bounded number of bytes of the parsed model. */
int identity_make(struct identity *out, ztfs_bytes manifest, const ztfs_model *source,
                  ztfs_error *error);
void identity_free(struct identity *identity);

/* Puts the value of SAMPLE_KEY for raw bytes of the source, or nothing if their file is not listed.
 */
int identity_put_sample(struct buffer *out, const struct identity *identity,
                        const ztfs_storage *raw, ztfs_error *error);

/* Fails if a manifest of the overlay at `path`, in any version, records another parsed model. */
int identity_check(ztfs_bytes manifest, ztfs_model *source, const char *path, ztfs_error *error);

/* Spares the next check of a manifest that was just made from this source. */
void identity_confirm(ztfs_bytes manifest, ztfs_model *source);

/* ---- What the versions share --------------------------------------------------------------- */

/* How much of a file is hashed: both ends, and the middle of each of `windows` equal ranges. */
struct sampling {
    uint64_t edge_size, window_size, windows;
};

struct file_sample {
    uint64_t size;
    struct digest digest;
    size_t position; /* among the source's files */
};

int identity_hash_middle(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                         uint64_t window_size, ztfs_error *error);
int identity_sample_file(struct file_sample *out, struct file *file, struct sampling sampling,
                         ztfs_error *error);

/* By size, then by digest. */
int identity_compare_samples(const void *a, const void *b);

int identity_v1_matches(bool *out, ztfs_bytes recorded, const ztfs_model *source,
                        ztfs_error *error);
