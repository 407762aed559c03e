/* The stages of ztfs_open(), in order. */
#pragma once

#include "model/model.h"

/*
 * A format's parser adds what one file holds to the model, which owns that file already. Its
 * errors give the cause alone: the caller puts the file's name before them.
 */
typedef int format_parser(ztfs_model *model, struct file *file, ztfs_error *error);

format_parser zt_parse, safetensors_parse, gguf_parse, numpy_parse, pytorch_parse, hdf5_parse,
    onnx_parse;

/* Finds what `path` stands for and parses it. Sets `info.entry`, `info.format` and `folder`. */
int source_load(ztfs_model *model, const char *path, ztfs_error *error);

/* The same for a file that is to be the entry, whether or not an index names it. */
int source_load_entry(ztfs_model *model, const char *path, ztfs_error *error);

#define OVERLAY_SUFFIX ".overlay.zt"

/* Whether there is a file called PATH.overlay.zt. */
bool has_own_overlay(const char *path);

/* Detects the format of one file of the model, sets `info.format` and parses it. */
int source_parse_file(ztfs_model *model, struct file *file, ztfs_error *error);

/*
 * A layer returns a finished model derived from `model`, or `model` retained if the options ask
 * nothing of it, or NULL after filling the error. overlay_layer always derives, and target_layer
 * gives its result `info.target`, which is `info.entry` where commits append in place.
 */
typedef ztfs_model *model_layer(ztfs_model *model, ztfs_error *error);

model_layer overlay_layer, target_layer, steps_layer, view_layer;

/*
 * Checks the steps of a new model's options, and leaves it its own list of those that have an
 * effect, `prefix` and `dequant` among them. From then on `step_count` tells whether there are any.
 */
int steps_settle(ztfs_model *model, ztfs_error *error);

/* ztfs_open(), sharing `cache` unless that is NULL. */
int open_with_cache(ztfs_model **out, const char *path, const ztfs_options *options,
                    struct cache *cache, ztfs_error *error);
