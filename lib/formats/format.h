/* What a format gives to lib/source, and what all formats share. */
#pragma once

#include "model/builder.h"

/*
 * A format's parser adds what one file holds to the model, which owns that file already. Its
 * errors give the cause alone: the caller puts the file's name before them.
 */
typedef int format_parser(ztfs_model *model, struct file *file, ztfs_error *error);

format_parser zt_parse, safetensors_parse, gguf_parse, numpy_parse, pytorch_parse, hdf5_parse,
    onnx_parse;

/* Fails with EPERM if the file is a pickle that imports what torch's weights_only refuses. */
int pytorch_screen(struct file *file, ztfs_error *error);

/* How torch.export starts its lists of weights. */
#define EXPORTED_LIST_START "{\"config\":"

/*
 * For a format whose models may span several files. Leaves `*first` NULL if `file` is where to
 * start, and otherwise gives the path that is, from malloc.
 */
typedef int first_file_finder(char **first, ztfs_model *model, struct file *file,
                              ztfs_error *error);

first_file_finder gguf_find_first_split;

/* Fails, saying what it is, on content that is often found where a model was expected. */
int refuse_mishap(const struct file *file, ztfs_error *error);
bool is_lfs_pointer(const struct file *file);
