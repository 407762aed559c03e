/* Storing the blobs of a delta. Threads code a batch of frames, and the caller then writes them. */
#include "delta.h"

#include "delta/delta.h"
#include "encoding/cbor.h"
#include "plan.h"
#include "workers.h"

#define BATCH_FRAMES 48

struct frame_job {
    const ztfs_part *part;
    ztfs_storage *base; /* or NULL */
    uint64_t index, sum;
    size_t length;
    uint8_t coded[DELTA_FRAME + 1];
};

struct frame_coder {
    struct delta_encoder *encoder;
    bool failed;
    ztfs_error error;
    uint8_t base[DELTA_FRAME], tuned[DELTA_FRAME];
};

struct delta_batch {
    ztfs_writer *writer;
    size_t next_blob; /* with `next_frame`, what the next batch starts with */
    uint64_t next_frame;
    size_t count, taken;
    atomic_size_t next_job, next_coder; /* whoever draws a number owns that one */
    struct frame_job jobs[BATCH_FRAMES];
    struct frame_coder coders[MAX_WORKERS];
};

void writer_code_against(ztfs_writer *writer, const ztfs_model *base, ztfs_bytes record)
{
    writer->base = base;
    writer->delta_record = record;
}

int writer_change_file(ztfs_writer *writer, const char *path, const ztfs_part *content,
                       ztfs_error *error)
{
    ztfs_input input = content ? (ztfs_input){.part = content} : (ztfs_input){.bytes = ""};
    if (ztfs_writer_put_file(writer, path, &input, content ? content->nbytes : 0, error))
        return -1;
    struct planned *planned = writer->objects[writer->object_count - 1];
    if (content) {
        planned->encoding = (ztfs_encoding){.zstd = content->nbytes > ZT_ALIGNMENT, .level = 9};
        return 0;
    }
    static const char removed[] = "\xa1\x67removed\xf5";
    planned->object.attributes = bytes_of(removed);
    return 0;
}

/* The base's tensor, if it has the same rows, of which it may have more or fewer. */
static const ztfs_object *counterpart(const ztfs_writer *writer, const ztfs_object *tuned)
{
    const ztfs_object *base = ztfs_find(writer->base, tuned->name);
    bool alike = base && same_text(base->layout, tuned->layout) && base->rank == tuned->rank &&
                 base->part_count == tuned->part_count;
    for (size_t i = 1; alike && i < base->rank; i++)
        alike = base->shape[i] == tuned->shape[i];
    for (size_t i = 0; alike && i < base->part_count; i++)
        alike = same_text(base->parts[i].role, tuned->parts[i].role) &&
                base->parts[i].dtype == tuned->parts[i].dtype;
    return alike ? base : NULL;
}

/* ---- Coding -------------------------------------------------------------------------------- */

static int code_frame(struct frame_coder *coder, struct frame_job *job, ztfs_error *error)
{
    uint64_t offset = job->index * DELTA_FRAME;
    size_t size = min_u64(DELTA_FRAME, job->part->nbytes - offset);
    if (!coder->encoder && !(coder->encoder = delta_encoder_new()))
        return fail_memory(error);
    if (delta_read_base(job->base, coder->base, offset, size, error) ||
        storage_read_verified(job->part->storage, coder->tuned, offset, size, error))
        return -1;
    job->sum = xxh3_of((ztfs_bytes){coder->tuned, size});
    job->length = delta_encode(coder->encoder, job->coded, coder->base, coder->tuned, size,
                               delta_type_of(job->part));
    return 0;
}

static void *code_frames(void *context)
{
    struct delta_batch *batch = context;
    struct frame_coder *coder = &batch->coders[batch->next_coder++];
    for (size_t i; !coder->failed && (i = batch->next_job++) < batch->count;)
        coder->failed = code_frame(coder, &batch->jobs[i], &coder->error) != 0;
    return NULL;
}

static void let_go(ztfs_storage *storage, uint64_t offset)
{
    if (storage && offset < storage->size)
        storage_advise(storage, offset, min_u64(DELTA_FRAME, storage->size - offset),
                       ZTFS_EVICT_MAP);
}

static int code_batch(struct delta_batch *batch, ztfs_error *error)
{
    const ztfs_writer *writer = batch->writer;
    batch->count = batch->taken = 0;
    batch->next_job = 0;
    batch->next_coder = 0;
    while (batch->count < BATCH_FRAMES && batch->next_blob < writer->blob_count) {
        const struct blob *blob = writer->blobs[batch->next_blob];
        const ztfs_object *tuned = &blob->owner->object;
        if (zt_file_of(tuned) || batch->next_frame == delta_frames(blob->part->nbytes)) {
            batch->next_blob++;
            batch->next_frame = 0;
            continue;
        }
        const ztfs_object *base = counterpart(writer, tuned);
        struct frame_job *job = &batch->jobs[batch->count++];
        job->part = blob->part;
        job->base = base ? base->parts[blob->part - tuned->parts].storage : NULL;
        job->index = batch->next_frame++;
    }
    workers_run(workers_for(batch->count), code_frames, batch);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        if (batch->coders[i].failed) {
            *error = batch->coders[i].error;
            return -1;
        }
    }
    for (const struct frame_job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        let_go(job->base, job->index * DELTA_FRAME);
        let_go(job->part->storage, job->index * DELTA_FRAME);
    }
    return 0;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* Adds the part's checksums to `sums`. If `may_omit` and nothing changed, it stores nothing. */
static int store_part(struct delta_batch *batch, struct blob *blob, struct sink *sink,
                      struct buffer *sums, bool *may_omit, ztfs_error *error)
{
    ztfs_writer *writer = batch->writer;
    uint64_t size = blob->part->nbytes, frames = delta_frames(size), length = 0;
    AUTO_BUFFER struct buffer ends = {0};
    sink_align(sink, writer->options.alignment);
    blob->offset = sink->position;
    blob->coded = sizeof length * frames < size;
    for (uint64_t i = 0; i < frames; i++) {
        if (batch->taken == batch->count && code_batch(batch, error))
            return -1;
        const struct frame_job *job = &batch->jobs[batch->taken++];
        length += job->length;
        buffer_put_le(sums, job->sum, DELTA_SUM);
        buffer_put_le(&ends, length, sizeof length);
        /* Nothing is written that the part's plain bytes would not cover. */
        blob->coded &= length + sizeof length * frames < size;
        writer->done += min_u64(DELTA_FRAME, size - i * DELTA_FRAME);
        if ((blob->coded && sink_write(sink, (ztfs_bytes){job->coded, job->length}, error)) ||
            progress_report(writer->progress, writer->done, writer->total, error))
            return -1;
    }
    if ((*may_omit &= length == 0))
        return 0;
    if (!blob->coded) {
        sink->position = blob->offset;
        writer->done -= size;
        return blob_store(writer, blob, sink, error);
    }
    blob->length = length + ends.size;
    return ends.failed ? fail_memory(error) : sink_write(sink, buffer_bytes(&ends), error);
}

/* Puts the tensor's entry of the record. */
static int store_tensor(struct delta_batch *batch, struct planned *planned, struct sink *sink,
                        struct buffer *record, ztfs_error *error)
{
    const ztfs_object *tuned = &planned->object;
    if (!same_text(planned->given_name, tuned->name))
        return fail(error, EINVAL, "'%.200s': .zt holds only names in Unicode's composed form",
                    tuned->name);
    uint64_t before, after;
    if (delta_describe(&before, counterpart(batch->writer, tuned), error) ||
        delta_describe(&after, tuned, error))
        return -1;
    AUTO_BUFFER struct buffer sums = {0};
    buffer_put_le(&sums, before, DELTA_SUM);
    planned->removed = before == after && tuned->part_count == 1;
    for (size_t i = 0; i < tuned->part_count; i++)
        if (store_part(batch, &planned->blobs[i], sink, &sums, &planned->removed, error))
            return -1;
    cbor_put_string(record, tuned->name);
    cbor_put_bytes(record, buffer_bytes(&sums));
    return sums.failed ? fail_memory(error) : 0;
}

static int store_all(struct delta_batch *batch, struct sink *sink, struct buffer *record,
                     ztfs_error *error)
{
    ztfs_writer *writer = batch->writer;
    for (size_t i = 0; i < writer->object_count; i++) {
        struct planned *planned = writer->objects[i];
        sink_align(sink, writer->options.alignment);
        if (zt_file_of(&planned->object) ? blob_store(writer, planned->blobs, sink, error)
                                         : store_tensor(batch, planned, sink, record, error))
            return -1;
    }
    return 0;
}

int delta_write(ztfs_writer *writer, struct sink *sink, struct buffer *extra, ztfs_error *error)
{
    AUTO_FREE struct delta_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return fail_memory(error);
    batch->writer = writer;
    cbor_put_string(extra, DELTA_KEY);
    size_t record = extra->size;
    cbor_put_entries(extra, writer->delta_record);
    cbor_put_string(extra, "version");
    cbor_put_uint(extra, DELTA_VERSION);
    cbor_put_string(extra, "tensors");
    size_t tensors = extra->size;
    int result = store_all(batch, sink, extra, error);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        delta_encoder_free(batch->coders[i].encoder);
    if (result)
        return -1;
    cbor_end_map(extra, tensors);
    cbor_end_map(extra, record);
    cbor_end_map(extra, 0);
    return extra->failed ? fail_memory(error) : 0;
}
