/* A model's tensors beside their real values, which differ where other tensors scale or pack them.
 */
#pragma once

#include "inspect.h"

/* One name. It has `stored`, `real`, or both. */
struct weight {
    const ztfs_object *stored; /* NULL if only -o dequant shows it */
    const ztfs_object *real;   /* NULL for scales and packing, which -o dequant leaves out */
};

struct weights {
    ztfs_model *model, *dequantized;
    struct weight *list; /* in order of name */
    size_t count;
};

/*
 * Opens a source as cli_open() does. Unless `dequantize` is set, and the options leave `dequant`
 * unsaid, the stored tensors are taken for the real ones. Close `out` on failure too.
 */
bool weights_open(struct weights *out, const char *path, const struct fs_options *options,
                  bool dequantize);
void weights_close(struct weights *weights);

/* The object that describes it, and the one whose values to read. */
const ztfs_object *weight_shown(const struct weight *weight);
const ztfs_object *weight_values(const struct weight *weight);

/* As type_text(); "packed" if it is not stored under this name. */
const char *weight_type(char out[TYPE_TEXT_SIZE], const struct weight *weight);

/* Drops the mapped pages of a weight that has been read. */
void weight_evict(const struct weight *weight);
