/*
 * How a format lays out a file. The file is a header and then its tensors, each padded with zeros
 * to one alignment. Views choose the tensors and join the pieces; the format knows the header.
 */
#pragma once

#include "model/tally.h"

/* What is to be in one file. */
struct file_plan {
    ztfs_model *view; /* takes the notes */
    ztfs_bytes attributes;
    const ztfs_object **tensors; /* which the format may reorder */
    size_t count;

    size_t number, files; /* its place among the model's files, from 0 */
    size_t model_tensors; /* in all of them */

    bool native;           /* the source has this format */
    struct file *original; /* the source's file that it is then made after, or NULL */
    bool as_source;        /* add nothing for the sake of loaders */
};

struct file_layout {
    const char *title;     /* for messages */
    const char *extension; /* with its dot */
    bool indexed;          /* several files need an index */
    bool canonical;        /* its view is the same file for the same tensors, whatever the source */

    /* Whether the format has the object's layout and type. */
    bool (*has_type)(const ztfs_object *object);

    /* Why it still cannot hold such an object, to follow its title; or NULL. */
    const char *(*obstacle)(const ztfs_object *object);

    /* The name of a file that holds all of the model, without the extension. */
    ztfs_bytes (*stem)(const ztfs_info *source);

    /* Puts the header. Errors give the cause alone. */
    int (*put_header)(struct buffer *out, uint64_t *alignment, struct file_plan *plan,
                      ztfs_error *error);

    /* Optional: fails if the model's first file could not take these changes of attributes. */
    int (*check_attributes)(ztfs_model *model, struct file *original, ztfs_bytes changes,
                            ztfs_error *error);
};

extern const struct file_layout gguf_layout, safetensors_layout;
