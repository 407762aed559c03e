#include "batch.h"

#include <search.h>

/* Far above the attributes of any model, vocabularies included, and still fit to hold in memory. */
#define MAX_SIDECAR_MIB 64

/* ---- Members ------------------------------------------------------------------------------- */

void batch_join(struct batch *batch, struct item *item)
{
    if (item->frozen)
        return; /* nothing but a batch freezes a finished file or a directory */
    item->frozen = true;
    item->pins++;
    item->next_member = batch->members;
    batch->members = item;
}

struct staged batch_find(struct batch *batch, const struct item *parent, const char *name)
{
    struct staged found = {FILE_COMMITTED, NULL};
    lock(batch->staging);
    struct item *item = item_child(&batch->staging->items, parent, name);
    if (item)
        found.state = item->state;
    if (item && (item->state == FILE_FINISHED || S_ISDIR(item->mode))) {
        batch_join(batch, item);
        found.member = item;
    }
    unlock(batch->staging);
    return found;
}

void batch_consume(struct batch *batch, struct item *member)
{
    lock(batch->staging);
    member->consumed = true;
    unlock(batch->staging);
}

void batch_postpone(struct batch *batch, struct item *member, const char *reason)
{
    lock(batch->staging);
    item_set_reason(member, reason);
    unlock(batch->staging);
}

static int read_text(struct batch *batch, struct item *member, ztfs_error *error)
{
    if (member->size > (uint64_t)MAX_SIDECAR_MIB << 20)
        return fail(error, EINVAL, "a sidecar may have %d MiB at most", MAX_SIDECAR_MIB);
    AUTO_FREE uint8_t *text = malloc(member->size + 1);
    if (!text)
        return fail_memory(error);
    int fd;
    if (spool_open(batch->staging->spool, member->file, &fd, error) != 0)
        return -1;
    ssize_t size = read_at(fd, text, member->size, 0);
    if (size < 0)
        error_from_errno(error, "cannot read it");
    close(fd);
    if (size < 0)
        return -1;
    lock(batch->staging);
    member->text = (ztfs_buffer){text, (size_t)size};
    unlock(batch->staging);
    text = NULL;
    return 0;
}

int batch_text(ztfs_bytes *out, struct batch *batch, struct item *member, ztfs_error *error)
{
    if (!member->text.data && read_text(batch, member, error) != 0)
        return -1;
    *out = (ztfs_bytes){member->text.data, member->text.size};
    return 0;
}

struct possession *batch_keep(struct batch *batch, ztfs_model *model, size_t size)
{
    struct possession *possession = malloc(sizeof *possession + size);
    if (!possession) {
        ztfs_close(model);
        return NULL;
    }
    possession->next = batch->possessions;
    possession->model = model;
    batch->possessions = possession;
    return possession;
}

/* ---- Sets of names ------------------------------------------------------------------------- */

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool set_has(void *const *set, const char *name)
{
    return tfind(name, set, compare_names) != NULL;
}

static int set_add(void **set, const char *name, ztfs_error *error)
{
    if (set_has(set, name))
        return 0;
    char *copy = strdup(name);
    if (copy && tsearch(copy, set, compare_names))
        return 0;
    free(copy);
    return fail_memory(error);
}

/* ---- Changes ------------------------------------------------------------------------------- */

static int start_writer(struct batch *batch, ztfs_error *error)
{
    if (batch->writer)
        return 0;
    if (staging_open_target(batch->staging, error) != 0)
        return -1;
    return ztfs_writer_append(&batch->writer, batch->staging->target, error);
}

int batch_affirm(struct batch *batch, const char *name, ztfs_error *error)
{
    if (set_has(&batch->added, name))
        return fail(error, EINVAL, "another staged file gives the tensor '%s' too", name);
    return set_add(&batch->added, name, error);
}

int batch_add(struct batch *batch, const ztfs_object *description, const ztfs_input *inputs,
              const ztfs_encoding *encoding, ztfs_error *error)
{
    const char *name = description->name;
    if (batch_affirm(batch, name, error) != 0 || start_writer(batch, error) != 0)
        return -1;
    if (!ztfs_find(batch->model, name) && set_add(&batch->staging->created, name, error) != 0)
        return -1;
    return ztfs_writer_add(batch->writer, description, inputs, encoding, error);
}

int batch_drop(struct batch *batch, const char *name, ztfs_error *error)
{
    return set_add(&batch->dropped, name, error);
}

int batch_drop_origin(struct batch *batch, const struct item *member, ztfs_error *error)
{
    const ztfs_object *origin = member->origin.object;
    if (!origin || object_is_file(origin) != S_ISREG(member->mode) ||
        !set_has(&batch->staging->created, origin->name))
        return 0;
    const ztfs_object *present = ztfs_find(batch->model, origin->name);
    return present && ztfs_object_unchanged(origin, present)
               ? batch_drop(batch, origin->name, error)
               : 0;
}

int batch_merge_attributes(struct batch *batch, ztfs_bytes map, ztfs_error *error)
{
    if (start_writer(batch, error) != 0)
        return -1;
    return ztfs_writer_merge_attributes(batch->writer, map, error);
}

struct dropping {
    struct batch *batch;
    ztfs_error *error;
    int result;
};

static void drop_one(const void *key, VISIT visit, void *context)
{
    struct dropping *dropping = context;
    struct batch *batch = dropping->batch;
    const char *name = *(const char *const *)key;
    if ((visit != postorder && visit != leaf) || dropping->result != 0 ||
        set_has(&batch->added, name))
        return;
    dropping->result = start_writer(batch, dropping->error);
    /* ENOENT is for a tensor of the source, which an overlay has no way to hide. */
    if (dropping->result == 0 && ztfs_writer_remove(batch->writer, name, dropping->error) != 0 &&
        dropping->error->code != ENOENT)
        dropping->result = -1;
}

int batch_write(struct batch *batch, ztfs_error *error)
{
    struct dropping dropping = {batch, error, 0};
    twalk_r(batch->dropped, drop_one, &dropping);
    if (dropping.result != 0)
        return -1;
    return batch->writer ? ztfs_writer_commit(batch->writer, NULL, error) : 0;
}

void batch_free_plan(struct batch *batch)
{
    if (batch->writer)
        ztfs_writer_free(batch->writer);
    tdestroy(batch->added, free);
    tdestroy(batch->dropped, free);
    for (struct possession *possession = batch->possessions, *next; possession; possession = next) {
        next = possession->next;
        ztfs_close(possession->model);
        free(possession);
    }
}
