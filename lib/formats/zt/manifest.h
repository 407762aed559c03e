/* A decoded .zt v2 manifest, and the steps by which this folder's files read a model. */
#pragma once

#include "model/builder.h"
#include "zt.h"

/* More would exhaust a process's mappings, of which each shard takes up to two. */
#define ZT_MAX_SHARDS 20000

struct zt_shard {
    ztfs_bytes name;
    uint64_t size;
    ztfs_bytes digest;
    struct file *file; /* once zt_open_shards() has found it */
};

/* Where one part is stored. */
struct zt_blob {
    uint64_t offset, length;
    const struct zt_shard *shard; /* NULL for the manifest's own file */
    const char *encoding;         /* NULL for raw */
};

/* An object, whose parts have no storage yet. */
struct zt_entry {
    ztfs_object *object;
    ztfs_part *parts;
    size_t first_blob; /* the parts' blobs follow one another in the manifest's list */
};

/* Start from zero. The objects and their strings are in a model's arena; the lists are not. */
struct zt_manifest {
    ztfs_bytes attributes;
    bool has_shard_table;
    struct zt_shard *shards; /* in the order of their CBOR keys */
    struct zt_entry *entries;
    struct zt_blob *blobs;
    size_t shard_count, entry_count, blob_count;
    uint64_t wasted; /* bytes of the file that are neither used nor padding */
};

/*
 * Checks the magic, the footer that ends at `end`, and the manifest's bounds and hash. Fills all of
 * `out` but its manifest; `used` counts the manifest alone.
 */
int zt_generation_locate(struct zt_generation *out, const struct file *file, uint64_t end,
                         ztfs_error *error);

/*
 * Validates and decodes a private copy of the generation's manifest, which must outlive the result,
 * and completes `generation->used`. Free the result even after a failure.
 */
int zt_manifest_decode(struct zt_manifest *out, ztfs_model *arena, ztfs_bytes cbor,
                       struct zt_generation *generation, ztfs_error *error);
void zt_manifest_free(struct zt_manifest *manifest);

#define AUTO_MANIFEST __attribute__((cleanup(zt_manifest_free)))

/* The part of that which refuses overlaps, and sets `wasted` and `generation->used`. */
int zt_check_extents(struct zt_manifest *manifest, struct zt_generation *generation,
                     ztfs_error *error);

/* Whether the footer follows the used bytes, with no more than a sector of padding. */
bool zt_generation_is_settled(const struct zt_generation *generation);

/* Finds each shard beside `root`, and adds it to the model. */
int zt_open_shards(ztfs_model *model, const struct file *root, struct zt_manifest *manifest,
                   ztfs_error *error);

/* A C string that lasts as long as the model, shared if it is a usual role, layout or encoding. */
const char *zt_word(ztfs_model *model, ztfs_bytes text);

/* digest_parse() for the two algorithms that v2 registers. */
static inline bool zt_digest_parse(struct digest *out, ztfs_bytes text)
{
    return digest_parse(out, text) &&
           (out->algorithm == DIGEST_XXH3 || out->algorithm == DIGEST_SHA256);
}

/* Whether the file starts as one of the versions before 2, which zt_parse_v1() deals with. */
static inline bool zt_is_v1(const struct file *file)
{
    return file_starts_with(file, "ZTEN");
}

int zt_parse_v1(ztfs_model *model, struct file *file, ztfs_error *error);

/* Reads a v2 file's last generation into the model's arena, and opens no shard. */
int zt_load(struct zt_manifest *out, struct zt_generation *generation, ztfs_model *model,
            struct file *file, ztfs_error *error);

/* Says once that `count` parts of the file, if any, have digests of unknown kinds. */
int zt_note_unknown_digests(ztfs_model *model, const struct file *file, size_t count,
                            ztfs_error *error);
