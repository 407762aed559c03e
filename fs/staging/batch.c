#include "batch.h"

#include "../tree/tree.h"
#include "arena.h"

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
    struct staged found = {0};
    lock(batch->staging);
    struct item *item = item_child(&batch->staging->items, parent, name);
    if (item && item_is_pending(item))
        found.state = item_is_finished(item) ? STATE_CLOSED : item->state;
    if (item && (item_is_finished(item) || S_ISDIR(item->mode))) {
        batch_join(batch, item);
        found.member = item;
    }
    unlock(batch->staging);
    return found;
}

int batch_text(ztfs_bytes *out, struct batch *batch, struct item *member, ztfs_error *error)
{
    if (member->size > MAX_SIDECAR_MIB * MIB)
        return fail(error, EINVAL, "a sidecar may have %d MiB at most", MAX_SIDECAR_MIB);
    if (!member->text.data) {
        AUTO_CLOSE int fd = spool_open(batch->staging->spool, member->file, error);
        if (fd < 0)
            return -1;
        uint8_t *text = malloc(member->size + 1);
        if (!text || pread_all(fd, text, member->size, 0) != 0) {
            error_from_errno(error, "cannot read it");
            free(text);
            return -1;
        }
        lock(batch->staging);
        member->text = (ztfs_buffer){text, member->size};
        unlock(batch->staging);
    }
    *out = (ztfs_bytes){member->text.data, member->text.size};
    return 0;
}

/* ---- Names --------------------------------------------------------------------------------- */

/* One that a batch adds or drops, or that this mount has created. */
struct name {
    struct table_link link;
    struct name *next;
    uint64_t generation; /* the last that gave it a tensor; compacting moves bytes, but not this */
    struct former former;
    char text[];
};

/* From the arena, or without one from calloc. */
static struct name *new_name(struct arena **arena, struct table *table, const char *text)
{
    size_t size = sizeof(struct name) + strlen(text) + 1;
    struct name *name = arena ? arena_alloc(arena, size) : calloc(1, size);
    if (name)
        memcpy(name->text, text, strlen(text) + 1);
    if (name && table)
        table_add(table, &name->link, key_of_text(name->text), name);
    return name;
}

static void forget_former(struct name *name)
{
    if (name->former.description)
        ztfs_sidecar_free(name->former.description);
    name->former = (struct former){0};
}

static void free_name(void *name)
{
    forget_former(name);
    free(name);
}

void batch_forget_names(struct staging *staging)
{
    table_clear(&staging->created, free_name);
}

struct former batch_former(const struct batch *batch, const char *name)
{
    const struct name *created = table_find(&batch->staging->created, key_of_text(name));
    return created ? created->former : (struct former){0};
}

/* `cp -b` and its kin rename a file and then write the name anew, which must not lose its type. */
static int keep_description(struct name *name, const ztfs_object *object, const struct item *heir,
                            ztfs_error *error)
{
    if (!object_is_file(object) || object_is_bare(object))
        return 0;
    ztfs_buffer text;
    if (ztfs_describe(&text, object, error) != 0)
        return -1;
    struct former *former = &name->former;
    int result =
        ztfs_sidecar_parse(&former->description, (ztfs_bytes){text.data, text.size}, error);
    free(text.data);
    if (result != 0)
        return -1;
    const char *slash = strrchr(object->name, '/');
    former->description->encoding = object_encoding(object);
    former->was_backed_up =
        bytes_start_with(bytes_of(heir->name), slash ? slash + 1 : object->name);
    return 0;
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
    if (table_find(&batch->added, key_of_text(name)))
        return fail(error, EINVAL, "another staged file gives the tensor '%s' too", name);
    return new_name(&batch->arena, &batch->added, name) ? 0 : fail_memory(error);
}

int batch_add(struct batch *batch, const ztfs_object *description, const ztfs_input *inputs,
              const ztfs_encoding *encoding, ztfs_error *error)
{
    const char *name = description->name;
    struct table *created = &batch->staging->created;
    if (batch_affirm(batch, name, error) != 0 || start_writer(batch, error) != 0)
        return -1;
    struct name *own = table_find(created, key_of_text(name));
    if (!own && !ztfs_find(batch->model, name) && !(own = new_name(NULL, created, name)))
        return fail_memory(error);
    if (own) {
        own->next = batch->own;
        batch->own = own;
    }
    return ztfs_writer_add(batch->writer, description, inputs, encoding, error);
}

int batch_put_file(struct batch *batch, const char *path, const ztfs_input *input, uint64_t size,
                   ztfs_error *error)
{
    if (start_writer(batch, error) != 0)
        return -1;
    return ztfs_writer_put_file(batch->writer, path, input, size, error);
}

int batch_drop(struct batch *batch, const char *name, ztfs_error *error)
{
    struct name *created = table_find(&batch->staging->created, key_of_text(name));
    struct name *dropped = new_name(&batch->arena, NULL, name);
    if (!dropped)
        return fail_memory(error);
    if (created)
        forget_former(created);
    dropped->next = batch->dropped;
    batch->dropped = dropped;
    return 0;
}

int batch_consume(struct batch *batch, struct item *member, enum event outcome, ztfs_error *error)
{
    member->outcome = outcome;
    const ztfs_object *origin = member->origin.object;
    if (!origin || object_is_file(origin) != S_ISREG(member->mode))
        return 0;
    struct name *created = table_find(&batch->staging->created, key_of_text(origin->name));
    if (!created || created->generation > member->origin.generation ||
        !ztfs_find(batch->model, origin->name))
        return 0;
    if (batch_drop(batch, origin->name, error) != 0)
        return -1;
    return keep_description(created, origin, member, error);
}

int batch_merge_attributes(struct batch *batch, ztfs_bytes map, ztfs_error *error)
{
    struct staging *staging = batch->staging;
    if (ztfs_attributes_fit(staging->model, map, error) != 0) {
        if (error->code != EINVAL || staging->volume->mount->options->edit)
            return -1;
        ztfs_error_prefix(error, "staging/" ATTRIBUTES_NAME " is stored, but no view can show it");
        report_warning(staging, error);
    }
    if (start_writer(batch, error) != 0)
        return -1;
    return ztfs_writer_merge_attributes(batch->writer, map, error);
}

int batch_write(struct batch *batch, ztfs_error *error)
{
    for (const struct name *name = batch->dropped; name; name = name->next) {
        if (table_find(&batch->added, key_of_text(name->text)))
            continue;
        if (start_writer(batch, error) != 0)
            return -1;
        /* ENOENT is for a tensor of the source, which an overlay has no way to hide. */
        if (ztfs_writer_remove(batch->writer, name->text, error) != 0 && error->code != ENOENT)
            return -1;
    }
    if (batch->writer && ztfs_writer_commit(batch->writer, NULL, error) != 0)
        return -1;
    batch->has_written = batch->writer && ztfs_writer_outcome(batch->writer).has_written;
    for (struct name *name = batch->own; name && batch->has_written; name = name->next)
        name->generation = batch->staging->volume->generation + 1;
    return 0;
}

void batch_warn(struct batch *batch)
{
    struct staging *staging = batch->staging;
    ztfs_model *shown = tree_model(staging->volume->tree);
    const ztfs_info *info = ztfs_model_info(shown);
    ztfs_error warning;
    const ztfs_error *tie = ztfs_writer_outcome(batch->writer).warning;
    if (tie)
        report_warning(staging, tie);
    for (size_t i = 0; i < info->skipped_count; i++) {
        const ztfs_skipped *skip = &info->skipped[i];
        if (table_find(&batch->added, key_of_text(skip->name))) {
            ztfs_error_set(&warning, EINVAL, "'%s' is stored, but the view skips it: %s",
                           skip->name, skip->reason);
            report_warning(staging, &warning);
        }
    }
    ztfs_close(shown);

    int compacted = ztfs_target_compacted(staging->target, &warning);
    if (compacted < 0)
        report_warning(staging, &warning);
    if (compacted != 0 && !batch->is_held && staging->compactions++ == 0)
        log_line("each commit writes the whole list of tensors again; to commit many files at "
                 "once, touch staging/" HOLD_NAME " before them and remove it after");
}

void batch_free_plan(struct batch *batch)
{
    if (batch->writer)
        ztfs_writer_free(batch->writer);
    for (const struct import *import = batch->imports; import; import = import->next) {
        ztfs_close(import->model);
        if (import->file != 0)
            spool_remove(batch->staging->spool, import->file);
    }
    table_clear(&batch->added, NULL);
    arena_free(batch->arena);
}
