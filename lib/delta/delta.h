/*
 * A delta is a .zt that holds a tuned model as its difference from a base. Its record lists every
 * tensor and every unchanged file with checksums. docs/stored-formats.md is the specification.
 */
#pragma once

#include "frame.h"
#include "model/model.h"

#define DELTA_KEY "ztfs.delta"        /* of the record, in the manifest's root */
#define DELTA_ENCODING "ztfs.delta/1" /* of a part that is coded against the base */
#define DELTA_VERSION 1
#define DELTA_FILES_MAX 10000

#define DELTA_SUM sizeof(uint64_t) /* bytes of one checksum */

static inline uint64_t delta_frames(uint64_t size)
{
    return divide_up(size, DELTA_FRAME);
}

/* A checksum of the layout, shape, attributes and types. It is 0 only for NULL. */
int delta_describe(uint64_t *out, const ztfs_object *object, ztfs_error *error);

/*
 * The `size` bytes that `coded` makes of `base`, each frame checked against its entry of `sums`.
 * Without `coded` they are those of `base`, and without `base` that is all zeros. Errors say that
 * `name` is not what `origin` expects. The bytes of `sums` and both texts must outlive the model.
 */
struct delta_part {
    ztfs_storage *base, *coded;
    struct delta_type type;
    uint64_t size;
    const uint8_t *sums;
    const char *name, *origin;
};

ztfs_storage *storage_delta(ztfs_model *model, const struct delta_part *part, ztfs_error *error);

/* Reads one frame of a base, which may be NULL or shorter, and fills the rest with zeros. */
int delta_read_base(ztfs_storage *base, uint8_t *out, uint64_t offset, size_t size,
                    ztfs_error *error);
