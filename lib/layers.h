/* The stages of ztfs_open(), in order. */
#pragma once

#include "source/source.h"

/*
 * A layer returns a finished model derived from `model`, or `model` retained if the options ask
 * nothing of it, or NULL after filling the error. overlay_layer always derives, and target_layer
 * gives its result `info.target`, which is `info.entry` where commits append in place.
 */
typedef ztfs_model *model_layer(ztfs_model *model, ztfs_error *error);

model_layer overlay_layer, target_layer, steps_layer, view_layer;

/* Whether the view is files for a loader, which needs the rest of the model's folder too. */
static inline bool is_loadable(ztfs_view view)
{
    return view != ZTFS_VIEW_TENSORS && view != ZTFS_VIEW_NPY;
}

static inline bool shows_tree(const ztfs_model *tensors, ztfs_view view)
{
    return tensors->folder && is_loadable(view) && !tensors->options.no_config;
}

/* ztfs_open(), sharing `cache` unless that is NULL. */
int open_with_cache(ztfs_model **out, const char *path, const struct open_options *options,
                    struct cache *cache, ztfs_error *error);

/* The same for a path within a store that is open. */
int open_listed(ztfs_model **out, ztfs_store *store, const char *path,
                const struct open_options *options, struct cache *cache, ztfs_error *error);

/*
 * The tensors of one model of a tree, before the view. `path` is its entry, whether or not an index
 * names it. `component` may be empty.
 */
int open_in_tree(ztfs_model **out, ztfs_store *store, const char *path, ztfs_bytes component,
                 const struct open_options *options, struct cache *cache, ztfs_error *error);

/*
 * The tensors of a source's main model, for assemble_view(). If the source is a folder that has
 * none, or with `all`, the result has only its `folder`.
 */
int open_tree_top(ztfs_model **out, const char *path, const struct open_options *options, bool all,
                  ztfs_error *error);
