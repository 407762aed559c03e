/*
 * One generation in the making: the files that it rests on, and what it does to the model.
 * Its owner holds the commit lock throughout. Unless one says otherwise, these take `lock` itself.
 */
#pragma once

#include "content.h"

struct batch {
    struct staging *staging;
    const ztfs_model *model; /* the generation before */
    bool is_held;            /* the removal of .hold commits it */
    struct item *members;    /* pinned and frozen, linked by `next_member` */

    ztfs_writer *writer; /* NULL while it changes nothing */
    bool has_written;
    struct arena *arena; /* what must last until the generation is written */
    struct table added;  /* names */
    struct name *own;    /* those that this mount creates, or has created */
    struct name *dropped;
    struct import *imports;
    size_t open_imports;
};

/* What an import's bytes are read from: its model file, or a scratch file in the spool. */
struct import {
    struct import *next;
    ztfs_model *model; /* or NULL */
    uint64_t file;     /* or 0 */
    file_name name;    /* of that file */
};

/* Makes a finished file, or a directory, a member. Needs `lock`. */
void batch_join(struct batch *batch, struct item *item);

/* What is staged under a name. */
struct staged {
    enum state state;    /* STATE_CLOSED if finished, and STATE_IMPLIED where nothing is pending */
    struct item *member; /* a finished file or a directory, now a member; otherwise NULL */
};

static inline bool staged_is_directory(struct staged staged)
{
    return staged.member && S_ISDIR(staged.member->mode);
}

struct staged batch_find(struct batch *batch, const struct item *parent, const char *name);

/*
 * Says that the generation holds all that the member had to give. The tensor that it was renamed
 * from is dropped, if this mount made that and it is unchanged.
 */
int batch_consume(struct batch *batch, struct item *member, enum event outcome, ztfs_error *error);

/* What a name held until a rename dropped it. */
struct former {
    ztfs_sidecar *description; /* or NULL */
    bool was_backed_up;        /* the new name starts with the old, as w~ and w.bak do */
};

struct former batch_former(const struct batch *batch, const char *name);

/* The bytes of a member that is a sidecar. */
int batch_text(ztfs_bytes *out, struct batch *batch, struct item *member, ztfs_error *error);

/* These plan the changes. A name that the batch adds is not dropped, and cannot be added twice. */
int batch_add(struct batch *batch, const ztfs_object *description, const ztfs_input *inputs,
              const ztfs_encoding *encoding, ztfs_error *error);
int batch_put_file(struct batch *batch, const char *path, const ztfs_input *input, uint64_t size,
                   ztfs_error *error);
int batch_drop(struct batch *batch, const char *name, ztfs_error *error);
int batch_merge_attributes(struct batch *batch, ztfs_bytes map, ztfs_error *error);

/* Counts a tensor as added that the model already holds just so. */
int batch_affirm(struct batch *batch, const char *name, ztfs_error *error);

/* Makes the changes durable. Sets `has_written` unless there were none. */
int batch_write(struct batch *batch, ztfs_error *error);

/* Warns of what the generation that is now shown has done beside the plan. */
void batch_warn(struct batch *batch);

/* Frees the plan. The members remain. */
void batch_free_plan(struct batch *batch);

/* Frees what the batches of a mount have remembered. */
void batch_forget_names(struct staging *staging);

/*
 * plan.c: adds what the member `file` stands for, with the files that belong to it, or notes what
 * it waits for. Fails with EINVAL, naming the path, if it cannot be committed as it is.
 */
int plan_file(struct batch *batch, struct item *file, ztfs_error *error);

/* What a part of the plan may return beside 0 and -1. The error then says what is waited for. */
enum { WAITING = 1 };

/* import.c: the same for a file that nothing describes, which has no outcome if it is no model. */
int plan_import(struct batch *batch, struct item *file, const char *name, ztfs_error *error);
