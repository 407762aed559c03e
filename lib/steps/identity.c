/* Version 2 is a sample of each file's bytes, so it holds whatever a parser makes of them. */
#include "identity.h"

#include "encoding/cbor.h"

#define VERSION 2
#define WINDOWS 128 /* over all files together; from a remote file, each is a request */
#define WINDOW_SIZE (4 * KIB)
#define EDGE_SIZE (128 * KIB)        /* where headers and directories are */
#define WHOLE_PER_WINDOW (256 * KIB) /* a file with no more than this is hashed whole */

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
    *out = (struct file_sample){size, hasher_finish(hasher)};
    return 0;
}

int identity_compare_samples(const void *a, const void *b)
{
    const struct file_sample *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->digest.value, right->digest.value, sizeof left->digest.value);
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
    }
    qsort(samples, count, sizeof *samples, identity_compare_samples);
    return samples;
}

int identity_put(struct buffer *out, const ztfs_model *source, ztfs_error *error)
{
    size_t count = counted_files(source), start = out->size;
    uint64_t windows = divide_up(WINDOWS, count);
    AUTO_FREE struct file_sample *samples = sample_files(source, windows, error);
    if (!samples)
        return -1;
    cbor_put_string(out, "version");
    cbor_put_uint(out, VERSION);
    cbor_put_string(out, "windows");
    cbor_put_uint(out, windows);
    cbor_put_string(out, "files");
    cbor_put_array(out, count);
    for (size_t i = 0; i < count; i++) {
        char text[DIGEST_TEXT_SIZE];
        digest_format(text, &samples[i].digest);
        cbor_put_array(out, 2);
        cbor_put_uint(out, samples[i].size);
        cbor_put_string(out, text);
    }
    cbor_end_map(out, start);
    return out->failed ? fail_memory(error) : 0;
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

/* Both lists are sorted. */
static size_t count_common(struct cbor_items files, const struct file_sample *samples, size_t count)
{
    size_t common = 0, at = 0;
    for (struct file_sample recorded; next_sample(&files, &recorded);) {
        while (at < count && identity_compare_samples(&samples[at], &recorded) < 0)
            at++;
        bool found = at < count && identity_compare_samples(&samples[at], &recorded) == 0;
        common += found;
        at += found;
    }
    return common;
}

/*
 * An index settles which files make up its model. Any other entry is opened with the files that its
 * shown tensors need, which depends on the build and the options, so either list may be longer.
 */
static int matches(bool *out, ztfs_bytes recorded, const ztfs_model *source, ztfs_error *error)
{
    struct cbor_items files = cbor_items(cbor_get(recorded, "files"));
    uint64_t windows;
    *out = false;
    if (!cbor_uint(cbor_get(recorded, "windows"), &windows) || windows == 0 || windows > WINDOWS ||
        files.count == 0)
        return 0;
    AUTO_FREE struct file_sample *samples = sample_files(source, windows, error);
    if (!samples)
        return -1;
    size_t count = counted_files(source);
    *out = count_common(files, samples, count) ==
           (source->indexed ? max_u64 : min_u64)(files.count, count);
    return 0;
}

int identity_check(enum identity_verdict *out, ztfs_bytes recorded, ztfs_model *source,
                   ztfs_error *error)
{
    uint64_t version, hash = xxh3_of(recorded);
    if (!cbor_uint(cbor_get(recorded, "version"), &version) || version < 1 || version > VERSION) {
        *out = IDENTITY_UNKNOWN_VERSION;
        return 0;
    }
    bool same = hash != 0 && hash == source->confirmed_identity;
    if (!same && (version == 1 ? identity_v1_matches : matches)(&same, recorded, source, error) < 0)
        return -1;
    if (same)
        source->confirmed_identity = hash;
    *out = same ? IDENTITY_SAME : IDENTITY_OTHER;
    return 0;
}
