/* The .zt that commits go to, held under its lock, and the steps that add a generation to it. */
#pragma once

#include "draft.h"
#include "formats/zt/history.h"
#include "model/model.h"
#include "sink.h"
#include "steps/identity.h"

#include <time.h>

struct ztfs_target {
    char *path;
    struct destination place;
    int fd;             /* locked; -1 for an overlay that does not exist yet */
    struct stat status; /* as of the latest target_check() */
    bool poisoned;      /* a sync has failed */

    ztfs_model *model; /* the tensors; see target_model() */
    bool model_is_behind;

    /* The newest generation. */
    uint8_t footer[ZT_FOOTER_SIZE];
    struct buffer manifest;
    ztfs_bytes *names; /* its objects' keys in their order; made when first needed */
    size_t name_count;

    /* What target_tidy() last did, as ztfs_target_compacted() tells it. */
    int compacted;
    ztfs_error compaction_error;
    uint64_t retry_size; /* after a failure */
    uint64_t
        live_room; /* the newest generation's blobs take no less, so most commits need not count */

    /* For an overlay. */
    struct identity identity;
    int source_fd; /* of the least public file of the source, whose permissions it takes */
};

static inline bool target_is_overlay(const ztfs_target *target)
{
    return target->identity.record.size > 0;
}

/* The tensors of the newest generation, until the next commit. NULL after filling the error. */
ztfs_model *target_model(ztfs_target *target, ztfs_error *error);

static inline ztfs_bytes target_manifest(const ztfs_target *target)
{
    return buffer_bytes(&target->manifest);
}

static inline bool target_is_file(const ztfs_target *target, const struct file *file)
{
    return target->fd >= 0 && same_inode(&target->status, &file->status);
}

int target_has(bool *out, ztfs_target *target, const char *name, ztfs_error *error);

/* Before each commit: ESTALE unless the path names the file as we left it, EIO if poisoned. */
int target_check(ztfs_target *target, ztfs_error *error);

/* The part of that which asks whether each of the source's files is still what the model saw. */
int target_check_source(const ztfs_target *target, ztfs_error *error);

/* target_check(), and gives an overlay that has other hard links a file of its own. */
int target_unshare(ztfs_target *target, ztfs_error *error);

/* After a commit: compacts the file if most of it is dead. A failure costs only space. */
void target_tidy(ztfs_target *target, uint64_t dropped_room);

/* Makes a manifest that is stored at `offset` the newest, and empties its buffer. */
void target_take_manifest(ztfs_target *target, struct buffer *manifest, uint64_t offset);

/* The record of a generation that is made now, with its manifest at that offset. */
static inline struct zt_record record_at(uint64_t offset)
{
    return (struct zt_record){.offset = offset, .time = (uint64_t)time(NULL)};
}

/* Encodes the writer's plan over the newest manifest of its target. */
int target_encode(struct buffer *out, ztfs_writer *writer, const struct zt_record *record,
                  ztfs_error *error);

/* ztfs_copy_access(), or what stands in for it. */
int target_copy_access(const ztfs_target *target, int to, int from, bool replaces,
                       ztfs_error *error);

/* Starts an overlay as a draft with one empty generation, which gives undo somewhere to go. */
int target_draft(ztfs_target *target, struct draft *draft, ztfs_error *error);

/* Publishes that draft if its first commit has `succeeded`. Otherwise forgets it, and fails. */
int target_settle_draft(ztfs_target *target, struct draft *draft, bool succeeded,
                        ztfs_error *error);

/* A generation whose size is known, though its content may not be yet. */
struct generation {
    uint64_t manifest_offset;
    struct buffer manifest; /* the target takes it over on success */

    /* Optional: writes the blobs, and may rewrite the manifest at the same length. */
    int (*fill)(struct generation *generation, struct sink *sink, ztfs_error *error);
    void *context;
};

/* The offset of a new generation's first blob, or else of its manifest. */
static inline uint64_t target_next_offset(const ztfs_target *target)
{
    return align_up(target->status.st_size, ZT_ALIGNMENT);
}

/* Adds the generation to a checked target, so that the file is valid at every instant. */
int target_extend(ztfs_target *target, struct generation *generation, ztfs_error *error);
