/*
 * Building a model. A parser adds files, objects and attributes to a new one, and a layer to one
 * that it has derived. model_finish() ends that, and the model then never changes.
 */
#pragma once

#include "model.h"

/* What is needed only until the model is finished. */
struct builder {
    struct buffer attribute_entries; /* a parser may put keys and values here, in any order */
    struct table files_by_path;
    struct buffer config_changes; /* for the note of them, each after a comma */
    unsigned config_edits;
};

/* An empty model with a copy of `options`. `cache` is shared, or NULL for a new one. */
ztfs_model *model_new(const struct open_options *options, struct cache *cache, ztfs_error *error);

/* A model with no objects yet and every other fact of `parent`, which it retains. */
ztfs_model *model_derive(ztfs_model *parent, ztfs_error *error);

/* Sorts the objects, gives the later of two equal names a suffix, and settles the attributes. */
int model_finish(ztfs_model *model, ztfs_error *error);

/* A part of that: fails unless its remote files are of one version, and notes what they cost. */
int model_settle_remote(ztfs_model *model, ztfs_error *error);

/* Leaves `model->builder` NULL. */
void builder_free(ztfs_model *model);

/* Keeps what only one format understands under an address of that format's own. */
int model_keep_state(ztfs_model *model, const void *kind, void *state, ztfs_error *error);

/* Points `*text`, unless it is NULL, at a copy. False without memory. */
bool model_keep_text(ztfs_model *model, const char **text);

/* A C string of valid UTF-8: a NUL or an invalid byte becomes the four characters \xNN. */
const char *model_text(ztfs_model *model, ztfs_bytes text);

/* ---- Files --------------------------------------------------------------------------------- */

/* Takes the file over, also on failure. */
int model_add_file(ztfs_model *model, struct file *file, ztfs_error *error);

/* A range of a file as a file of its own, which lives as long as the model. */
struct file *model_window(ztfs_model *model, struct file *outer, uint64_t offset, uint64_t size,
                          ztfs_error *error);

/* Lets model_open_sibling() find a window by its path, from any other window. */
int model_know_file(ztfs_model *model, struct file *file, ztfs_error *error);

/* Lists the path of a file that another model owns, which must outlive this one. */
int model_add_path(ztfs_model *model, const char *path, ztfs_error *error);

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

/* Skips what follows `end` of the file, if anything does. `what` ends there: "the first array". */
int model_skip_rest(ztfs_model *model, const struct file *file, uint64_t end, const char *what,
                    ztfs_error *error);

/* Records a line for the user. */
int model_note(ztfs_model *model, ztfs_error *error, const char *format, ...) ZTFS_PRINTF(3, 4);

/* Merges a deterministic CBOR map into the model's attributes; later keys win. */
int model_merge_attributes(ztfs_model *model, ztfs_bytes map, ztfs_error *error);

/* Removes the attributes whose keys start with `prefix`. To be called before merging any. */
int model_drop_attributes(ztfs_model *model, const char *prefix, ztfs_error *error);

/* To be called before converting bytes, as in "big-endian data": fails under `-o strict`. */
int model_reinterpret(const ztfs_model *model, const char *what, ztfs_error *error);
