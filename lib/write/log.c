/* What each generation changed, told from its manifest and the one before. No tensor is read. */
#include "encoding/cbor.h"
#include "formats/zt/history.h"
#include "plan.h"

struct manifest_diff {
    ztfs_model *scratch; /* derived from the source, and holds the names */
    bool is_overlay;     /* so what a manifest lacks, the source may have */
    struct buffer changes;
};

/* The two values are the manifests' entries for a name. They differ, and one may be absent. */
typedef int change_describer(struct manifest_diff *diff, const char *name, ztfs_bytes before,
                             ztfs_bytes after, ztfs_error *error);

static void add_change(struct buffer *changes, const char *kind, const char *name, bool was_there,
                       bool is_there)
{
    ztfs_change change = {kind, name, !is_there ? "removed" : was_there ? "changed" : "added"};
    buffer_put(changes, &change, sizeof change);
}

static int describe_attribute(struct manifest_diff *diff, const char *name, ztfs_bytes before,
                              ztfs_bytes after, ztfs_error *error)
{
    (void)error;
    bool beneath = diff->is_overlay && cbor_get(diff->scratch->info.attributes, name).size > 0;
    add_change(&diff->changes, "attribute", name, before.size > 0 || beneath,
               after.size > 0 || beneath);
    return 0;
}

static bool file_is_there(ztfs_bytes entry, bool beneath)
{
    return entry.size > 0 ? !zt_file_is_removed(cbor_get(entry, "attributes")) : beneath;
}

static int describe_object(struct manifest_diff *diff, const char *name, ztfs_bytes before,
                           ztfs_bytes after, ztfs_error *error)
{
    ztfs_model *scratch = diff->scratch;
    const char *path = zt_file_path(name);
    if (!path ||
        !cbor_is_text(cbor_get(after.size > 0 ? after : before, "layout"), ZT_FILE_LAYOUT)) {
        bool beneath = diff->is_overlay && ztfs_find(scratch->parent, name);
        add_change(&diff->changes, "tensor", name, before.size > 0 || beneath,
                   after.size > 0 || beneath);
        return 0;
    }
    bool beneath;
    if (source_has_file(&beneath, scratch, path, error) < 0)
        return -1;
    add_change(&diff->changes, "file", path, file_is_there(before, beneath),
               file_is_there(after, beneath));
    return 0;
}

/* The order of a map's keys, in which an absent one comes last. */
static int compare_keys(ztfs_bytes a, ztfs_bytes b)
{
    if (a.size == 0 || b.size == 0)
        return a.size == 0 ? 1 : -1;
    return memcmp(a.data, b.data, min_u64(a.size, b.size));
}

struct map_walk {
    struct cbor_items rest;
    ztfs_bytes key, value; /* absent at the end */
};

static void advance(struct map_walk *walk)
{
    if (!cbor_next_entry(&walk->rest, &walk->key, &walk->value))
        walk->key = walk->value = (ztfs_bytes){0};
}

static int compare_maps(struct manifest_diff *diff, ztfs_bytes old_map, ztfs_bytes new_map,
                        change_describer *describe, ztfs_error *error)
{
    struct map_walk old = {.rest = cbor_items(old_map)}, new = {.rest = cbor_items(new_map)};
    advance(&old);
    advance(&new);
    while (old.key.size > 0 || new.key.size > 0) {
        int order = compare_keys(old.key, new.key);
        ztfs_bytes before = order <= 0 ? old.value : (ztfs_bytes){0};
        ztfs_bytes after = order >= 0 ? new.value : (ztfs_bytes){0}, text;
        if (!bytes_equal(before, after) && cbor_text(order <= 0 ? old.key : new.key, &text)) {
            const char *name = model_text(diff->scratch, text);
            if ((name ? describe(diff, name, before, after, error) : fail_memory(error)) < 0)
                return -1;
        }
        if (order <= 0)
            advance(&old);
        if (order >= 0)
            advance(&new);
    }
    return diff->changes.failed ? fail_memory(error) : 0;
}

static int compare_changes(const void *a, const void *b)
{
    const ztfs_change *left = a, *right = b;
    int order = strcmp(right->kind, left->kind); /* tensors, files, attributes */
    return order ? order : strcmp(left->name, right->name);
}

struct log_reading {
    ztfs_model *source;
    const ztfs_model *holder; /* of the history: the overlay, or the source itself */
    ztfs_log_visitor *visit;
    void *context;
};

static int tell(const struct log_reading *log, ztfs_generation generation, ztfs_bytes before,
                ztfs_bytes after, ztfs_error *error)
{
    struct manifest_diff diff = {model_derive(log->source, error),
                                 .is_overlay = log->holder != log->source};
    bool done = diff.scratch &&
                compare_maps(&diff, cbor_get(before, "objects"), cbor_get(after, "objects"),
                             describe_object, error) == 0 &&
                compare_maps(&diff, cbor_get(before, "attributes"), cbor_get(after, "attributes"),
                             describe_attribute, error) == 0;
    if (done) {
        ztfs_change *changes = (ztfs_change *)diff.changes.data;
        generation.changes = changes;
        generation.change_count = diff.changes.size / sizeof *changes;
        if (generation.change_count > 0)
            qsort(changes, generation.change_count, sizeof *changes, compare_changes);
        log->visit(log->context, &generation);
    }
    buffer_free(&diff.changes);
    ztfs_close(diff.scratch);
    return done ? 0 : -1;
}

static int tell_all(const struct log_reading *log, ztfs_error *error)
{
    struct file *file = log->holder->files[0].file;
    struct zt_history history;
    if (zt_history_read(&history, file, SIZE_MAX, error) < 0)
        return -1;
    AUTO_FREE struct zt_summary *list = history.list;
    AUTO_GENERATION struct zt_generation before = {0};
    for (size_t age = history.count; age-- > 0;) {
        struct zt_generation after;
        if (zt_generation_read(&after, file, list[age].end, error) < 0)
            return fail_within(error, "%s", file->path);
        ztfs_generation generation = {.number = list[age].record.number,
                                      .time = list[age].record.time,
                                      .size = after.end - before.end};
        int result = tell(log, generation, zt_manifest_of(&before), zt_manifest_of(&after), error);
        zt_generation_free(&before);
        before = after;
        if (result < 0)
            return -1;
    }
    return 0;
}

int ztfs_log(ztfs_model *model, ztfs_log_visitor *visit, void *context, ztfs_error *error)
{
    while (model->parent && !model->overlay)
        model = model->parent;
    struct log_reading log = {model_base(model), model->overlay ? model->overlay : model, visit,
                              context};
    if (model->overlay || (model->appendable && !model->options.overlay))
        return tell_all(&log, error);
    visit(context, &(ztfs_generation){0});
    return 0;
}
