/*
 * The model as parsers and layers build it.
 *
 * A parser adds files, objects and attributes to one model. Each layer above it (the overlay, each
 * step, the view) derives a new model that keeps its parent alive and shares its objects.
 */
#pragma once

#include "buffer.h"
#include "storage/storage.h"
#include "table.h"

#include <stdatomic.h>

/* A file that the model reads, and what is known of it as a whole. */
struct source_file {
    struct file *file;
    ztfs_storage *whole; /* with the digest that a .zt shard table gives, or NULL */
};

struct ztfs_model {
    ztfs_info info; /* its counts are always current; objects are sorted by model_finish() */
    ztfs_options options;
    struct cache *cache;
    ztfs_model *parent;  /* what a derived model was made from */
    ztfs_model *overlay; /* in the model that lays it over its parent */

    const char *folder;  /* the model's folder, if the user named that and not a file in it */
    bool lone;           /* from ztfs_open_fd(): there are no siblings */
    ztfs_bytes manifest; /* of a .zt v2 root, validated; otherwise empty */
    uint8_t footer[40];  /* the footer that led to it */

    bool indexed; /* its entry is a shard index */

    /*
     * Asks a parser for exactly the tensors and files that release 0.1.0 gave, which version 1 of
     * an overlay's identity hashes. Skipped entries, notes and attributes do not matter then.
     */
    bool as_first_release;
    _Atomic uint64_t confirmed_identity; /* hashed, so that a reopen need not sample again */

    /* Those opened by this model itself; in a parsed model, the entry comes first. */
    struct source_file *files;
    size_t file_count;

    struct buffer attribute_entries; /* a parser may put keys and values here, in any order */
    struct restart_table *restarts;  /* shared by its deflated zip members */

    /* The rest is private to the core of the library. */
    atomic_uint owners;
    struct arena *arena;
    ztfs_storage *to_destroy;
    ztfs_model *inputs, *next_input; /* see model_add_input() */
    struct checksum *checksums;
    struct table files_by_path;
    uint8_t *attribute_map;
    size_t file_capacity, path_capacity, object_capacity, skipped_capacity, note_capacity;
};

/* An empty model with a copy of `options`. `cache` is shared, or NULL for a new one. */
ztfs_model *model_new(const ztfs_options *options, struct cache *cache, ztfs_error *error);

/* A model with no objects yet and every other fact of `parent`, which it retains. */
ztfs_model *model_derive(ztfs_model *parent, ztfs_error *error);

/* The parsed model at the bottom of the layers. */
ztfs_model *model_base(const ztfs_model *model);

/* Sorts the objects, gives the later of two equal names a suffix, and settles the attributes. */
int model_finish(ztfs_model *model, ztfs_error *error);

/* ---- Memory that lives as long as the model. NULL without memory. -------------------------- */

void *model_alloc(ztfs_model *model, size_t count, size_t size); /* zeroed */
void *model_copy(ztfs_model *model, const void *bytes, size_t size);

/* Points `*text`, unless it is NULL, at a copy. False without memory. */
bool model_keep_text(ztfs_model *model, const char **text);

/* A C string of valid UTF-8: a NUL or an invalid byte becomes the four characters \xNN. */
const char *model_text(ztfs_model *model, ztfs_bytes text);

/* ---- Files --------------------------------------------------------------------------------- */

/* Takes the file over, also on failure. */
int model_add_file(ztfs_model *model, struct file *file, ztfs_error *error);

/* Takes over a model that this one reads, also on failure, and lists its files and notes too. */
int model_add_input(ztfs_model *model, ztfs_model *input, ztfs_error *error);

/*
 * Opens a path that a model names, beside `anchor` as that was spelled. Refuses one that is
 * absolute or climbs out. Asking twice gives the same file. A missing one is ENOENT, and named.
 */
struct file *model_open_sibling(ztfs_model *model, const struct file *anchor, ztfs_bytes relative,
                                ztfs_error *error);

/* ---- Content ------------------------------------------------------------------------------- */

/* A tensor of one part, "data". Pointers need only last for the call. */
struct tensor {
    ztfs_bytes name;
    const uint64_t *shape;
    size_t rank;
    ztfs_dtype dtype;
    const char *type;      /* a logical type, or NULL */
    const char *layout;    /* NULL for "dense", whose size is then checked against the shape */
    ztfs_bytes attributes; /* a deterministic CBOR map, or nothing */
    ztfs_storage *storage;
};

int model_add_tensor(ztfs_model *model, const struct tensor *tensor, ztfs_error *error);

/* Adds an object that lives at least as long as the model: in its arena, or in a parent's. */
int model_add_object(ztfs_model *model, const ztfs_object *object, ztfs_error *error);

/* Records an entry that is not shown, and why. */
int model_skip(ztfs_model *model, ztfs_bytes name, ztfs_error *error, const char *reason, ...)
    ZTFS_PRINTF(4, 5);

/* Records a line for the user. */
int model_note(ztfs_model *model, ztfs_error *error, const char *format, ...) ZTFS_PRINTF(3, 4);

/* Merges a deterministic CBOR map into the model's attributes; later keys win. */
int model_merge_attributes(ztfs_model *model, ztfs_bytes map, ztfs_error *error);

/* To be called before converting bytes, as in "big-endian data": fails under `-o strict`. */
int model_reinterpret(const ztfs_model *model, const char *what, ztfs_error *error);
