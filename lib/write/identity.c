/*
 * Overlays on people's disks hold these values, so any change to what is hashed here needs a new
 * IDENTITY_VERSION, and the old one kept. Only stored bytes are sampled: no decoding is needed.
 */
#include "identity.h"

#include "encoding/cbor.h"
#include "layers.h"
#include "plan.h"

#define EDGE_SIZE (64 * KIB) /* each end of a file, where headers and directories are */
#define WINDOW_SIZE KIB
#define SPREAD_WINDOWS 256 /* over all files together */
#define TENSOR_WINDOWS 512 /* these catch a fine-tune of a few small tensors */

struct file_sample {
    uint64_t size;
    struct digest digest;
};

/* Not through the mapping, where each fault would read megabytes around it. */
static int hash_range(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                      ztfs_error *error)
{
    uint8_t piece[16 * KIB];
    for (uint64_t done = 0; done < length; done += sizeof piece) {
        size_t size = min_u64(sizeof piece, length - done);
        if (pread_all(file->fd, piece, size, offset + done) < 0)
            return fail_errno(error, "%s: cannot read", file->path);
        hasher_update(hasher, piece, size);
    }
    return 0;
}

static int hash_middle(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                       ztfs_error *error)
{
    uint64_t window = min_u64(WINDOW_SIZE, length);
    return hash_range(hasher, file, offset + (length - window) / 2, window, error);
}

static int sample_file(struct file_sample *out, struct file *file, uint64_t windows,
                       ztfs_error *error)
{
    AUTO_FREE struct hasher *hasher = hasher_new(DIGEST_XXH3);
    if (!hasher)
        return fail_memory(error);
    uint64_t size = file->bytes.size, edge = min_u64(EDGE_SIZE, size), step = size / windows;
    if (hash_range(hasher, file, 0, edge, error) < 0 ||
        hash_range(hasher, file, size - edge, edge, error) < 0)
        return -1;
    for (uint64_t i = 0; i < windows; i++)
        if (hash_middle(hasher, file, i * step, step, error) < 0)
            return -1;
    *out = (struct file_sample){size, hasher_finish(hasher)};
    return 0;
}

static int compare_samples(const void *a, const void *b)
{
    const struct file_sample *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->digest.value, right->digest.value, sizeof left->digest.value);
}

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
    for (size_t i = 0; i < count; i++)
        if (sample_file(&samples[i], source->files[first + i].file,
                        divide_up(SPREAD_WINDOWS, count), error) < 0)
            return -1;
    qsort(samples, count, sizeof *samples, compare_samples);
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
        if (storage_mapped(storage) &&
            hash_middle(hasher, storage->file, storage->offset, storage->size, error) < 0)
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
    cbor_put_uint(out, IDENTITY_VERSION);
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

int identity_put(struct buffer *out, const ztfs_model *source, ztfs_error *error)
{
    if (!source->options.constants)
        return put_value(out, source, error);

    /* That option shows more tensors, but of the same source. */
    ztfs_options options = source->options;
    options.constants = false;
    ztfs_model *plain = model_new(&options, source->cache, error);
    bool done = plain && source_load(plain, source->info.entry, error) == 0 &&
                model_finish(plain, error) == 0 && put_value(out, plain, error) == 0;
    ztfs_close(plain);
    return done ? 0 : -1;
}
