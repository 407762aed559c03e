/*
 * A folder is a tree of models and other files, which is read one folder at a time. A scan gathers
 * what is there (gather.c, stores.c), finds the components of a model among the subfolders
 * (components.c), and says which files are models and what a view calls them (naming.c).
 *
 * A mirror lists each folder and opens each model when it is asked to (catalog.c). The view of one
 * model's folder, and an export, walk through all of it at once (walk.c, assemble.c).
 */
#pragma once

#include "io/names.h"
#include "source/source.h"
#include "table.h"
#include "views/view.h"

/* A model with no objects, which keeps the options and the cache for all. */
struct ztfs_catalog {
    ztfs_model empty;
};

/*
 * The bits of `ztfs_entry.traits`. Above them, in a component or its model, is the number of
 * folders that make up the component's name.
 */
enum {
    TRAIT_ONE_MODEL = 1, /* the tree is that of one model or pipeline, and shows no other weights */
    TRAIT_HAS_OVERLAY = 2, /* in a model */
    TRAIT_OWNS_FILES = 4, /* in a model: its steps or overlay may change its folder's other files */
    TRAIT_TOP = 8,        /* with the first: it is the folder of that model or pipeline itself */
    TRAIT_BITS = 4,
};

struct catalog_item {
    ztfs_entry entry;
    struct catalog_item *owner; /* the model that it is one of the further files of, or NULL */
    struct table_link by_name;
    const char *wanted;     /* its name in the view, unless another has a better right */
    bool tied;              /* another wants that name with as good a right */
    bool has_further_files; /* in a model */
    bool is_link, is_mount; /* in a folder */
    bool needed;            /* it is left out, but an export would not be whole without it */
};

/* One folder that is being read. Set the first three fields. A failed allocation is remembered. */
struct scan {
    const ztfs_model *settings; /* whose options and cache the models get */
    ztfs_view view;
    bool has_model; /* the folder's model is open already */

    unsigned traits;
    struct arena *arena; /* holds the items and all text */
    struct catalog_item **items;
    size_t count, capacity;
    struct table names;
    ztfs_store *store;
    const char *folder; /* in that */
    const char *within; /* which of a cache's own folders is listed: empty, or as in "org/" */
    bool unwatched;     /* the times of `folder` do not tell when it changes */
    bool failed;
};

/* ---- catalog.c ----------------------------------------------------------------------------- */

/* The entry's model, after the steps and before the view. */
int open_tensors(ztfs_model **out, const ztfs_model *settings, ztfs_view view,
                 const ztfs_entry *entry, ztfs_error *error);

/* ---- gather.c ------------------------------------------------------------------------------ */

/* Reads a folder. Whether or not that fails, end with scan_free(). */
int scan_read(struct scan *scan, const ztfs_entry *folder, ztfs_error *error);
void scan_free(struct scan *scan);

#define AUTO_SCAN __attribute__((cleanup(scan_free)))

/* Empty text without memory. */
const char *scan_text(struct scan *scan, const char *format, ...) ZTFS_PRINTF(2, 3);

struct catalog_item *scan_find(const struct scan *scan, const char *name);

/* A name that is taken gets a tilde. The entry's text must last as long as the scan. */
void scan_add(struct scan *scan, ztfs_entry entry);

/* Takes an item out of the listing, and frees its name. NULL does nothing. */
void scan_withdraw(struct scan *scan, struct catalog_item *item);

/*
 * Adds the file or folder at `path` if `shown`, a path from the top of the cache, lies in the
 * folder that is listed. If it lies deeper, this adds the folder that leads to it.
 */
void scan_offer(struct scan *scan, const char *shown, ztfs_entry_kind kind, const char *path);

static inline void leave_out(struct catalog_item *item, const char *reason)
{
    item->entry.kind = ZTFS_ENTRY_LEFT_OUT;
    item->entry.detail = reason;
}

/* ---- stores.c ------------------------------------------------------------------------------ */

/* The Hugging Face cache keeps ORG/NAME in a folder called models--ORG--NAME. */
#define REPOSITORY_PREFIX "models--"
bool is_repository(const struct scan *scan, const char *name);
void offer_repository(struct scan *scan, const char *name);

/* Offers the models of an ollama store. False if the folder is none. */
bool offer_ollama(struct scan *scan);

/* ---- components.c -------------------------------------------------------------------------- */

/* Gives each subfolder its traits. */
int find_components(struct scan *scan, ztfs_error *error);

/* The entry for the top of a tree with no main model. With `all`, no weights are left out. */
ztfs_entry top_of_tree(ztfs_store *store, const char *folder, ztfs_view view, bool all);

static inline bool is_in_component(unsigned traits)
{
    return traits >> TRAIT_BITS > 0;
}

/* ---- naming.c ------------------------------------------------------------------------------ */

/* Why a loader's other choices are left out. Its address tells it from other reasons. */
extern const char other_weights[];

/* In any letter case. The globs end with NULL. */
bool name_matches(const char *name, const char *const *patterns);

/* Finds the models among the files, gives each its further files, and names it for the view. */
void find_models(struct scan *scan);

static inline bool is_model(const struct catalog_item *item)
{
    return item && item->entry.name && item->entry.kind == ZTFS_ENTRY_MODEL && !item->owner;
}

/* Whether the model may be other than its files on the disk. */
bool may_differ(const struct scan *scan, const struct catalog_item *model);

/* ---- walk.c -------------------------------------------------------------------------------- */

enum { WALK_ON, WALK_PAST, WALK_STOP }; /* the second does not enter a folder */

/* `path` leads from the top of the tree to the item. Returns one of those, or -1. */
typedef int item_visitor(void *context, const struct scan *scan, const struct catalog_item *item,
                         const char *path, ztfs_error *error);

/* Visits the nearest folders first, and in each its models. `first` has its first fields set. */
int walk_tree(struct scan first, const ztfs_entry *top, item_visitor *visit, void *context,
              ztfs_error *error);

/* ---- passed.c ------------------------------------------------------------------------------ */

/* The bytes of a file that is no model. Only the first few hundred of a tree are kept open. */
ztfs_storage *passed_file(ztfs_model *tree, const char *path, ztfs_error *error);

/* The path of the file that the storage is all of, or NULL. */
const char *passed_file_path(const ztfs_storage *content);

/* Why an export of the folder `root`, whose path is real, must not hold this file; or NULL. */
const char *why_private(ztfs_store *store, const char *root, const char *path);

/* ---- pickles.c ----------------------------------------------------------------------------- */

/* Fails with EPERM, and the cause alone, if a view that is free of pickles must not hold it. */
int check_no_pickle(const ztfs_entry *entry, ztfs_error *error);

/*
 * Applies imports_check() to the model and, if it was opened by its folder, to the other pickles in
 * that. `calls` gathers their imports.
 */
int check_pickles(ztfs_model *calls, const ztfs_model *model, ztfs_error *error);

/* ---- assemble.c ---------------------------------------------------------------------------- */

/*
 * The view of a model, with the rest of its tree if it has one. `tensors` may have a folder and no
 * source, and the view is then of the models in that. NULL after filling the error.
 */
ztfs_model *assemble_view(ztfs_model *tensors, const struct view_request *request,
                          ztfs_error *error);
