/* From a path to the files of one model and their format. */
#pragma once

#include "formats/format.h"
#include "io/names.h"

#include <limits.h>

/* Finds what `path` stands for and parses it. Sets `info.entry`, `info.format` and `folder`. */
int source_load(ztfs_model *model, const char *path, ztfs_error *error);

/* The same for a file that is to be the entry, whether or not an index names it. */
int source_load_entry(ztfs_model *model, const char *path, ztfs_error *error);

#define DISTRIBUTED_ENTRY ".metadata" /* of a folder that torch.distributed.checkpoint wrote */
#define OVERLAY_SUFFIX ".overlay.zt"
#define ONE_OVERLAY "-o overlay=PATH is for one model; each of many has its own"

/* Sets `folder` alone, for a tree with no main model. */
int source_load_tree(ztfs_model *model, const char *folder, ztfs_error *error);

/* Whether there is a file called PATH.overlay.zt. */
bool has_own_overlay(ztfs_store *store, const char *path);

/* Detects the format of one file of the model, sets `info.format` and parses it. */
int source_parse_file(ztfs_model *model, struct file *file, ztfs_error *error);

/* ---- generations.c ------------------------------------------------------------------------- */

/* Parses a file as a .zt, at the generation of `-o at`, and finishes the model. */
int source_parse_generation(ztfs_model *model, struct file *file, ztfs_error *error);

/* The manifest of a model that is `appendable`. */
ztfs_bytes source_manifest(const ztfs_model *model);

/* Where one of a parsed model's files ends, apart from generations that are later than its own. */
uint64_t source_end(const ztfs_model *model, const struct file *file);

/* ---- Formats -------------------------------------------------------------------------------- */

struct format {
    const char *name;
    const char *aliases;           /* other names that `-o formats=` takes, between colons */
    const char *extensions;        /* between colons */
    const char *lesser_extensions; /* never imported by staging, and last in a folder; or NULL */
    bool (*matches)(const struct file *file);
    bool indexed;         /* its files may be the shards of a JSON index */
    format_parser *parse; /* NULL if this build leaves the format out */
    first_file_finder *find_first;
    ztfs_view view; /* the one that shows any model in this format, if there is one */
    const struct file_layout *layout; /* for that; NULL if this build leaves the format out */
};

/* ---- formats.c ----------------------------------------------------------------------------- */

/* Each is NULL if there is none. */
const struct format *format_by_content(const struct file *file);
const struct format *format_by_extension(const char *path);
const struct format *format_by_any_extension(const char *path); /* lesser ones too */
const struct format *format_by_name(ztfs_bytes name);
const struct format *format_by_view(ztfs_view view);
const char *extension_of_view(ztfs_view view); /* of its one file, with the dot */

/* Fails if the `formats` option holds a name that is no format's. */
int formats_check(const char *allowed, ztfs_error *error);

/* The file's format if it may be parsed. Otherwise NULL, with an error that names the file. */
const struct format *format_of(const ztfs_model *model, const struct file *file, ztfs_error *error);

/* Sets `info.format` and parses. Errors name the file. */
int format_parse(const struct format *format, ztfs_model *model, struct file *file,
                 ztfs_error *error);

/*
 * Fails, with the cause alone, if the file is a pickle that is not safe to hand on: with EPERM if
 * torch's weights_only would refuse it, and with EINVAL if there is no telling.
 */
int screen_for_pickle(struct file *file, ztfs_error *error);

/* Parses such a file as PyTorch would, whatever else it looks like. Errors have the cause alone. */
int parse_imports(ztfs_model *model, struct file *file, ztfs_error *error);

/* ---- signatures.c -------------------------------------------------------------------------- */

bool is_zt(const struct file *file);
bool is_safetensors(const struct file *file);
bool is_gguf(const struct file *file);
bool is_numpy(const struct file *file);
bool is_pytorch(const struct file *file);
bool is_hdf5(const struct file *file);
bool is_onnx(const struct file *file);
bool is_archive(const struct file *file);
bool is_agent(const struct file *file); /* an archive of Stable-Baselines3 */
bool is_tar_pytorch(const struct file *file);
bool is_index(const struct file *file);

/* The PyTorch files that list what others hold. */
bool is_exported_list(const struct file *file);
bool is_distributed_checkpoint(const struct file *file);

/* False if that is not quick to tell. */
bool is_pickle_without_tensors(const struct file *file);

/* Two bytes say so, which is too few to overrule a name. */
bool may_be_pickle(const struct file *file);

/* ---- archive.c ----------------------------------------------------------------------------- */

format_parser archive_parse;

/* ---- index.c ------------------------------------------------------------------------------- */

/* Opens and parses the shards that an index names. Errors name the index. */
int index_parse(ztfs_model *model, struct file *index, ztfs_error *error);

/* The shards that the index at `path` names, as far as it can be read. */
void index_shards(struct listing *out, ztfs_store *store, const char *path);

/* Whether it is what save_pretrained() leaves behind when one file replaces the shards. */
bool index_is_stale(ztfs_store *store, const char *path);

enum index_verdict { INDEX_UNRELATED, INDEX_COMPLETE, INDEX_INCOMPLETE };

/* Whether the index at `path` names `shard`, and if so, whether all its shards are there. */
enum index_verdict index_judge(ztfs_store *store, const char *path, const char *shard);

/* ---- folder.c ------------------------------------------------------------------------------ */

/*
 * Picks the file that stands for a folder's model. `*home` is the folder that holds it: `folder`
 * itself, or a cache's snapshot. Both are from malloc, and to be freed on failure too.
 * Errors name the folder.
 */
int folder_choose(char **entry, char **home, ztfs_store *store, const char *folder,
                  ztfs_error *error);

/* The first half of that: finds `*home`. */
int folder_home(char **home, ztfs_store *store, const char *folder, ztfs_error *error);

/* What makes a folder a diffusers pipeline, and a model of sentence-transformers. */
#define PIPELINE_INDEX "model_index.json"
#define MODULE_LIST "modules.json"

bool folder_has(ztfs_store *store, const char *folder, const char *name);

bool is_index_name(const char *name);

/* Whether the file counts as a model or a part of one: by its name or, in doubt, its content. */
bool is_model_file(ztfs_store *store, const char *path);

/* Positive if a loader would take the file called `a` rather than `b`, and 0 if it has no rule. */
int name_preference(const char *a, const char *b);

/* The path, from malloc, of the index beside `shard` that names it, or NULL. */
char *folder_find_index(ztfs_store *store, const char *shard, bool *complete);

/* ---- members.c ----------------------------------------------------------------------------- */

/* Whether the name is that of a later split, a shard or external data, and of which entry. */
bool name_of_entry(char entry[NAME_MAX + 1], const char *name);

/* As in model-00001-of-00002.safetensors, with any number of digits. */
bool is_shard_name(const char *name);

/* An entry's name without its extension, and without what makes it an index or a split. */
void name_stem(char stem[NAME_MAX + 1], const char *name);
