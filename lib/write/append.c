/* Committing a plan to a target. The new end of the file must be known before the first write. */
#include "plan.h"
#include "target.h"
#include "views/view.h"

struct append {
    ztfs_writer *writer;
    struct draft scratch; /* the compressed blobs, back to back and in order */
    struct zt_record record;
};

int ztfs_writer_append(ztfs_writer **out, ztfs_target *target, ztfs_error *error)
{
    ztfs_writer *writer = target_check(target, error) == 0 ? writer_new(error) : NULL;
    if (!writer)
        return -1;
    writer->target = target;
    writer->path = target->path;
    *out = writer;
    return 0;
}

/* Only compressing a blob tells its length. */
static int measure_blobs(struct append *append, ztfs_error *error)
{
    ztfs_writer *writer = append->writer;
    struct sink sink = {.path = writer->path, .scratch = true};
    for (size_t i = 0; i < writer->blob_count; i++) {
        struct blob *blob = writer->blobs[i];
        blob->length = blob->part->nbytes;
        if (!blob_is_new(blob) || !blob->owner->encoding.zstd)
            continue;
        if (!append->scratch.place &&
            draft_open(&append->scratch, &writer->target->place, 0600, error) < 0)
            return -1;
        sink.fd = append->scratch.fd;
        if (blob_store(writer, blob, &sink, error) < 0)
            return -1;
    }
    return 0;
}

/* Returns the offset that is left for the manifest. */
static uint64_t place_blobs(const ztfs_writer *writer)
{
    uint64_t offset = target_next_offset(writer->target);
    for (size_t i = 0; i < writer->blob_count; i++) {
        struct blob *blob = writer->blobs[i];
        if (blob_is_new(blob)) {
            blob->offset = offset;
            offset = align_up(offset + blob->length, ZT_ALIGNMENT);
        }
    }
    return offset;
}

static int sample_hidden_tensors(ztfs_writer *writer, ztfs_error *error)
{
    const ztfs_target *target = writer->target;
    for (size_t i = 0; target_is_overlay(target) && i < writer->object_count; i++) {
        struct planned *planned = writer->objects[i];
        const ztfs_object *hidden = ztfs_find(model_base(target->model), planned->object.name);
        const ztfs_storage *raw = hidden && !planned->removed ? first_stored(hidden) : NULL;
        AUTO_BUFFER struct buffer sample = {0};
        if (raw && identity_put_sample(&sample, &target->identity, raw, error) < 0)
            return -1;
        planned->sample.size = sample.size;
        if (raw && !(planned->sample.data = model_copy(writer->arena, sample.data, sample.size)))
            return fail_memory(error);
    }
    return 0;
}

static int encode(struct generation *generation, ztfs_error *error)
{
    const struct append *append = generation->context;
    return target_encode(&generation->manifest, append->writer, &append->record, error);
}

static int write_blobs(struct generation *generation, struct sink *sink, ztfs_error *error)
{
    const struct append *append = generation->context;
    ztfs_writer *writer = append->writer;
    uint64_t scratch_offset = 0;
    bool new_digests = false;
    for (size_t i = 0; i < writer->blob_count; i++) {
        struct blob *blob = writer->blobs[i];
        if (!blob_is_new(blob))
            continue;
        sink->position = blob->offset;
        new_digests |= !blob->digested;
        if (blob->owner->encoding.zstd) {
            if (sink_copy(sink, append->scratch.fd, scratch_offset, blob->length, error) < 0)
                return -1;
            scratch_offset += blob->length;
        } else {
            input_clone(sink, blob->part->storage, blob->length);
            if (blob_store(writer, blob, sink, error) < 0)
                return -1;
        }
    }
    return new_digests ? encode(generation, error) : 0;
}

static int extend(struct append *append, ztfs_error *error)
{
    struct generation generation = {
        .manifest_offset = place_blobs(append->writer), .fill = write_blobs, .context = append};
    append->record = record_at(generation.manifest_offset);
    int result = encode(&generation, error);
    if (result == 0)
        result = target_extend(append->writer->target, &generation, error);
    buffer_free(&generation.manifest);
    return result;
}

static int extend_or_begin(struct append *append, ztfs_error *error)
{
    ztfs_target *target = append->writer->target;
    if (target->fd >= 0)
        return extend(append, error);
    AUTO_DRAFT struct draft draft = {0};
    if (target_draft(target, &draft, error) < 0)
        return -1;
    return target_settle_draft(target, &draft, extend(append, error) == 0, error);
}

int commit_append(ztfs_writer *writer, ztfs_error *error)
{
    struct append append = {.writer = writer};
    int result = -1;
    /* Compressing can take minutes, so the target is checked after it. */
    if (target_unshare(writer->target, error) == 0 && find_held_blobs(writer, error) == 0 &&
        find_twin_blobs(writer, error) == 0 && measure_blobs(&append, error) == 0 &&
        target_check(writer->target, error) == 0 && sample_hidden_tensors(writer, error) == 0)
        result = extend_or_begin(&append, error);
    draft_close(&append.scratch);
    if (result == 0)
        target_tidy(writer->target, writer->dropped_room);
    return result;
}
