/*
 * Training moves most weights by a few representable values, so a frame holds those distances. How
 * far one moves depends on its exponent, so they are sorted by the base's, and each run of them
 * gets an entropy table of its own.
 */
#include "frame.h"

#include <zstd.h>
#include <zstd_errors.h>

enum frame_kind { FRAME_RAW, FRAME_DENSE, FRAME_SPARSE };

#define GROUPS 256
#define LANES 4
#define VECTOR 16      /* bytes, as every processor has */
#define LONG_GAP 255   /* skips that many elements, and changes none */
#define SPARSE_SHARE 8 /* a frame is sparse if under one element in so many changed */
#define RUN_MIN 2048   /* bytes that repay a table */

/* Each loop is compiled once for each width, and for floats apart. */
#define SPECIALIZED static inline __attribute__((always_inline))
#define FOR_TYPE(type, function, ...)                                                              \
    ((type).width == 2 && (type).is_float   ? function((struct delta_type){2, true}, __VA_ARGS__)  \
     : (type).width == 4 && (type).is_float ? function((struct delta_type){4, true}, __VA_ARGS__)  \
     : (type).width == 1 ? function((struct delta_type){1, (type).is_float}, __VA_ARGS__)          \
                         : function(type, __VA_ARGS__))

struct delta_type delta_type_of(const ztfs_part *part)
{
    ztfs_dtype dtype = part->dtype;
    bool is_fp8 = dtype == ZTFS_U8 && part->type && bytes_start_with(bytes_of(part->type), "f8_");
    return (struct delta_type){ztfs_dtype_width(dtype), is_fp8 || dtype == ZTFS_F16 ||
                                                            dtype == ZTFS_BF16 ||
                                                            dtype == ZTFS_F32 || dtype == ZTFS_F64};
}

/* ---- Elements ------------------------------------------------------------------------------ */

SPECIALIZED uint64_t load(struct delta_type type, const uint8_t *values, size_t index)
{
    uint64_t value = 0;
    memcpy(&value, values + index * type.width, type.width);
    return value;
}

/*
 * `measure` turns the values at `target` into their distances from those at `other`, and otherwise
 * moves them by the distances there. A distance has its sign in the lowest bit. Floats are first
 * numbered in their order, by turning the negative ones round, which is its own inverse.
 */
#define DEFINE_DISTANCES(bits)                                                                     \
    SPECIALIZED void vector_##bits(uint8_t *target, const uint8_t *other, size_t size,             \
                                   bool is_float, bool measure)                                    \
    {                                                                                              \
        uint##bits##_t magnitude = is_float ? UINT##bits##_MAX >> 1 : 0;                           \
        uint##bits##_t __attribute__((vector_size(VECTOR))) a = {0}, b = {0};                      \
        memcpy(&a, target, size);                                                                  \
        memcpy(&b, other, size);                                                                   \
        a ^= -(a >> ((bits)-1)) & magnitude;                                                       \
        if (measure) {                                                                             \
            a -= b ^ (-(b >> ((bits)-1)) & magnitude);                                             \
            a = a << 1 ^ -(a >> ((bits)-1));                                                       \
        } else {                                                                                   \
            a += b >> 1 ^ -(b & 1);                                                                \
            a ^= -(a >> ((bits)-1)) & magnitude;                                                   \
        }                                                                                          \
        memcpy(target, &a, size);                                                                  \
    }                                                                                              \
    static void distances_##bits(uint8_t *target, const uint8_t *other, size_t size,               \
                                 bool is_float, bool measure)                                      \
    {                                                                                              \
        size_t at = 0;                                                                             \
        for (; size - at >= VECTOR; at += VECTOR)                                                  \
            vector_##bits(target + at, other + at, VECTOR, is_float, measure);                     \
        vector_##bits(target + at, other + at, size - at, is_float, measure);                      \
    }

DEFINE_DISTANCES(8)
DEFINE_DISTANCES(16)
DEFINE_DISTANCES(32)
DEFINE_DISTANCES(64)

static void convert_distances(struct delta_type type, uint8_t *target, const uint8_t *other,
                              size_t size, bool measure)
{
    (type.width == 1   ? distances_8
     : type.width == 2 ? distances_16
     : type.width == 4 ? distances_32
                       : distances_64)(target, other, size, type.is_float, measure);
}

/* The bits that follow the sign. */
SPECIALIZED unsigned group_of(struct delta_type type, const uint8_t *values, size_t index)
{
    uint64_t value = load(type, values, index);
    return !type.is_float    ? 0
           : type.width == 1 ? value & 0x7f
                             : value >> (8 * type.width - 9) & 0xff;
}

/* Planes hold the first byte of `count` distances, then the second, and so on. */
SPECIALIZED void to_planes(struct delta_type type, uint8_t *planes, size_t count, size_t index,
                           const uint8_t *distance)
{
#pragma GCC unroll 4
    for (unsigned byte = 0; byte < type.width; byte++)
        planes[byte * count + index] = distance[byte];
}

SPECIALIZED void from_planes(struct delta_type type, const uint8_t *planes, size_t count,
                             size_t index, uint8_t *distance)
{
#pragma GCC unroll 4
    for (unsigned byte = 0; byte < type.width; byte++)
        distance[byte] = planes[byte * count + index];
}

/*
 * Evaluates an expression for each element `i`, in LANES stretches side by side. Neighbours mostly
 * share their group, and with one counter for it each would wait for the one before.
 */
#define FOR_EACH_IN_LANES(count, expression)                                                       \
    do {                                                                                           \
        size_t stretch = (count) / LANES;                                                          \
        for (size_t step = 0; step < stretch; step++) {                                            \
            _Pragma("GCC unroll 4") for (size_t lane = 0, i = step; lane < LANES;                  \
                                         lane++, i += stretch)(void)(expression);                  \
        }                                                                                          \
        for (size_t lane = LANES - 1, i = LANES * stretch; i < (count); i++)                       \
            (void)(expression);                                                                    \
    } while (0)

/* Where each lane's share of each group starts. */
SPECIALIZED void find_starts(struct delta_type type, uint32_t starts[LANES][GROUPS],
                             const uint8_t *base, size_t count)
{
    uint32_t start = 0;
    memset(starts, 0, LANES * sizeof *starts);
    FOR_EACH_IN_LANES(count, starts[lane][group_of(type, base, i)]++);
    for (size_t group = 0; group < GROUPS; group++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            uint32_t size = starts[lane][group];
            starts[lane][group] = start;
            start += size;
        }
    }
}

/* ---- Encoding ------------------------------------------------------------------------------ */

struct delta_encoder {
    ZSTD_CCtx *zstd;
    uint32_t ends[8 * GROUPS]; /* of the runs of `plain` */
    size_t run_count;
    uint8_t distances[DELTA_FRAME + 8], plain[DELTA_FRAME];
};

struct delta_encoder *delta_encoder_new(void)
{
    struct delta_encoder *encoder = malloc(sizeof *encoder);
    if (!encoder || !(encoder->zstd = ZSTD_createCCtx())) {
        free(encoder);
        return NULL;
    }
    /* Distances do not repeat, so a short match is chance, and costs more than it saves. */
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_hashLog, 6);
    return encoder;
}

void delta_encoder_free(struct delta_encoder *encoder)
{
    if (encoder)
        ZSTD_freeCCtx(encoder->zstd);
    free(encoder);
}

/* The first element from `index` on that has moved, or `count`. Zeros follow the distances. */
SPECIALIZED size_t next_change(struct delta_type type, const uint8_t *distances, size_t index,
                               size_t count)
{
    for (uint64_t word; index < count; index += sizeof word / type.width) {
        memcpy(&word, distances + index * type.width, sizeof word);
        if (word)
            return index + __builtin_ctzll(word) / 8 / type.width;
    }
    return count;
}

/* Up to `limit`, since the rest would not change the frame's kind. */
SPECIALIZED size_t count_changes(struct delta_type type, const uint8_t *distances, size_t count,
                                 size_t limit)
{
    size_t changes = 0;
    for (size_t i = 0; changes < limit && (i = next_change(type, distances, i, count)) < count; i++)
        changes++;
    return changes;
}

SPECIALIZED void lay_out_dense(struct delta_type type, struct delta_encoder *encoder,
                               const uint8_t *base, size_t count)
{
    uint32_t starts[LANES][GROUPS], *next = starts[LANES - 1];
    find_starts(type, starts, base, count);
    FOR_EACH_IN_LANES(count, to_planes(type, encoder->plain, count,
                                       starts[lane][group_of(type, base, i)]++,
                                       encoder->distances + i * type.width));
    for (size_t plane = 0; plane < type.width; plane++) {
        for (size_t group = 0, start = 0; start < count; group++) {
            if (next[group] - start >= RUN_MIN || next[group] == count) {
                start = next[group];
                encoder->ends[encoder->run_count++] = plane * count + start;
            }
        }
    }
}

SPECIALIZED void lay_out_sparse(struct delta_type type, struct delta_encoder *encoder, size_t count,
                                size_t changes)
{
    uint32_t stated = changes;
    uint8_t *planes = encoder->plain + sizeof stated, *gaps = planes + changes * type.width;
    memcpy(encoder->plain, &stated, sizeof stated);
    for (size_t done = 0, next = 0; done < changes; done++) {
        size_t i = next_change(type, encoder->distances, next, count);
        for (; i - next >= LONG_GAP; next += LONG_GAP)
            *gaps++ = LONG_GAP;
        *gaps++ = i - next;
        next = i + 1;
        to_planes(type, planes, changes, done, encoder->distances + i * type.width);
    }
    for (size_t plane = 1; plane <= type.width; plane++)
        encoder->ends[encoder->run_count++] = sizeof stated + plane * changes;
    encoder->ends[encoder->run_count++] = gaps - encoder->plain;
}

/* One zstd frame, with a block for each run. 0 if it does not fit, or zstd has no memory. */
static size_t compress_runs(struct delta_encoder *encoder, uint8_t *out, size_t room)
{
    ZSTD_outBuffer output = {out, room, 0};
    ZSTD_inBuffer input = {encoder->plain, 0, 0};
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(encoder->zstd, encoder->ends[encoder->run_count - 1]);
    for (size_t run = 0; run < encoder->run_count; run++) {
        input.size = encoder->ends[run];
        bool last = run + 1 == encoder->run_count;
        if (ZSTD_compressStream2(encoder->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_flush))
            return 0;
    }
    return output.pos;
}

size_t delta_encode(struct delta_encoder *encoder, uint8_t *out, const uint8_t *base,
                    const uint8_t *tuned, size_t size, struct delta_type type)
{
    if (memcmp(base, tuned, size) == 0)
        return 0;
    size_t count = size / type.width, limit = count / SPARSE_SHARE;
    memset((uint8_t *)memcpy(encoder->distances, tuned, size) + size, 0, 8);
    convert_distances(type, encoder->distances, base, size, true);
    size_t changes = FOR_TYPE(type, count_changes, encoder->distances, count, limit);
    encoder->run_count = 0;
    if (changes < limit)
        FOR_TYPE(type, lay_out_sparse, encoder, count, changes);
    else
        FOR_TYPE(type, lay_out_dense, encoder, base, count);
    size_t length = compress_runs(encoder, out + 1, size);
    *out = length == 0 ? FRAME_RAW : changes < limit ? FRAME_SPARSE : FRAME_DENSE;
    if (length == 0)
        memcpy(out + 1, tuned, size);
    return 1 + (length ? length : size);
}

/* ---- Decoding ------------------------------------------------------------------------------ */

SPECIALIZED bool read_dense(struct delta_type type, uint8_t *distances, const uint8_t *base,
                            size_t count, ztfs_bytes plain)
{
    uint32_t next[LANES][GROUPS];
    if (plain.size != count * type.width)
        return false;
    find_starts(type, next, base, count);
    FOR_EACH_IN_LANES(count,
                      from_planes(type, plain.data, count, next[lane][group_of(type, base, i)]++,
                                  distances + i * type.width));
    return true;
}

SPECIALIZED bool read_sparse(struct delta_type type, uint8_t *distances, size_t count,
                             ztfs_bytes plain)
{
    uint32_t changes;
    if (plain.size < sizeof changes)
        return false;
    memcpy(&changes, plain.data, sizeof changes);
    memset(distances, 0, count * type.width);
    size_t done = 0, next = 0;
    for (size_t at = sizeof changes + (size_t)changes * type.width; at < plain.size; at++) {
        next += plain.data[at];
        if (plain.data[at] == LONG_GAP)
            continue;
        if (next >= count || done == changes)
            return false;
        from_planes(type, plain.data + sizeof changes, changes, done++,
                    distances + next++ * type.width);
    }
    return done == changes;
}

int delta_decode(uint8_t *values, size_t size, ztfs_bytes coded, struct delta_type type,
                 ztfs_error *error)
{
    if (coded.size == 0)
        return 0;
    uint8_t kind = coded.data[0];
    if (kind == FRAME_RAW && coded.size == size + 1) {
        memcpy(values, coded.data + 1, size);
        return 0;
    }
    AUTO_FREE uint8_t *room = malloc(2 * size + 1);
    if (!room)
        return fail_memory(error);
    ztfs_bytes plain = {room, ZSTD_decompress(room, size, coded.data + 1, coded.size - 1)};
    if (ZSTD_getErrorCode(plain.size) == ZSTD_error_memory_allocation)
        return fail_memory(error);
    size_t count = size / type.width;
    bool valid =
        !ZSTD_isError(plain.size) &&
        (kind == FRAME_DENSE
             ? FOR_TYPE(type, read_dense, room + size, values, count, plain)
             : kind == FRAME_SPARSE && FOR_TYPE(type, read_sparse, room + size, count, plain));
    if (!valid)
        return fail(error, EIO, "a frame is malformed");
    convert_distances(type, values, room + size, size, false);
    return 0;
}
