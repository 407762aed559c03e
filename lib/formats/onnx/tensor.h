/* ONNX's tensors. Each message is bytes of the file that a cursor has skipped. */
#pragma once

#include "model/builder.h"

/* Adds or skips a TensorProto, under its own name unless `name` is given. */
int onnx_add_tensor(ztfs_model *model, struct file *file, ztfs_bytes message,
                    const ztfs_bytes *name, ztfs_error *error);

/* Skips a SparseTensorProto. */
int onnx_skip_sparse(ztfs_model *model, const struct file *file, ztfs_bytes message,
                     ztfs_error *error);

/*
 * Whether an AttributeProto that is not shown is to be named: if it is large, or if its values lie
 * in another file, which the model then opens.
 */
bool onnx_may_be_weight(ztfs_model *model, const struct file *file, ztfs_bytes attribute);

/* Adds or skips what an AttributeProto of a Constant node holds. */
int onnx_add_constant(ztfs_model *model, struct file *file, ztfs_bytes attribute, ztfs_bytes name,
                      ztfs_error *error);
