/*
 * A model's configuration. Loaders believe it over the tensors, so whoever derives a model keeps it
 * true. For transformers it is the side file config.json, and for llama.cpp it is the attributes.
 *
 * Keys are paths with dots, as in "text_config.vocab_size". side_files.h explains `owner`.
 */
#pragma once

#include "side_files.h"

#define CONFIG_NAME "config.json"

/* Parses config.json. The caller releases `*out`, which is NULL if there is none. */
int model_config(json_t **out, ztfs_model *model, const ztfs_model *owner, ztfs_error *error);

/* The value at a key, or NULL. Both arguments may be NULL too. */
json_t *config_get(const json_t *config, const char *key);

/*
 * Sets a key to the JSON `value`, or removes it if that is NULL, and keeps the rest of the text.
 * All that one model changes makes one note. Without a config.json it does nothing.
 */
int config_set(ztfs_model *model, const char *key, const char *value, ztfs_error *error);

/* The same for a tree, which it takes over. NULL is a failed allocation. */
int config_set_new(ztfs_model *model, const char *key, json_t *value, ztfs_error *error);

/* Makes each `dtype` and `torch_dtype` in `section`, "" for all of it, name that float type. */
int config_set_dtype(ztfs_model *model, const char *section, ztfs_dtype dtype, ztfs_error *error);

/* Keeps `*error` as the reason why no configuration fits the tensors. They can still be read. */
int config_defer(ztfs_model *model, ztfs_error *error);

/* For whoever shows the configuration: fails with that reason, if there is one. */
int config_check(const ztfs_model *model, ztfs_error *error);
