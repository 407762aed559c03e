/*
 * A model, as the rest of the library sees it; builder.h makes one.
 *
 * Each layer above the parsed model (the overlay, each step, the view) derives a new one that keeps
 * its parent alive and shares its objects.
 */
#pragma once

#include "buffer.h"
#include "storage/pool.h"
#include "table.h"

#include <stdatomic.h>

/* A file that the model reads, and what is known of it as a whole. */
struct source_file {
    struct file *file;
    ztfs_storage *whole; /* with the digest that a .zt shard table gives, or NULL */
};

struct ztfs_model {
    struct pool pool; /* first; see pool_of() */
    ztfs_info info;   /* its counts are always current; objects are sorted by model_finish() */
    struct open_options options;
    ztfs_model *parent;              /* what a derived model was made from */
    ztfs_model *overlay;             /* in the model that lays it over its parent */
    const ztfs_model *stored;        /* the parsed model, for a view that keeps its files' layout */
    const struct planned_step *step; /* the one that made it, or NULL */

    ztfs_store *store;       /* where its source lies, retained; NULL for the local disk */
    const char *folder;      /* the model's folder, if the user named that and not a file in it */
    bool lone;               /* from ztfs_open_fd(): there are no siblings */
    bool appendable;         /* commits may be appended to its entry */
    bool skips_only_tensors; /* so what it skips is unchecked, and no mere clutter */
    bool indexed;            /* its entry is a shard index */
    bool lone_shard;         /* its entry is one shard, without the others */
    bool only_imports;       /* it is parsed to learn what it calls, and need hold no tensor */
    bool is_view;            /* it lies above the tensors, which ztfs_tensors() finds */

    /* For a model that is opened with the others of its tree; see step_miss(). */
    bool in_tree;
    const char *component; /* its folder in a pipeline or a main model, as in "unet"; or NULL */
    const struct miss *misses;

    const struct side_file *side_files; /* see side_files.h */
    const ztfs_error *config_fault;     /* see config_defer() */

    /* A delta says all of its result, and may know the files that the tensors were saved in. */
    bool is_whole;
    const struct side_file *weight_files;

    /*
     * Asks a parser for exactly the tensors and files that release 0.1.0 gave, which version 1 of
     * an overlay's identity hashes. Skipped entries, notes and attributes do not matter then.
     */
    bool as_first_release;
    _Atomic uint64_t confirmed_identity; /* hashed, so that a reopen need not sample again */
    _Atomic(struct packings *) packings; /* see model_packings(); NULL until asked for */
    _Atomic(ztfs_model *) calls;         /* holds the names that ztfs_verify() lends */

    /* Those opened by this model itself; in a parsed model, the entry comes first. */
    struct source_file *files;
    size_t file_count;

    struct builder *builder; /* NULL once the model is finished */

    /* The rest is private to the core of the library. */
    atomic_uint owners;
    ztfs_model *inputs, *next_input; /* see model_add_input() */
    struct table states;             /* see model_state() */
    uint8_t *attribute_map;
};

/* What a parser has kept with model_keep_state(), or NULL. */
void *model_state(const ztfs_model *model, const void *kind);

/* The parsed model at the bottom of the layers. */
ztfs_model *model_base(const ztfs_model *model);

/* The part of ztfs_verify() that reads tensors and files. Adds to the report's counts. */
int model_verify(ztfs_verify_report *report, const ztfs_model *model, bool deep,
                 const ztfs_progress *progress, ztfs_error *error);

/* ---- Asking about an object ---------------------------------------------------------------- */

bool is_dense(const ztfs_object *object);
bool holds_blocks(const ztfs_object *object);
uint64_t elements_of(const ztfs_object *object);
ztfs_bytes shape_bytes(const ztfs_object *object); /* to compare or hash */

/* A dense part's logical type, or else its dtype. */
const char *element_type(const ztfs_part *part);
