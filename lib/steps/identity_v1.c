/*
 * Version 1 of the identity, which is checked but no longer written. It hashes the tensors that
 * release 0.1.0 showed, so where a parser now shows others, it is asked to parse as it did then.
 */
#include "encoding/cbor.h"
#include "identity.h"
#include "layers.h"
#include "remote/remote.h"

#define EDGE_SIZE (64 * KIB)
#define WINDOW_SIZE KIB
#define SPREAD_WINDOWS 256 /* over all files together */
#define TENSOR_WINDOWS 512

/* An index spells the names of other files, so it must not count. */
static bool entry_is_index(const ztfs_model *source)
{
    if (source->file_count < 2)
        return false;
    for (size_t i = 0; i < source->info.object_count; i++)
        if (source->info.objects[i]->parts[0].storage->file == source->files[0].file)
            return false;
    return true;
}

/* Puts the sizes, and hashes a sample of each file. */
static int sample_files(struct buffer *out, struct hasher *hasher, const ztfs_model *source,
                        ztfs_error *error)
{
    size_t first = entry_is_index(source), count = source->file_count - first;
    AUTO_FREE struct file_sample *samples = calloc(count, sizeof *samples);
    if (!samples)
        return fail_memory(error);
    struct sampling sampling = {EDGE_SIZE, WINDOW_SIZE, divide_up(SPREAD_WINDOWS, count)};
    for (size_t i = 0; i < count; i++)
        if (identity_sample_file(&samples[i], source->files[first + i].file, sampling, error) < 0)
            return -1;
    qsort(samples, count, sizeof *samples, identity_compare_samples);
    cbor_put_array(out, count);
    for (size_t i = 0; i < count; i++) {
        cbor_put_uint(out, samples[i].size);
        hasher_update(hasher, samples[i].digest.value, sizeof(uint64_t));
    }
    return 0;
}

static int sample_tensors(struct hasher *hasher, const ztfs_info *info, ztfs_error *error)
{
    size_t count = min_u64(TENSOR_WINDOWS, info->object_count);
    for (uint64_t i = 0; i < count; i++) {
        const ztfs_storage *storage =
            info->objects[i * info->object_count / count]->parts[0].storage;
        if (storage_mapped(storage) && identity_hash_middle(hasher, storage->file, storage->offset,
                                                            storage->size, WINDOW_SIZE, error) < 0)
            return -1;
    }
    return 0;
}

/* What the header says of each tensor, with the digests that it states. */
static int hash_header(struct hasher *hasher, const ztfs_info *info, ztfs_error *error)
{
    AUTO_BUFFER struct buffer record = {0};
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        record.size = 0;
        cbor_put_string(&record, object->name);
        cbor_put_string(&record, object->layout);
        cbor_put_uints(&record, object->shape, object->rank);
        for (const ztfs_part *part = object->parts; part < object->parts + object->part_count;
             part++) {
            cbor_put_string(&record, part->role);
            cbor_put_string(&record, part->type ? part->type : ztfs_dtype_name(part->dtype));
            cbor_put_string(&record, part->digest ? part->digest : "");
        }
        if (record.failed)
            return fail_memory(error);
        hasher_update(hasher, record.data, record.size);
    }
    return 0;
}

static void put_hash(struct buffer *out, const char *key, struct hasher *hasher)
{
    char text[DIGEST_TEXT_SIZE];
    struct digest digest = hasher_finish(hasher);
    digest_format(text, &digest);
    cbor_put_string(out, key);
    cbor_put_string(out, text);
}

static int put_value(struct buffer *out, const ztfs_model *source, ztfs_error *error)
{
    AUTO_FREE struct hasher *header = hasher_new(DIGEST_XXH3);
    AUTO_FREE struct hasher *sample = hasher_new(DIGEST_XXH3);
    if (!header || !sample)
        return fail_memory(error);
    size_t start = out->size;
    cbor_put_string(out, "version");
    cbor_put_uint(out, 1);
    cbor_put_string(out, "sizes");
    if (sample_files(out, sample, source, error) < 0 ||
        sample_tensors(sample, &source->info, error) < 0 ||
        hash_header(header, &source->info, error) < 0)
        return -1;
    put_hash(out, "header", header);
    put_hash(out, "sample", sample);
    cbor_end_map(out, start);
    return out->failed ? fail_memory(error) : 0;
}

static int compare(bool *same, ztfs_bytes recorded, const ztfs_model *source, ztfs_error *error)
{
    AUTO_BUFFER struct buffer actual = {0};
    if (put_value(&actual, source, error) < 0)
        return -1;
    *same = bytes_equal(recorded, buffer_bytes(&actual));
    return 0;
}

/* What that release could not open has no overlay of its making, so EINVAL is no failure here. */
static int compare_as_released(bool *same, ztfs_bytes recorded, const ztfs_model *source,
                               const char *entry, ztfs_error *error)
{
    struct open_options options = source->options;
    options.constants = false;
    ztfs_model *model = model_new(&options, source->pool.cache, error);
    if (!model)
        return -1;
    model->store = store_retain(source->store);
    model->as_first_release = true;
    bool done = source_load_entry(model, entry, error) == 0 && model_finish(model, error) == 0 &&
                compare(same, recorded, model, error) == 0;
    ztfs_close(model);
    return done || error->code == EINVAL ? 0 : -1;
}

static bool states_only_size(ztfs_bytes recorded, uint64_t size)
{
    struct cbor_items sizes = cbor_items(cbor_get(recorded, "sizes"));
    ztfs_bytes first;
    uint64_t stated;
    return sizes.count == 1 && cbor_next(&sizes, &first) && cbor_uint(first, &stated) &&
           stated == size;
}

int identity_v1_matches(bool *out, ztfs_bytes recorded, const ztfs_model *source, ztfs_error *error)
{
    if (compare(out, recorded, source, error) < 0 ||
        (!*out && compare_as_released(out, recorded, source, source->info.entry, error) < 0))
        return -1;
    /* Where that release did not know the index by its name, it opened a shard alone. */
    for (size_t i = 1; source->indexed && !*out && i < source->file_count; i++) {
        const struct file *shard = source->files[i].file;
        if (states_only_size(recorded, shard->size) &&
            compare_as_released(out, recorded, source, shard->path, error) < 0)
            return -1;
    }
    return 0;
}
