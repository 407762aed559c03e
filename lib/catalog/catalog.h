/*
 * A folder of many models, shown one folder at a time. Listing gathers what is there (gather.c,
 * stores.c) and then says which files are models and what a view calls them (naming.c). A model is
 * parsed when it is asked for (catalog.c), or to learn whether a file beside it still holds.
 */
#pragma once

#include "io/names.h"
#include "model/model.h"
#include "source/source.h"
#include "table.h"

/* A model with no objects, which keeps the options and the cache for all. */
struct ztfs_catalog {
    ztfs_model empty;
};

/* The bits of `ztfs_entry.traits`, above which is the number of files that the model shows. */
enum { TRAIT_OWNS_CONFIG = 1, TRAIT_HAS_OVERLAY = 2, TRAIT_BITS = 2 };

struct item {
    ztfs_entry entry;
    struct item *owner; /* the model that it is one of the further files of, or NULL */
    struct table_link by_name;
    const char *wanted; /* its name in the view, unless another has a better right */
    bool tied;          /* another wants that name with as good a right */
};

/* A listing that is being made. Start from zero. A failed allocation is remembered. */
struct draft {
    struct arena *arena; /* holds the items and all text */
    struct item **items;
    size_t count, capacity;
    struct table names;
    ztfs_store *store;
    const char *folder; /* in that */
    const char *within; /* which of a store's own folders is listed: empty, or as in "org/" */
    bool unwatched;     /* the times of `folder` do not tell when it changes */
    bool failed;
};

/* ---- catalog.c ----------------------------------------------------------------------------- */

/* The model at `path`, after the steps and before the view. */
int open_tensors(ztfs_model **out, const ztfs_catalog *catalog, const ztfs_entry *entry,
                 ztfs_error *error);

/* ---- gather.c ------------------------------------------------------------------------------ */

/* Empty text without memory. */
const char *draft_text(struct draft *draft, const char *format, ...) ZTFS_PRINTF(2, 3);

struct item *draft_find(const struct draft *draft, const char *name);

/*
 * Adds the file or folder at `path` if `shown`, a path from the top of the store, lies in the
 * folder that is listed. If it lies deeper, this adds the folder that leads to it.
 */
void draft_offer(struct draft *draft, const char *shown, ztfs_entry_kind kind, const char *path);

/* Fills the draft with folders, files and what must be left out. */
int draft_gather(struct draft *draft, ztfs_error *error);

/* ---- stores.c ------------------------------------------------------------------------------ */

/* The Hugging Face cache keeps ORG/NAME in a folder called models--ORG--NAME. */
#define REPOSITORY_PREFIX "models--"
bool is_repository(const struct draft *draft, const char *name);
void offer_repository(struct draft *draft, const char *name);

/* Offers the models of an ollama store. False if the folder is none. */
bool offer_ollama(struct draft *draft);

/* ---- naming.c ------------------------------------------------------------------------------ */

/* Finds the models among the files, and names them for the view. A hidden item loses its name. */
void draft_name_models(struct draft *draft, const ztfs_catalog *catalog);

/* Whether the model may be other than its files on the disk. */
bool may_differ(const ztfs_entry *model, const struct open_options *options);
