/*
 * A model's files other than its weights: the configuration, the tokenizer, templates and the rest.
 *
 * A parsed model has those that lie beside its entry, and opens none until it is asked to. A
 * derived model has its parent's, except for those that it puts or removes. Paths are relative.
 *
 * `model` is always one that is being built, and keeps what is opened. `owner` is the one whose
 * file is meant: `model` itself, its parent, or an input of a step.
 */
#pragma once

#include "builder.h"

#include <jansson.h>

/* What a model knows of one path. Models share the tails of their lists, newest first. */
struct side_file {
    const char *path;
    ztfs_storage *content;   /* NULL if it is removed, or has a fault */
    const ztfs_error *fault; /* why it cannot be given as it should now be, or NULL */
    bool changed;            /* and not merely opened */
    const struct side_file *next;
};

/* The newest entry for that path, or NULL if the disk has the last word. Opens nothing. */
const struct side_file *side_file_known(const ztfs_model *owner, const char *path);

/* `*out` is NULL if there is no such file. Errors name it. */
int side_file_open(ztfs_storage **out, ztfs_model *model, const ztfs_model *owner, const char *path,
                   ztfs_error *error);

/* Fills an empty buffer with its bytes, as UTF-8 without a byte order mark. `*found` may be false.
 */
int side_file_text(struct buffer *out, bool *found, ztfs_model *model, const ztfs_model *owner,
                   const char *path, uint64_t limit, ztfs_error *error);

/* Parses the JSON object in it, of at most 16 MiB. The caller releases `*out`, which may be NULL.
 */
int side_file_json(json_t **out, ztfs_model *model, const ztfs_model *owner, const char *path,
                   ztfs_error *error);

/* Adds or replaces a file or, if `content` is NULL, removes it. The path is copied. */
int side_file_put(ztfs_model *model, const char *path, ztfs_storage *content, ztfs_error *error);

/* As json_edit(), on a file that must exist. */
int side_file_edit(ztfs_model *model, const char *path, const char *key, const char *value,
                   ztfs_error *error);

/* Keeps `*error` for whoever opens the file later, since it may be that nobody does. */
int side_file_defer(ztfs_model *model, const char *path, ztfs_error *error);
