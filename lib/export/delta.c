/* Planning a delta: what differs between two models, besides the tensors' bytes. */
#include "delta/delta.h"

#include "catalog/catalog.h"
#include "encoding/cbor.h"
#include "export.h"
#include "source/delta_file.h"
#include "write/delta.h"

#define HEADERS_MAX (256 * MIB) /* of the tuned model's files, for them to be recorded */

struct delta_plan {
    ztfs_model *base, *tuned;
    ztfs_model *base_files, *tuned_files; /* what an export would carry beside the weights */
    ztfs_model *inputs;                   /* reads all of those, for the output's permissions */
    ztfs_writer *writer;
    struct buffer record;
};

/* Both maps are in the order of their keys' bytes. */
static int plan_attributes(struct delta_plan *plan, ztfs_error *error)
{
    AUTO_BUFFER struct buffer changed = {0};
    struct buffer *record = &plan->record;
    struct cbor_items before = cbor_items(plan->base->info.attributes);
    struct cbor_items after = cbor_items(plan->tuned->info.attributes);
    ztfs_bytes old_key = {0}, old_value = {0}, key, value;
    bool more = cbor_next_entry(&before, &old_key, &old_value);
    cbor_put_string(record, "attributes");
    size_t start = record->size;
    while (cbor_next_entry(&after, &key, &value)) {
        while (more && memcmp(old_key.data, key.data, min_u64(old_key.size, key.size)) < 0)
            more = cbor_next_entry(&before, &old_key, &old_value);
        if (more && bytes_equal(old_key, key) && bytes_equal(old_value, value)) {
            cbor_put_value(record, key);
        } else {
            cbor_put_value(&changed, key);
            cbor_put_value(&changed, value);
        }
    }
    cbor_end_array(record, start);
    cbor_put_string(record, "attributes_sum");
    cbor_put_uint(record, xxh3_of(plan->tuned->info.attributes));
    cbor_end_map(&changed, 0);
    return changed.failed
               ? fail_memory(error)
               : ztfs_writer_merge_attributes(plan->writer, buffer_bytes(&changed), error);
}

/* ---- Other files --------------------------------------------------------------------------- */

/* Puts the size and the checksums of a file's frames. */
static int sum_file(struct buffer *out, const ztfs_part *file, ztfs_error *error)
{
    AUTO_FREE uint8_t *frame = malloc(DELTA_FRAME);
    if (!frame)
        return fail_memory(error);
    buffer_put_le(out, file->nbytes, sizeof file->nbytes);
    for (uint64_t at = 0; at < file->nbytes; at += DELTA_FRAME) {
        size_t size = min_u64(DELTA_FRAME, file->nbytes - at);
        if (ztfs_read(file, frame, at, size, error))
            return -1;
        buffer_put_le(out, xxh3_of((ztfs_bytes){frame, size}), DELTA_SUM);
    }
    return out->failed ? fail_memory(error) : 0;
}

static int plan_file(struct delta_plan *plan, const ztfs_object *file, ztfs_error *error)
{
    const ztfs_object *old = ztfs_find(plan->base_files, file->name);
    AUTO_BUFFER struct buffer before = {0}, after = {0};
    bool same = old && old->parts->nbytes == file->parts->nbytes;
    if (same && (sum_file(&before, old->parts, error) || sum_file(&after, file->parts, error)))
        return -1;
    if (!same || !bytes_equal(buffer_bytes(&before), buffer_bytes(&after)))
        return writer_change_file(plan->writer, file->name, file->parts, error);
    cbor_put_string(&plan->record, file->name);
    cbor_put_bytes(&plan->record, buffer_bytes(&after));
    return 0;
}

static int plan_files(struct delta_plan *plan, ztfs_error *error)
{
    if (!plan->tuned_files->folder)
        return 0;
    const ztfs_info *before = &plan->base_files->info, *after = &plan->tuned_files->info;
    cbor_put_string(&plan->record, "files");
    size_t start = plan->record.size;
    for (size_t i = 0; i < after->object_count; i++)
        if (plan_file(plan, after->objects[i], error))
            return -1;
    cbor_end_map(&plan->record, start);
    for (size_t i = 0; i < before->object_count; i++)
        if (!ztfs_find(plan->tuned_files, before->objects[i]->name) &&
            writer_change_file(plan->writer, before->objects[i]->name, NULL, error))
            return -1;
    return 0;
}

/* ---- How the tuned model's tensors were saved ---------------------------------------------- */

static int compare_places(const void *left, const void *right)
{
    const ztfs_storage *a = (*(const ztfs_object *const *)left)->parts->storage;
    const ztfs_storage *b = (*(const ztfs_object *const *)right)->parts->storage;
    if (a->file != b->file)
        return (uintptr_t)a->file < (uintptr_t)b->file ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

/* Whether it is safetensors files as they lie on disk. */
static bool is_as_saved(const ztfs_model *model)
{
    const ztfs_info *now = &model->info, *saved = &model->stored->info;
    bool same = same_text(now->format, "safetensors") && now->object_count == saved->object_count &&
                now->attributes.data == saved->attributes.data;
    for (size_t i = 0; same && i < now->object_count; i++)
        same =
            now->objects[i] == saved->objects[i] && storage_mapped(now->objects[i]->parts->storage);
    return same;
}

/* Puts the file's header and its tensors' names, unless it is more than those. */
static int put_saved(struct buffer *out, bool *whole, const struct file *file,
                     const ztfs_object *const *sorted, size_t count, ztfs_error *error)
{
    while (count > 0 && sorted[0]->parts->storage->file != file)
        sorted++, count--;
    uint64_t header = count > 0 ? sorted[0]->parts->storage->offset : file->size, end = header;
    if (!(*whole = out->size + header <= HEADERS_MAX))
        return 0;
    const uint8_t *bytes = file_range(file, 0, header, error);
    if (!bytes)
        return -1;
    size_t start = out->size;
    cbor_put_bytes(out, (ztfs_bytes){bytes, header});
    for (; count > 0 && sorted[0]->parts->storage->file == file; sorted++, count--) {
        *whole &= sorted[0]->parts->storage->offset == end;
        end += sorted[0]->parts->nbytes;
        cbor_put_string(out, sorted[0]->name);
    }
    cbor_end_array(out, start);
    *whole &= end == file->size;
    return file_check(file, error);
}

static int plan_saved(struct delta_plan *plan, ztfs_error *error)
{
    const ztfs_model *source = plan->tuned->stored;
    size_t count = source->info.object_count;
    if (!is_as_saved(plan->tuned) || count == 0)
        return 0;
    AUTO_BUFFER struct buffer files = {0}, list = {0};
    buffer_put(&list, source->info.objects, count * sizeof(const ztfs_object *));
    if (list.failed)
        return fail_memory(error);
    qsort(list.data, count, sizeof(const ztfs_object *), compare_places);
    bool whole = source->file_count <= DELTA_FILES_MAX;
    for (size_t i = 0; whole && i < source->file_count; i++) {
        const char *path = view_path_of(plan->inputs, source->files[i].file);
        if (!path)
            return fail_memory(error);
        cbor_put_string(&files, path);
        if (put_saved(&files, &whole, source->files[i].file, (const ztfs_object **)list.data, count,
                      error))
            return -1;
        whole &= source_is_file_path(path);
    }
    if (!whole)
        return 0;
    cbor_end_map(&files, 0);
    cbor_put_string(&plan->record, "saved");
    cbor_put_value(&plan->record, buffer_bytes(&files));
    return files.failed ? fail_memory(error) : 0;
}

/* ---- All of it ----------------------------------------------------------------------------- */

static int gather_files(struct delta_plan *plan, ztfs_model **files, ztfs_model *tensors,
                        ztfs_error *error)
{
    struct view_request request = {.view = ZTFS_VIEW_SOURCE,
                                   .if_lost = "a delta must hold all of its model",
                                   .without_weights = true,
                                   .to_share = true};
    if (!(*files = assemble_view(tensors, &request, error)) ||
        model_add_input(plan->inputs, *files, error))
        return -1;
    if ((*files)->info.object_count > DELTA_FILES_MAX / 2)
        return fail(error, EINVAL, "%s: more than the limit of %d other files", tensors->folder,
                    DELTA_FILES_MAX / 2);
    return 0;
}

static int write_delta(struct delta_plan *plan, const char *path, const ztfs_progress *progress,
                       ztfs_error *error)
{
    ztfs_create_options options = {.alignment = 4096, .source = plan->inputs};
    if (gather_files(plan, &plan->base_files, plan->base, error) ||
        gather_files(plan, &plan->tuned_files, plan->tuned, error) ||
        export_check_not_input(path, &plan->inputs->info, error) ||
        ztfs_writer_create(&plan->writer, path, &options, error))
        return -1;
    for (size_t i = 0; i < plan->tuned->info.object_count; i++)
        if (ztfs_writer_copy(plan->writer, plan->tuned->info.objects[i], NULL, NULL, error))
            return -1;
    if (plan_attributes(plan, error) || plan_files(plan, error) || plan_saved(plan, error))
        return -1;
    cbor_end_map(&plan->record, 0);
    if (plan->record.failed)
        return fail_memory(error);
    writer_code_against(plan->writer, plan->base, buffer_bytes(&plan->record));
    return ztfs_writer_commit(plan->writer, progress, error);
}

int ztfs_delta(ztfs_model *base, ztfs_model *tuned, const char *path, const ztfs_progress *progress,
               ztfs_error *error)
{
    struct delta_plan plan = {.base = ztfs_tensors(base), .tuned = ztfs_tensors(tuned)};
    plan.inputs = model_derive(plan.tuned, error);
    int result = plan.inputs ? write_delta(&plan, path, progress, error) : -1;
    ztfs_writer_free(plan.writer);
    ztfs_close(plan.inputs);
    buffer_free(&plan.record);
    return result;
}
