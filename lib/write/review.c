/* Holding a plan against the model that it is to change, before anything is written. */
#include "layers.h"
#include "model/config.h"
#include "plan.h"
#include "steps/follow.h"
#include "target.h"
#include "views/view.h"

int objects_equal(bool *out, const ztfs_object *a, const ztfs_object *b, ztfs_error *error)
{
    *out = !description_change(a, b);
    for (size_t i = 0; *out && i < a->part_count; i++)
        if (!storage_same(a->parts[i].storage, b->parts[i].storage) &&
            storages_equal(out, a->parts[i].storage, b->parts[i].storage, error) < 0)
            return -1;
    return 0;
}

void ztfs_writer_only_if_changed(ztfs_writer *writer, const char *name)
{
    writer_find(writer, name)->only_if_changed = true;
}

/* A tensor that cannot be read is worth replacing, and the commit reports a bad input. */
static bool is_needless(const struct planned *planned, const ztfs_model *current)
{
    const ztfs_object *present = ztfs_find(current, planned->object.name);
    ztfs_error ignored;
    bool equal;
    if (!planned->only_if_changed || !present ||
        objects_equal(&equal, present, &planned->object, &ignored) < 0)
        return false;
    for (size_t i = 0; equal && i < present->part_count; i++)
        equal = ztfs_check(&planned->object.parts[i], &ignored) == 0;
    return equal;
}

static void warn_of_ties(ztfs_writer *writer, const struct planned *planned)
{
    if (planned->leader)
        ztfs_error_set(&writer->warning, EINVAL,
                       "'%.200s' is tied to '%.200s', which has changed with it", planned->leader,
                       planned->object.name);
    else if (planned->former_twin)
        ztfs_error_set(&writer->warning, EINVAL,
                       "'%.200s' was equal to '%.200s', which keeps its old values; if they are "
                       "tied, stage that too",
                       planned->object.name, planned->former_twin);
}

static void leave_out_needless(ztfs_writer *writer, const ztfs_model *current)
{
    size_t count = 0;
    for (size_t i = 0; i < writer->object_count; i++) {
        struct planned *planned = writer->objects[i];
        planned->left_out = is_needless(planned, current);
        if (planned->left_out)
            continue;
        writer->objects[count++] = planned;
        warn_of_ties(writer, planned);
    }
    writer->is_void = count == 0 && writer->object_count > 0 && writer->attributes.size == 0;
    writer->object_count = count;
}

/* ---- The model to come --------------------------------------------------------------------- */

static int apply_plan(ztfs_model *next, const ztfs_writer *writer, ztfs_error *error)
{
    const ztfs_info *before = &next->parent->info;
    for (size_t i = 0; i < before->object_count; i++)
        if (!writer_find(writer, before->objects[i]->name) &&
            model_add_object(next, before->objects[i], error) < 0)
            return -1;
    for (size_t i = 0; i < writer->object_count; i++) {
        const ztfs_object *object = &writer->objects[i]->object;
        if (writer->objects[i]->removed)
            object = target_is_overlay(writer->target) ? ztfs_find(model_base(next), object->name)
                                                       : NULL;
        if (object && !zt_file_of(object) && model_add_object(next, object, error) < 0)
            return -1;
    }
    ztfs_skipped *skipped = (ztfs_skipped *)next->info.skipped;
    next->info.skipped_count = 0;
    for (size_t i = 0; i < before->skipped_count; i++)
        if (!writer_find(writer, before->skipped[i].name))
            skipped[next->info.skipped_count++] = before->skipped[i];
    if (model_merge_attributes(next, writer->attributes, error) < 0 ||
        writer_show_files(next, writer, error) < 0 || config_follow(next, error) < 0)
        return -1;
    return model_finish(next, error);
}

/* What `current` will be after the commit. It lasts as long as the writer. */
static ztfs_model *foresee(ztfs_writer *writer, ztfs_model *current, ztfs_error *error)
{
    ztfs_model *next = model_derive(current, error);
    bool done = next && model_add_input(writer->arena, next, error) == 0 &&
                apply_plan(next, writer, error) == 0;
    return done ? next : NULL;
}

/*
 * The configuration follows an overlay's tensors whenever that is laid over its source. A .zt that
 * takes its own commits has nothing to be compared with later, so it stores the result.
 */
static int store_configuration(ztfs_writer *writer, ztfs_model *current, ztfs_error *error)
{
    bool has_one = false;
    if (!target_is_overlay(writer->target) &&
        ztfs_names_file(&has_one, current, CONFIG_NAME, error) < 0)
        return -1;
    if (!has_one)
        return 0;
    ztfs_model *next = foresee(writer, current, error);
    if (!next)
        return -1;
    const struct side_file *file = side_file_known(next, CONFIG_NAME);
    bool has_followed = file && file->changed && file->content && file->content->model == next;
    return has_followed ? writer_store_file(writer, next, CONFIG_NAME, error) : 0;
}

/* A view could never move past a generation that it cannot show. A .zt is its own, whatever it
 * holds. */
static int check_view(ztfs_writer *writer, ztfs_model *current, ztfs_error *error)
{
    ztfs_view view = current->options.view;
    if (view == ZTFS_VIEW_TENSORS ||
        (view == ZTFS_VIEW_SOURCE && !target_is_overlay(writer->target)))
        return 0;
    ztfs_model *next = foresee(writer, current, error);
    ztfs_model *shown = next ? view_layer(next, error) : NULL;
    int result = shown ? 0 : -1;
    ztfs_close(shown);
    if (result < 0 && (error->code == EINVAL || error->code == ENOTSUP)) {
        error->code = EINVAL;
        return fail_within(error, "the view could not show the change");
    }
    return result;
}

int writer_review(ztfs_writer *writer, ztfs_error *error)
{
    ztfs_target *target = writer->target;
    ztfs_model *current = target_check(target, error) == 0 ? target_model(target, error) : NULL;
    if (!current || writer_check_config(writer, error) < 0 ||
        writer_keep_ties(writer, current, error) < 0)
        return -1;
    leave_out_needless(writer, current);
    if (writer->is_void)
        return 0;
    return store_configuration(writer, current, error) < 0 ? -1
                                                           : check_view(writer, current, error);
}

ztfs_outcome ztfs_writer_outcome(const ztfs_writer *writer)
{
    return (ztfs_outcome){!writer->is_void, writer->warning.code ? &writer->warning : NULL};
}
