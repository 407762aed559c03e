/*
 * A view is a derived model in which each object is one file. Its content is generated headers
 * and the parent's own storages, laid end to end, so nothing is copied and digests still verify.
 */
#pragma once

#include "model/builder.h"

/* Fills a model from its parent. Errors give the cause alone. */
typedef int view_builder(ztfs_model *view, ztfs_error *error);

view_builder build_source_view, build_safetensors_view, build_npy_view;

/* A finished model that takes no commits, or NULL after filling the error. */
ztfs_model *derive_read_only(ztfs_model *parent, view_builder *build, ztfs_error *error);

/* Adds a file whose content is the pieces, in order. The array need only last for the call. */
int view_add_file(ztfs_model *view, const char *path, ztfs_storage *const *pieces, size_t count,
                  ztfs_error *error);

/* Records that a view of dense tensors cannot show the object, and what would help. */
int view_skip(ztfs_model *view, const ztfs_object *object, const char *format_name,
              ztfs_error *error);

/* If the source is a model's folder, adds its files other than the weights. Call it last. */
int view_add_folder(ztfs_model *view, ztfs_error *error);

/* The path of one of a parsed model's files, from the folder of its entry. */
const char *path_in_folder(const ztfs_model *base, const struct file *file);

bool is_dense(const ztfs_object *object);
bool holds_blocks(const ztfs_object *object);
uint64_t elements_of(const ztfs_object *object);
ztfs_bytes shape_bytes(const ztfs_object *object); /* to compare or hash */

/* A dense part's logical type, or else its dtype. */
const char *element_type(const ztfs_part *part);
