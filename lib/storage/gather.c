/*
 * A box is copied plane by plane. A plane's columns are the box's last axis; its rows are the axis
 * along which the input is contiguous, if there is one, and the plane is then a transposition.
 */
#include "gather.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/*
 * A transposition goes through a tile of so many runs of the input, which fits the fastest cache.
 * Read in place, runs that are a power of two apart would evict each other from it.
 */
#define TILE_RUNS 64
#define TILE_RUN_BYTES 256
#define CACHE_LINE 64

#define VECTOR_BYTES 16

#define ALWAYS_INLINE inline __attribute__((always_inline))

struct plane {
    size_t width;
    struct axis rows, columns;
    bool vectors;
};

static ALWAYS_INLINE void copy_each(uint8_t *out, const uint8_t *in, struct axis rows,
                                    struct axis columns, size_t width)
{
    for (size_t row = 0; row < rows.count; row++)
        for (size_t column = 0; column < columns.count; column++)
            memcpy(out + row * rows.out_step + column * width,
                   in + row * rows.in_step + column * columns.in_step, width);
}

/* Constant widths turn each memcpy into one move. */
static void copy_elements(uint8_t *out, const uint8_t *in, struct axis rows, struct axis columns,
                          size_t width)
{
    if (width == 1)
        copy_each(out, in, rows, columns, 1);
    else if (width == 2)
        copy_each(out, in, rows, columns, 2);
    else if (width == 4)
        copy_each(out, in, rows, columns, 4);
    else if (width == 8)
        copy_each(out, in, rows, columns, 8);
    else if (width == 16)
        copy_each(out, in, rows, columns, 16);
    else
        copy_each(out, in, rows, columns, width);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

static AVX2 ALWAYS_INLINE void interleave(__m256i out[2], __m256i a, __m256i b, size_t width)
{
    out[0] = width == 1   ? _mm256_unpacklo_epi8(a, b)
             : width == 2 ? _mm256_unpacklo_epi16(a, b)
             : width == 4 ? _mm256_unpacklo_epi32(a, b)
                          : _mm256_unpacklo_epi64(a, b);
    out[1] = width == 1   ? _mm256_unpackhi_epi8(a, b)
             : width == 2 ? _mm256_unpackhi_epi16(a, b)
             : width == 4 ? _mm256_unpackhi_epi32(a, b)
                          : _mm256_unpackhi_epi64(a, b);
}

/*
 * Transposes two squares of a tile, one in each half of the vectors. Interleaving the first half
 * of n vectors with the second, log2(n) times over, transposes them.
 */
static AVX2 ALWAYS_INLINE void transpose_squares(uint8_t *out, size_t out_step, const uint8_t *tile,
                                                 size_t width)
{
    const size_t side = VECTOR_BYTES / width;
    __m256i now[VECTOR_BYTES], next[VECTOR_BYTES];
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        now[i] = _mm256_loadu2_m128i((const void *)(tile + (side + i) * TILE_RUN_BYTES),
                                     (const void *)(tile + i * TILE_RUN_BYTES));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzl(side); round++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < side / 2; i++)
            interleave(&next[2 * i], now[i], now[side / 2 + i], width);
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            now[i] = next[i];
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        _mm256_storeu_si256((void *)(out + i * out_step), now[i]);
}

static AVX2 ALWAYS_INLINE void transpose_each(uint8_t *out, const uint8_t *tile, struct axis rows,
                                              size_t columns, size_t width)
{
    const size_t side = VECTOR_BYTES / width;
    for (size_t row = 0; row < rows.count; row += side)
        for (size_t column = 0; column < columns; column += 2 * side)
            transpose_squares(out + row * rows.out_step + column * width, rows.out_step,
                              tile + column * TILE_RUN_BYTES + row * width, width);
}

/* Does as many whole squares as fit, and cuts the counts down to what it did. */
static AVX2 void transpose_avx2(uint8_t *out, const uint8_t *tile, struct axis *rows,
                                struct axis *columns, size_t width)
{
    rows->count -= rows->count % (VECTOR_BYTES / width);
    columns->count -= columns->count % (2 * VECTOR_BYTES / width);
    if (width == 1)
        transpose_each(out, tile, *rows, columns->count, 1);
    else if (width == 2)
        transpose_each(out, tile, *rows, columns->count, 2);
    else if (width == 4)
        transpose_each(out, tile, *rows, columns->count, 4);
    else
        transpose_each(out, tile, *rows, columns->count, 8);
}
#endif

static struct axis with_count(struct axis axis, uint64_t count)
{
    axis.count = count;
    return axis;
}

static void empty_tile(uint8_t *out, const uint8_t *tile, struct axis rows, size_t runs,
                       const struct plane *plane)
{
    size_t width = plane->width;
    struct axis columns = {runs, TILE_RUN_BYTES, width};
    struct axis done_rows = with_count(rows, 0), done_columns = columns;
#ifdef __x86_64__
    if (plane->vectors) {
        done_rows = rows;
        transpose_avx2(out, tile, &done_rows, &done_columns, width);
    }
#endif
    if (done_columns.count < runs)
        copy_elements(out + done_columns.count * width, tile + done_columns.count * TILE_RUN_BYTES,
                      done_rows, with_count(columns, runs - done_columns.count), width);
    if (done_rows.count < rows.count)
        copy_elements(out + done_rows.count * rows.out_step, tile + done_rows.count * width,
                      with_count(rows, rows.count - done_rows.count), columns, width);
}

/* `left` runs remain in the plane. The processor would not foresee the jumps between them. */
static void fill_tile(uint8_t *tile, const uint8_t *in, size_t run_bytes, size_t step, size_t left)
{
    const size_t ahead = TILE_RUNS / 4;
    for (size_t run = 0; run < min_u64(left, TILE_RUNS); run++) {
        for (size_t at = 0; at < run_bytes && run + ahead < left; at += CACHE_LINE)
            __builtin_prefetch(in + (run + ahead) * step + at, 0, 1);
        memcpy(tile + run * TILE_RUN_BYTES, in + run * step, run_bytes);
    }
}

static void transpose(uint8_t *out, const uint8_t *in, const struct plane *plane)
{
    _Alignas(CACHE_LINE) uint8_t tile[TILE_RUNS * TILE_RUN_BYTES];
    const size_t width = plane->width, tile_rows = TILE_RUN_BYTES / width;
    const struct axis rows = plane->rows, columns = plane->columns;
    for (size_t row = 0; row < rows.count; row += tile_rows) {
        struct axis band = with_count(rows, min_u64(tile_rows, rows.count - row));
        for (size_t column = 0; column < columns.count; column += TILE_RUNS) {
            size_t left = columns.count - column;
            fill_tile(tile, in + row * width + column * columns.in_step, band.count * width,
                      columns.in_step, left);
            empty_tile(out + row * rows.out_step + column * width, tile, band,
                       min_u64(left, TILE_RUNS), plane);
        }
    }
}

static void copy_plane(uint8_t *out, const uint8_t *in, const struct plane *plane)
{
    const struct axis rows = plane->rows, columns = plane->columns;
    size_t width = plane->width;
    if (columns.in_step == width)
        for (size_t row = 0; row < rows.count; row++)
            memcpy(out + row * rows.out_step, in + row * rows.in_step, columns.count * width);
    else if (rows.in_step == width && rows.count * width >= VECTOR_BYTES && columns.in_step)
        transpose(out, in, plane);
    else
        copy_elements(out, in, rows, columns, width);
}

static void copy_planes(uint8_t *out, const uint8_t *in, const struct axis *outer, size_t rank,
                        const struct plane *plane)
{
    if (rank == 0) {
        copy_plane(out, in, plane);
        return;
    }
    for (size_t i = 0; i < outer->count; i++)
        copy_planes(out + i * outer->out_step, in + i * outer->in_step, outer + 1, rank - 1, plane);
}

size_t find_transposed_axis(const struct axis *axes, size_t rank, size_t width)
{
    uint64_t last_step = axes[rank - 1].in_step;
    for (size_t i = 0; i + 1 < rank && last_step > width; i++)
        if (axes[i].in_step == width && axes[i].count > 1)
            return i;
    return rank;
}

static void gather_with(uint8_t *out, const uint8_t *in, const struct box *box, bool vectors)
{
    size_t last = box->rank - 1;
    size_t row_axis = find_transposed_axis(box->axes, box->rank, box->width);
    if (row_axis == box->rank)
        row_axis = last - 1;
    struct plane plane = {box->width, {.count = 1}, box->axes[last], vectors};
    struct axis outer[ZTFS_MAX_RANK];
    size_t outer_rank = 0;
    for (size_t i = 0; i < last; i++)
        if (i == row_axis)
            plane.rows = box->axes[i];
        else if (box->axes[i].count > 1)
            outer[outer_rank++] = box->axes[i];
    copy_planes(out, in, outer, outer_rank, &plane);
}

void gather(uint8_t *out, const uint8_t *in, const struct box *box)
{
    bool vectors = false;
#ifdef __x86_64__
    vectors = 8 % box->width == 0 && __builtin_cpu_supports("avx2");
#endif
    gather_with(out, in, box, vectors);
}

void gather_portably(uint8_t *out, const uint8_t *in, const struct box *box)
{
    gather_with(out, in, box, false);
}
