/*
 * Version 2 is a sample of each file's bytes, so it holds whatever a parser makes of them. That can
 * miss a small tensor, so version 3 also samples the bytes of each one that the overlay hides.
 */
#include "identity.h"

#include "encoding/cbor.h"

#define VERSION 3
#define WINDOWS 128 /* over all files together; from a remote file, each is a request */
#define WINDOW_SIZE (4 * KIB)
#define EDGE_SIZE (128 * KIB)        /* where headers and directories are */
#define WHOLE_PER_WINDOW (256 * KIB) /* a file with no more than this is hashed whole */
#define MAX_FETCHED 32 /* tensors whose samples are checked at the price of requests */

/* Not through the mapping, where each fault would read megabytes around it. */
static int hash_range(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                      ztfs_error *error)
{
    uint8_t piece[16 * KIB];
    for (uint64_t done = 0; done < length; done += sizeof piece) {
        size_t size = min_u64(sizeof piece, length - done);
        if (file_read(file, piece, offset + done, size, error) < 0)
            return -1;
        hasher_update(hasher, piece, size);
    }
    return 0;
}

int identity_hash_middle(struct hasher *hasher, struct file *file, uint64_t offset, uint64_t length,
                         uint64_t window_size, ztfs_error *error)
{
    uint64_t window = min_u64(window_size, length);
    return hash_range(hasher, file, offset + (length - window) / 2, window, error);
}

int identity_sample_file(struct file_sample *out, struct file *file, struct sampling sampling,
                         ztfs_error *error)
{
    AUTO_FREE struct hasher *hasher = hasher_new(DIGEST_XXH3);
    if (!hasher)
        return fail_memory(error);
    uint64_t size = file->size, edge = min_u64(sampling.edge_size, size);
    uint64_t step = size / sampling.windows;
    file_expect_range(file, size - edge, edge);
    for (uint64_t i = 0, window = min_u64(sampling.window_size, step); i < sampling.windows; i++)
        file_expect_range(file, i * step + (step - window) / 2, window);
    if (hash_range(hasher, file, 0, edge, error) < 0 ||
        hash_range(hasher, file, size - edge, edge, error) < 0)
        return -1;
    for (uint64_t i = 0; i < sampling.windows; i++)
        if (identity_hash_middle(hasher, file, i * step, step, sampling.window_size, error) < 0)
            return -1;
    *out = (struct file_sample){size, .digest = hasher_finish(hasher)};
    return 0;
}

int identity_compare_samples(const void *a, const void *b)
{
    const struct file_sample *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->digest.value, right->digest.value, sizeof left->digest.value);
}

/* Files that are alike keep their order, since the samples of tensors refer to it. */
static int compare_in_order(const void *a, const void *b)
{
    const struct file_sample *left = a, *right = b;
    int order = identity_compare_samples(a, b);
    return order ? order : (left->position > right->position) - (left->position < right->position);
}

/* An index spells the names of other files, so it must not count. */
static size_t counted_files(const ztfs_model *source)
{
    return source->file_count - source->indexed;
}

/* Gives the sorted samples of the files that count, from malloc, or NULL. */
static struct file_sample *sample_files(const ztfs_model *source, uint64_t windows,
                                        ztfs_error *error)
{
    size_t count = counted_files(source);
    struct file_sample *samples = calloc(count, sizeof *samples);
    if (!samples) {
        (void)fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        struct file *file = source->files[source->indexed + i].file;
        struct sampling sampling = {EDGE_SIZE, WINDOW_SIZE, windows};
        if (file->size <= windows * WHOLE_PER_WINDOW)
            sampling = (struct sampling){.window_size = UINT64_MAX, .windows = 1};
        if (identity_sample_file(&samples[i], file, sampling, error) < 0) {
            free(samples);
            return NULL;
        }
        samples[i].position = source->indexed + i;
    }
    qsort(samples, count, sizeof *samples, compare_in_order);
    return samples;
}

static void put_files(struct buffer *out, const struct file_sample *samples, size_t count)
{
    cbor_put_array(out, count);
    for (size_t i = 0; i < count; i++) {
        char text[DIGEST_TEXT_SIZE];
        digest_format(text, &samples[i].digest);
        cbor_put_array(out, 2);
        cbor_put_uint(out, samples[i].size);
        cbor_put_string(out, text);
    }
}

static bool next_sample(struct cbor_items *files, struct file_sample *out)
{
    ztfs_bytes pair, size, digest;
    if (!cbor_next(files, &pair))
        return false;
    struct cbor_items fields = cbor_items(pair);
    return cbor_next(&fields, &size) && cbor_uint(size, &out->size) &&
           cbor_next(&fields, &digest) && cbor_text(digest, &digest) &&
           digest_parse(&out->digest, digest);
}

/* Finds the source's file for each in the record, and counts those found. Both lists are sorted. */
static int pair_files(struct identity *out, size_t *common, ztfs_bytes record,
                      const struct file_sample *samples, const ztfs_model *source,
                      ztfs_error *error)
{
    struct cbor_items files = cbor_items(cbor_get(record, "files"));
    size_t count = counted_files(source), at = 0;
    out->file_count = files.count;
    if (!(out->files = calloc(files.count + 1, sizeof(struct file *))))
        return fail_memory(error);
    struct file_sample recorded;
    for (size_t i = 0; next_sample(&files, &recorded); i++) {
        while (at < count && identity_compare_samples(&samples[at], &recorded) < 0)
            at++;
        if (at < count && identity_compare_samples(&samples[at], &recorded) == 0) {
            out->files[i] = source->files[samples[at++].position].file;
            ++*common;
        }
    }
    return 0;
}

static bool has_windows(uint64_t *out, ztfs_bytes record)
{
    return cbor_uint(cbor_get(record, "windows"), out) && *out > 0 && *out <= WINDOWS;
}

/* A list of files that is there already stays, since the samples of tensors refer to it. */
int identity_make(struct identity *out, ztfs_bytes manifest, const ztfs_model *source,
                  ztfs_error *error)
{
    ztfs_bytes earlier = cbor_get(manifest, IDENTITY_KEY);
    size_t count = counted_files(source), common = 0;
    uint64_t windows;
    bool stays = has_windows(&windows, earlier);
    if (!stays)
        windows = divide_up(WINDOWS, count);
    AUTO_FREE struct file_sample *samples = sample_files(source, windows, error);
    if (!samples)
        return -1;
    struct buffer *record = &out->record;
    cbor_put_string(record, "version");
    cbor_put_uint(record, VERSION);
    cbor_put_string(record, "windows");
    cbor_put_uint(record, windows);
    cbor_put_string(record, "files");
    if (stays)
        cbor_put_value(record, cbor_get(earlier, "files"));
    else
        put_files(record, samples, count);
    cbor_end_map(record, 0);
    return record->failed ? fail_memory(error)
                          : pair_files(out, &common, buffer_bytes(record), samples, source, error);
}

void identity_free(struct identity *identity)
{
    buffer_free(&identity->record);
    free(identity->files);
}

/* ---- The tensors that an overlay hides ------------------------------------------------------- */

struct tensor_sample {
    ztfs_bytes name;
    struct file *file;
    uint64_t offset, length, hash;
    uint64_t rank; /* those of low rank are checked first */
};

enum { TENSOR_WINDOWS = 3 };

/* Its start, its middle and its end, which overlap in a small one. Gives where that window is. */
static uint64_t window_of(const struct tensor_sample *sample, unsigned window, size_t *size)
{
    *size = min_u64(WINDOW_SIZE, sample->length);
    return sample->offset + (sample->length - *size) * window / (TENSOR_WINDOWS - 1);
}

static int hash_tensor(uint64_t *out, const struct tensor_sample *sample, ztfs_error *error)
{
    uint8_t bytes[TENSOR_WINDOWS * WINDOW_SIZE];
    size_t size = 0;
    for (unsigned i = 0; i < TENSOR_WINDOWS; i++) {
        uint64_t offset = window_of(sample, i, &size);
        if (file_read(sample->file, bytes + i * size, offset, size, error) < 0)
            return -1;
    }
    *out = xxh3_of((ztfs_bytes){bytes, TENSOR_WINDOWS * size});
    return 0;
}

int identity_put_sample(struct buffer *out, const struct identity *identity,
                        const ztfs_storage *raw, ztfs_error *error)
{
    struct tensor_sample sample = {.file = raw->file, .offset = raw->offset, .length = raw->size};
    size_t index = 0;
    while (index < identity->file_count && identity->files[index] != raw->file)
        index++;
    if (index == identity->file_count)
        return 0;
    if (hash_tensor(&sample.hash, &sample, error) < 0)
        return -1;
    cbor_put_uints(out, (uint64_t[]){index, sample.offset, sample.length, sample.hash}, 4);
    return out->failed ? fail_memory(error) : 0;
}

/* False if the entry has none, or one of a file that is not open. */
static bool read_sample(struct tensor_sample *out, ztfs_bytes entry,
                        const struct identity *identity)
{
    struct cbor_items items = cbor_items(cbor_get(entry, SAMPLE_KEY));
    uint64_t index, *const fields[] = {&index, &out->offset, &out->length, &out->hash};
    ztfs_bytes item;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!cbor_next(&items, &item) || !cbor_uint(item, fields[i]))
            return false;
    out->file = index < identity->file_count ? identity->files[index] : NULL;
    return out->file != NULL;
}

/* What is trained alone is mostly outside the numbered layers. The hash spreads the rest. */
static uint64_t rank_of(const struct tensor_sample *sample)
{
    uint64_t is_numbered = 0;
    for (size_t i = 0; i < sample->name.size; i++)
        is_numbered |= sample->name.data[i] >= '0' && sample->name.data[i] <= '9';
    return is_numbered << 63 | xxh3_of(sample->name) >> 1;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct tensor_sample *left = a, *right = b;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

/* Keeps those that cost no request, and a few that do, which it asks for all at once. */
static size_t choose_samples(struct tensor_sample *samples, size_t count)
{
    size_t kept = 0, fetched = 0, size;
    for (size_t i = 0; i < count; i++)
        samples[i].rank = file_is_sparse(samples[i].file) ? rank_of(&samples[i]) : i;
    qsort(samples, count, sizeof *samples, compare_ranks);
    for (size_t i = 0; i < count; i++) {
        if (file_is_sparse(samples[i].file) && fetched++ >= MAX_FETCHED)
            continue;
        for (unsigned window = 0; window < TENSOR_WINDOWS; window++) {
            uint64_t offset = window_of(&samples[i], window, &size);
            file_expect_range(samples[i].file, offset, size);
        }
        samples[kept++] = samples[i];
    }
    return kept;
}

/* Sets `*changed` to the name of a tensor whose sample differs, if there is one. */
static int check_tensors(ztfs_bytes *changed, ztfs_bytes manifest, const struct identity *identity,
                         ztfs_error *error)
{
    struct cbor_items objects = cbor_items(cbor_get(manifest, "objects"));
    AUTO_FREE struct tensor_sample *samples = calloc(objects.count + 1, sizeof *samples);
    if (!samples)
        return fail_memory(error);
    size_t count = 0;
    for (ztfs_bytes key, entry; cbor_next_entry(&objects, &key, &entry);)
        if (cbor_text(key, &samples[count].name) && read_sample(&samples[count], entry, identity))
            count++;
    count = choose_samples(samples, count);
    for (const struct tensor_sample *at = samples; at < samples + count && !changed->size; at++) {
        uint64_t hash = ~at->hash;
        if (range_within(at->offset, at->length, at->file->size) &&
            hash_tensor(&hash, at, error) < 0)
            return -1;
        if (hash != at->hash)
            *changed = at->name;
    }
    return 0;
}

/* ---- Checking -------------------------------------------------------------------------------- */

/*
 * An index settles which files make up its model. Any other entry is opened with the files that its
 * shown tensors need, which depends on the build and the options, so either list may be longer.
 */
static int matches(bool *out, ztfs_bytes *changed, ztfs_bytes manifest, const ztfs_model *source,
                   ztfs_error *error)
{
    ztfs_bytes record = cbor_get(manifest, IDENTITY_KEY);
    uint64_t windows;
    if (!has_windows(&windows, record) || cbor_items(cbor_get(record, "files")).count == 0)
        return 0;
    __attribute__((cleanup(identity_free))) struct identity identity = {0};
    size_t common = 0;
    AUTO_FREE struct file_sample *samples = sample_files(source, windows, error);
    if (!samples || pair_files(&identity, &common, record, samples, source, error) < 0)
        return -1;
    *out =
        common == (source->indexed ? max_u64 : min_u64)(identity.file_count, counted_files(source));
    return *out ? check_tensors(changed, manifest, &identity, error) : 0;
}

#define WAYS_OUT "move it away, ignore it with -o nooverlay, or name another with -o overlay=PATH"

int identity_check(ztfs_bytes manifest, ztfs_model *source, const char *path, ztfs_error *error)
{
    ztfs_bytes record = cbor_get(manifest, IDENTITY_KEY), changed = {0};
    uint64_t version, hash = xxh3_of(manifest);
    if (record.size == 0 || (hash != 0 && hash == source->confirmed_identity))
        return 0;
    if (!cbor_uint(cbor_get(record, "version"), &version) || version < 1 || version > VERSION)
        return fail(error, EINVAL, "%s: this overlay needs a newer ztfs; -o nooverlay ignores it",
                    path);
    bool same = false;
    if ((version == 1 ? identity_v1_matches(&same, record, source, error)
                      : matches(&same, &changed, manifest, source, error)) < 0)
        return -1;
    if (!same)
        return fail(error, EINVAL,
                    "%s: this overlay was made for a different model than %s; " WAYS_OUT, path,
                    source->info.entry);
    if (changed.size > 0)
        return fail(error, EINVAL,
                    "%s: this overlay was made for a different model than %s, whose '%.*s' it "
                    "would hide; " WAYS_OUT,
                    path, source->info.entry, BYTES_ARG(changed));
    source->confirmed_identity = hash;
    return 0;
}

void identity_confirm(ztfs_bytes manifest, ztfs_model *source)
{
    source->confirmed_identity = xxh3_of(manifest);
}
