#include "filters.h"

#include "cursor.h"

#include <sys/mman.h>

/*
 * malloc keeps what a thread frees for that thread, so every thread that has ever decoded a chunk
 * would hold its size for good. From here up that is too much, and the memory is mapped instead.
 */
#define MAPPED_SCRATCH MIB

/* ---- Shuffle: all first bytes of the elements, then all second bytes, and so on ------------ */

typedef uint8_t vector __attribute__((vector_size(16)));

/*
 * Does a vector's worth of elements at a time, and returns how many it did. Interleaving the
 * planes of the first half with those of the second, log2(width) times, transposes them.
 */
static inline __attribute__((always_inline)) size_t
unshuffle_vectors(uint8_t *out, const uint8_t *planes, size_t count, size_t width)
{
    size_t done = 0;
    for (; count - done >= sizeof(vector); done += sizeof(vector)) {
        vector rows[HDF5_MAX_ELEMENT], mixed[HDF5_MAX_ELEMENT];
#pragma GCC unroll 16
        for (size_t i = 0; i < width; i++)
            memcpy(&rows[i], planes + i * count + done, sizeof(vector));
#pragma GCC unroll 4
        for (size_t round = 1; round < width; round *= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < width / 2; i++) {
                vector a = rows[i], b = rows[i + width / 2];
                mixed[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5,
                                                       21, 6, 22, 7, 23);
                mixed[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12,
                                                           28, 13, 29, 14, 30, 15, 31);
            }
#pragma GCC unroll 16
            for (size_t i = 0; i < width; i++)
                rows[i] = mixed[i];
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < width; i++)
            memcpy(out + done * width + i * sizeof(vector), &rows[i], sizeof(vector));
    }
    return done;
}

/* Bytes after the last whole element, such as an earlier filter's checksum, were not shuffled. */
void unshuffle(uint8_t *out, ztfs_bytes in, size_t width)
{
    size_t count = in.size / width, done = 0;
    if (width == 2)
        done = unshuffle_vectors(out, in.data, count, 2);
    else if (width == 4)
        done = unshuffle_vectors(out, in.data, count, 4);
    else if (width == 8)
        done = unshuffle_vectors(out, in.data, count, 8);
    else if (width == 16)
        done = unshuffle_vectors(out, in.data, count, 16);
    for (; done < count; done++)
        for (size_t i = 0; i < width; i++)
            out[done * width + i] = in.data[i * count + done];
    memcpy(out + count * width, in.data + count * width, in.size % width);
}

/* ---- Fletcher32: two running sums of big-endian 16-bit words, after the data --------------- */

/* In ones' complement, where only a sum of zeros is 0. */
static uint64_t fold(uint64_t sum)
{
    return sum == 0 ? 0 : (sum - 1) % 65535 + 1;
}

uint32_t fletcher32(uint32_t sum, ztfs_bytes bytes)
{
    uint64_t low = sum & 0xffff, high = sum >> 16;
    for (size_t at = 0; at < bytes.size;) {
        size_t end = min_u64(at + MIB, bytes.size); /* before `high` can overflow */
        for (; at + 1 < end; at += 2) {
            low += (uint32_t)bytes.data[at] << 8 | bytes.data[at + 1];
            high += low;
        }
        if (at < end) {
            low += (uint32_t)bytes.data[at++] << 8;
            high += low;
        }
        low = fold(low);
        high = fold(high);
    }
    return high << 16 | low;
}

/* Before 1.6.3, libhdf5 swapped the bytes of each sum on little-endian machines. */
bool fletcher32_matches(uint32_t sum, uint32_t stored)
{
    return stored == sum || stored == ((sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff));
}

static int strip_checksum(ztfs_bytes *bytes, bool verify, ztfs_error *error)
{
    if (bytes->size < CHECKSUM_SIZE)
        return fail(error, EIO, "it is too short for its fletcher32 checksum");
    struct cursor cursor = cursor_over(*bytes);
    *bytes = cursor_take(&cursor, bytes->size - CHECKSUM_SIZE);
    if (verify && !fletcher32_matches(fletcher32(0, *bytes), cursor_u32(&cursor)))
        return fail(error, EIO, "its fletcher32 checksum does not match");
    return 0;
}

/* ---- The pipeline -------------------------------------------------------------------------- */

/* Between two filters a chunk may carry checksums, or have been compressed to no avail. */
static size_t scratch_size(const struct pipeline *pipeline)
{
    return pipeline->chunk_size + pipeline->chunk_size / 16 + KIB;
}

static uint8_t *allocate_scratch(size_t size)
{
    if (size < MAPPED_SCRATCH)
        return malloc(size);
    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static void free_scratch(uint8_t *bytes, size_t size)
{
    if (size < MAPPED_SCRATCH)
        free(bytes);
    else if (bytes)
        munmap(bytes, size);
}

static int undo_filter(struct decoder *decoder, const struct pipeline *pipeline,
                       const struct filter *filter, ztfs_bytes *bytes, ztfs_error *error)
{
    if (filter->kind == FILTER_FLETCHER32)
        return strip_checksum(bytes, pipeline->verify, error);
    if (filter->kind == FILTER_SHUFFLE && filter->parameter == 1)
        return 0;

    size_t capacity = decoder->scratch_size = scratch_size(pipeline);
    uint8_t **out = &decoder->scratch[bytes->data == decoder->scratch[0]];
    if (!*out)
        *out = allocate_scratch(capacity);
    if (!*out)
        return fail_memory(error);
    ztfs_bytes in = *bytes;
    bytes->data = *out;
    if (filter_compresses(filter->kind)) {
        bytes->size = capacity;
        return expand_chunk(&decoder->expander, filter->kind, *out, &bytes->size, in, error);
    }
    if (in.size > capacity)
        return fail(error, EIO, "it is larger than its shape");
    unshuffle(*out, in, filter->parameter);
    return 0;
}

const uint8_t *decode_chunk(struct decoder *decoder, const struct pipeline *pipeline,
                            ztfs_bytes stored, uint32_t mask, ztfs_error *error)
{
    ztfs_bytes bytes = stored;
    for (size_t i = pipeline->count; i-- > 0;)
        if (!(mask >> i & 1) &&
            undo_filter(decoder, pipeline, &pipeline->filters[i], &bytes, error) != 0)
            return NULL;
    if (bytes.size == pipeline->chunk_size)
        return bytes.data;
    ztfs_error_set(error, EIO, "it holds %zu bytes instead of %zu", bytes.size,
                   pipeline->chunk_size);
    return NULL;
}

void decoder_free(struct decoder *decoder)
{
    expander_free(&decoder->expander);
    free_scratch(decoder->scratch[0], decoder->scratch_size);
    free_scratch(decoder->scratch[1], decoder->scratch_size);
}
