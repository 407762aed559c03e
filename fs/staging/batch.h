/*
 * One generation in the making: the files that it rests on, and what it does to the model.
 * Its owner holds the commit lock throughout. Unless one says otherwise, these take `lock` itself.
 */
#pragma once

#include "content.h"

/* Something that must last until the generation is written. */
struct possession {
    struct possession *next;
    ztfs_model *model;
    uint8_t bytes[];
};

struct batch {
    struct staging *staging;
    const ztfs_model *model; /* the generation before */
    bool is_held;            /* the removal of .hold commits it */
    struct item *members;    /* pinned and frozen, linked by `next_member` */

    ztfs_writer *writer;   /* NULL while it changes nothing */
    void *added, *dropped; /* names, for tsearch() */
    struct possession *possessions;
    size_t open_imports;
};

/* Makes a finished file, or a directory, a member. Needs `lock`. */
void batch_join(struct batch *batch, struct item *item);

/* What is staged under a name. */
struct staged {
    enum file_state state; /* FILE_COMMITTED where nothing is pending */
    struct item *member;   /* a finished file or a directory, now a member; otherwise NULL */
};

static inline bool staged_is_directory(struct staged staged)
{
    return staged.member && S_ISDIR(staged.member->mode);
}

struct staged batch_find(struct batch *batch, const struct item *parent, const char *name);

/* Says that the generation holds all that the member had to give. */
void batch_consume(struct batch *batch, struct item *member);

/* Says, for the status, what the member waits for. */
void batch_postpone(struct batch *batch, struct item *member, const char *reason);

/* The bytes of a member that is a sidecar. */
int batch_text(ztfs_bytes *out, struct batch *batch, struct item *member, ztfs_error *error);

/* Keeps `model`, which may be NULL, and makes room for `size` bytes. Closes it on failure. */
struct possession *batch_keep(struct batch *batch, ztfs_model *model, size_t size);

/* These plan the changes. A name that the batch adds is not dropped, and cannot be added twice. */
int batch_add(struct batch *batch, const ztfs_object *description, const ztfs_input *inputs,
              const ztfs_encoding *encoding, ztfs_error *error);
int batch_drop(struct batch *batch, const char *name, ztfs_error *error);
int batch_merge_attributes(struct batch *batch, ztfs_bytes map, ztfs_error *error);

/* Counts a tensor as added that the model already holds just so. */
int batch_affirm(struct batch *batch, const char *name, ztfs_error *error);

/* Drops the tensor that the member was renamed from, if this mount made it and it is unchanged. */
int batch_drop_origin(struct batch *batch, const struct item *member, ztfs_error *error);

/* Makes the changes durable. Afterwards `writer` is NULL if there were none. */
int batch_write(struct batch *batch, ztfs_error *error);

/* Frees the plan. The members remain. */
void batch_free_plan(struct batch *batch);
