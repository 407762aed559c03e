/*
 * A view is a derived model in which each object is one file. Its content is generated headers
 * and the parent's own storages, laid end to end, so nothing is copied and digests still verify.
 *
 * The functions that fill a view give the cause alone as their error.
 */
#pragma once

#include "formats/layout.h"
#include "layers.h"
#include "model/config.h"

struct view_request {
    ztfs_view view;
    uint64_t shard_size;  /* spread the tensors over files of at most this size, unless 0 */
    const char *if_lost;  /* if set, skipping a tensor is an error, which ends with this */
    const char *stem;     /* if set, the start of the names of the files that are laid out anew */
    bool with_files;      /* with the side files that the layers have read or changed */
    bool without_weights; /* but with those of its components */
    bool to_share;        /* a tree comes without the files that may be private */
    bool all;             /* a tree comes with the weights that its loader does not need */
};

/* The error for a name, why it is skipped, and the way out. */
#define LOST "'%.200s' would be lost (%s); %s"

/* A finished model that takes no commits, or NULL after filling the error. */
ztfs_model *view_make(ztfs_model *tensors, const struct view_request *request, ztfs_error *error);

/* Adds a file whose content is the pieces, in order. The array need only last for the call. */
int view_add_file(ztfs_model *view, const char *path, ztfs_storage *const *pieces, size_t count,
                  ztfs_error *error);

/* Records that a format has not the object's layout or type, and what would help. */
int view_skip(ztfs_model *view, const ztfs_object *object, const char *format_name,
              ztfs_error *error);

/* The path of one of a parsed model's files, from the folder of its entry. NULL without memory. */
const char *view_path_of(ztfs_model *view, const struct file *file);

/* How the source's own format lays out a file, or NULL if it cannot. */
const struct file_layout *source_layout(const ztfs_model *model);

/* ---- The ways to make files ---------------------------------------------------------------- */

/* The source's files with other bytes in them. `*refused` tells a change that needs more. */
int view_splice(ztfs_model *view, bool *refused, ztfs_error *error);

/* Files that a format lays out anew: those of the source for view=source, and otherwise one. */
int view_lay_out(ztfs_model *view, const struct file_layout *layout,
                 const struct view_request *request, ztfs_error *error);

int view_add_arrays(ztfs_model *view, ztfs_error *error);

/* A tensor, and the file that it goes to. */
struct placement {
    const ztfs_object *object;
    const char *path;
};

/* Adds a shard index, which keeps the other metadata of the source's. Sorts the placements. */
int view_add_index(ztfs_model *view, const char *path, struct placement *placements, size_t count,
                   ztfs_error *error);

/* ---- What a source only seems to hold (whole.c) -------------------------------------------- */

/* Fails an export, and gives a mount a note, if the tensors are only a part of a model. */
int view_check_whole(ztfs_model *view, const struct view_request *request, ztfs_error *error);

/* The tensors in the shapes that they had before a GGUF flattened them; retained, or NULL. */
ztfs_model *view_true_shapes(ztfs_model *tensors, ztfs_view view, ztfs_error *error);

/* Makes the value that a user wrote for a key UTF-8, which may lie in `scratch`, or refuses it. */
int value_as_text(ztfs_bytes *value, struct buffer *scratch, const char *key, ztfs_error *error);

/* ---- What has changed (changes.c) ---------------------------------------------------------- */

/* The raw bytes that its first part is made from, or the first of them; or NULL. */
const ztfs_storage *first_stored(const ztfs_object *object);

/* How two descriptions differ, or NULL. */
const char *description_change(const ztfs_object *before, const ztfs_object *after);
