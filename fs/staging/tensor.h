/* The tensor that a finished file belongs to: as its bytes, as one of its parts, or as its sidecar.
 */
#pragma once

#include "batch.h"

/* What staging and the model hold under one path. */
struct staged_tensor {
    struct item *trigger; /* the file that has just been finished */
    char *path;
    char *name; /* NULL while a shortened path has no sidecar to tell it */
    struct staged body, sidecar_file;
    ztfs_sidecar *sidecar;       /* if `sidecar_file` is finished */
    const ztfs_object *existing; /* or NULL */
    const ztfs_sidecar *former;  /* without that: what a rename took from the name, if it applies */
};

/* Fills in a tensor that has only its trigger. Free it even after a failure, which names a path. */
int tensor_find(struct staged_tensor *tensor, struct batch *batch, ztfs_error *error);
void tensor_free(struct staged_tensor *tensor);

/* The tensor that the body was renamed from, if it was the whole of one; otherwise NULL. */
const ztfs_object *tensor_origin(const struct staged_tensor *tensor);

/* Its sidecar, or else its origin, or else what its name has or had. NULL for bare bytes. */
const ztfs_object *tensor_description(const struct staged_tensor *tensor);

/* Whether its bytes lie in a directory of parts. */
bool tensor_has_parts(const struct staged_tensor *tensor);

/* What is staged for one of those parts, at the role's own path or at its escaped one. */
struct staged tensor_part(const struct staged_tensor *tensor, struct batch *batch,
                          const char *role);

/* As it is stored now, but for what its sidecar says. */
ztfs_encoding tensor_encoding(const struct staged_tensor *tensor);
