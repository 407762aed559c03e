/*
 * What the filesystem and the command need of the library besides ztfs.h, whose conventions hold
 * here too. It is not installed and none of it is exported, so it may change at any time.
 */
#pragma once

#include "options.h"

/* Puts a context, such as a file's name, and ": " before the message. */
void ztfs_error_prefix(ztfs_error *error, const char *format, ...) ZTFS_PRINTF(2, 3);

/* ---- Opening --------------------------------------------------------------------------------- */

/* As ztfs_open() and ztfs_open_fd(), with options that are parsed already. */
int ztfs_open_with(ztfs_model **out, const char *path, const struct open_options *options,
                   ztfs_error *error);
int ztfs_open_fd_with(ztfs_model **out, int fd, const char *name,
                      const struct open_options *options, ztfs_error *error);

/*
 * Makes a model of one of `model`'s objects or, if that is NULL, of its attributes. It outlives
 * `model`, and where the object lies in a .zt it keeps nothing else of it in memory. Only read it.
 */
int ztfs_excerpt(ztfs_model **out, const ztfs_model *model, const ztfs_object *object,
                 ztfs_error *error);

/* Runs the confined HDF5 lister on `source`, lets it write to the file `listing`, and waits. */
int ztfs_run_lister(int source, int listing, ztfs_error *error);

/*
 * Gives the new file `to` the group and ACL of `from`, or if it cannot, a mode that is safe without
 * them. If it `replaces` that file it gets the owner and mode too; otherwise the read permissions.
 */
int ztfs_copy_access(int to, int from, bool replaces, ztfs_error *error);

/* The format that a file of this name and content claims to be, or NULL unless both agree. */
const char *ztfs_recognize(int fd, const char *name);

typedef struct ztfs_cache_stats {
    uint64_t capacity, used, hits, misses;
} ztfs_cache_stats;

ztfs_cache_stats ztfs_model_cache_stats(const ztfs_model *model);

/* ---- Stores ---------------------------------------------------------------------------------- */

/*
 * Starts the fetcher for a URL and pins its version, as ztfs_open() does by itself. The name has no
 * user and no query, and differs from those of `options->stores`. Among those, the store serves
 * also after fork(), if the descriptor stays open and only one of the processes goes on to use it.
 */
int ztfs_store_open(ztfs_store **out, const char *url, const ztfs_remote_options *options,
                    ztfs_error *error);
const char *ztfs_store_name(const ztfs_store *store);
int ztfs_store_descriptor(const ztfs_store *store);
void ztfs_store_close(ztfs_store *store);

typedef struct ztfs_remote_stats {
    uint64_t bytes_fetched, requests, retries;
    uint64_t cache_used, cache_capacity;
    uint64_t pid; /* of the first fetcher */
    uint64_t reserved[4];
} ztfs_remote_stats;

/* Adds the store's figures to `sum`, which starts from zero. */
void ztfs_store_add_statistics(ztfs_remote_stats *sum, const ztfs_store *store);

/* ---- Folders of many models ---------------------------------------------------------------- */

/* Whether ztfs_open() refuses the folder only for holding several models, or for their depth. */
bool ztfs_holds_many(ztfs_store *store, const char *folder);

/* Shows folders with one set of options and one cache. Any number of threads may use it at once. */
typedef struct ztfs_catalog ztfs_catalog;

int ztfs_catalog_new(ztfs_catalog **out, const struct open_options *options, ztfs_error *error);
void ztfs_catalog_free(ztfs_catalog *catalog);
ztfs_cache_stats ztfs_catalog_cache_stats(const ztfs_catalog *catalog);

typedef enum ztfs_entry_kind {
    ZTFS_ENTRY_FOLDER,
    ZTFS_ENTRY_FILE,      /* no model: it passes through */
    ZTFS_ENTRY_MODEL,     /* a directory of the model's objects */
    ZTFS_ENTRY_VIEW_FILE, /* one file of a model's view */
    ZTFS_ENTRY_LEFT_OUT,  /* `detail` says why */
} ztfs_entry_kind;

/* A copy serves as well as the original. */
typedef struct ztfs_entry {
    const char *name;
    ztfs_entry_kind kind;
    unsigned traits;    /* its bits are private */
    const char *path;   /* the folder, the file or the model's entry */
    const char *detail; /* which part of that it shows, or NULL */
    ztfs_store *store;  /* where `path` lies */
} ztfs_entry;

/* Later versions may add fields at the end. */
typedef struct ztfs_listing {
    const ztfs_entry *entries; /* in bytewise order of name */
    size_t count;
    const char *folder; /* whose times change when an entry comes or goes; NULL if none does */
} ztfs_listing;

/*
 * Completes the entry of the top folder, of which `path` and `store` are set. With `all`, a
 * pipeline keeps the weights that its loader does not need. Fails if a step finds its match in no
 * model.
 */
int ztfs_catalog_top(ztfs_entry *top, const ztfs_catalog *catalog, bool all, ztfs_error *error);

/* Lists a folder as the options' view shows it. It parses only models whose files may differ. */
int ztfs_catalog_list(ztfs_listing **out, const ztfs_catalog *catalog, const ztfs_entry *folder,
                      ztfs_error *error);
const ztfs_entry *ztfs_listing_find(const ztfs_listing *listing, const char *name);
void ztfs_listing_free(ztfs_listing *listing);

/* Opens a file or a model, to be read. Entries with the same path and traits share one model. */
int ztfs_catalog_open(ztfs_model **out, const ztfs_catalog *catalog, const ztfs_entry *entry,
                      ztfs_error *error);

/* The object of that model which is the content of a file. NULL if the view has lost the file. */
const ztfs_object *ztfs_entry_content(const ztfs_entry *entry, const ztfs_model *model);

/* What fstat() said of one of `ztfs_info.files` when the model opened it. */
struct stat;
void ztfs_file_status(struct stat *out, const ztfs_model *model, size_t index);

/* From now on, no wait for the store's server lasts more than two seconds. */
void ztfs_store_hurry(ztfs_store *store);

/* As stat(). The time of a remote file is that of the store's opening. */
int ztfs_stat(ztfs_store *store, const char *path, struct stat *status);

/* For a new key: an attribute or a key of config.json that it nearly is, from malloc; or NULL. */
char *ztfs_similar_key(ztfs_model *model, const char *key);

/* ---- Exporting ------------------------------------------------------------------------------- */

/* As ztfs_export_plan(), for anything that a mount shows: also a folder with no main model. */
int ztfs_export_plan_source(ztfs_export **out, const char *source, const struct fs_options *given,
                            const char *path, const ztfs_export_options *options,
                            ztfs_error *error);

/* ---- Serving --------------------------------------------------------------------------------- */

/* Fails if the part is known to be damaged or its source has changed. Reads none of it. */
int ztfs_health(const ztfs_part *part, ztfs_error *error);

/* What ZTFS_COPIED has done in this process. */
typedef struct ztfs_drop_stats {
    uint64_t bytes;
    uint64_t hidden_files; /* those left alone, since the kernel does not tell what is cached */
} ztfs_drop_stats;

ztfs_drop_stats ztfs_dropped(void);

/* A file of the source that is the same as a part. */
typedef struct ztfs_original {
    const char *path;
    int fd; /* the model's own, or -1 for a remote file that is not all cached */
} ztfs_original;

bool ztfs_find_original(ztfs_original *out, const ztfs_part *part);

/* Whether two generations hold one object unchanged: the same description and stored bytes. */
bool ztfs_object_unchanged(const ztfs_object *before, const ztfs_object *after);

/* ---- Checking one .zt file ------------------------------------------------------------------- */

/* Checks one .zt file's own structure, and opens no shard. */
int ztfs_verify_manifest(const char *path, const ztfs_remote_options *remote, ztfs_error *error);

/* Checks that a .zt file is in canonical form. */
int ztfs_verify_canonical(const char *path, const ztfs_remote_options *remote,
                          const ztfs_progress *progress, ztfs_error *error);

/* ---- Staging --------------------------------------------------------------------------------- */

#define ZTFS_SIZE_UNSTATED UINT64_MAX

/* A sidecar as a user wrote it. Later versions may add fields at the end. */
typedef struct ztfs_sidecar {
    /* The name is NULL if unstated; nbytes is ZTFS_SIZE_UNSTATED if it also cannot be derived. */
    ztfs_object object;
    ztfs_encoding encoding;
    bool has_parts, states_encoding, states_digest, retype;
} ztfs_sidecar;

/* Parses CBOR or JSON. Release the result with ztfs_sidecar_free(). */
int ztfs_sidecar_parse(ztfs_sidecar **out, ztfs_bytes text, ztfs_error *error);
void ztfs_sidecar_free(ztfs_sidecar *sidecar);

/*
 * Verifies the part, and puts its first `length` bytes into an empty file, which is open for
 * reading and writing and is called `name` in errors. They share the source's blocks where they
 * can.
 */
int ztfs_save_part(const ztfs_part *part, uint64_t length, int fd, const char *name,
                   ztfs_error *error);

/* Whether a staged file of this name means one of the model's other files, and not a tensor. */
int ztfs_names_file(bool *out, const ztfs_model *model, const char *path, ztfs_error *error);

/* Such a file as a commit has stored it, or NULL. */
const ztfs_part *ztfs_committed_file(const ztfs_model *model, const char *path);

/* Has the commit leave out a planned object if the model has it already, byte for byte. */
void ztfs_writer_only_if_changed(ztfs_writer *writer, const char *name);

/* Hands the target its newest generation, which its next commit would otherwise have to open. */
void ztfs_target_follow(ztfs_target *target, ztfs_model *model);

/* As ztfs_undo(), but the newest generation leaves the history, and nothing can bring it back. */
int ztfs_retract(ztfs_target *target, ztfs_error *error);
