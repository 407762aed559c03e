/*
 * A matrix plus the product of two thin ones.
 *
 * Every row of the result needs all of the right factor, so that is rearranged once into panels
 * of a few columns, which the cache keeps. Of the left factor, a read takes only its own rows.
 */
#include "merge.h"
#include "merge_kernels.h"
#include "storage/cache.h"

#define CHUNK 16384 /* elements of a factor that are read at once; at least LOW_RANK_MAX */

/* ---- The right factor ---------------------------------------------------------------------- */

struct panels {
    ztfs_storage storage;
    uint64_t columns, rank;
    bool transposed;
};

static int make_panels(ztfs_storage *storage, uint64_t index, void *bytes, size_t size,
                       ztfs_error *error)
{
    (void)index;
    const struct panels *panels = (const struct panels *)storage;
    uint64_t rank = panels->rank, count = rank * panels->columns, column = 0, k = 0;
    AUTO_FREE float *values = malloc(CHUNK * sizeof *values);
    if (!values)
        return fail_memory(error);
    float *out = memset(bytes, 0, size);
    for (uint64_t done = 0; done < count; done += CHUNK) {
        size_t now = min_u64(CHUNK, count - done);
        if (read_floats(storage->inner, values, done, now, error))
            return -1;
        for (size_t i = 0; i < now; i++) {
            uint64_t within = column % PANEL_COLUMNS;
            out[(column - within) * rank + k * PANEL_COLUMNS + within] = values[i];
            if (panels->transposed && ++k == rank)
                k = 0, column++;
            else if (!panels->transposed && ++column == panels->columns)
                column = 0, k++;
        }
    }
    return 0;
}

static ztfs_storage *storage_panels(ztfs_model *model, const struct low_rank *term,
                                    ztfs_error *error)
{
    static const struct storage_ops ops = {
        .encoding = "computed", .read = storage_read_blocks, .decode = make_panels};
    uint64_t count = divide_up(term->columns, PANEL_COLUMNS);
    uint64_t each = term->rank * PANEL_COLUMNS * sizeof(float);
    if (term->rank > LOW_RANK_MAX || count > RIGHT_FACTOR_MAX / each) {
        ztfs_error_set(error, EFBIG,
                       "rank %" PRIu64 " with %" PRIu64 " columns is over the limit of rank %d, or "
                       "of 256 MiB for one factor",
                       term->rank, term->columns, LOW_RANK_MAX);
        return NULL;
    }
    struct panels *panels =
        storage_new(model, sizeof *panels, &ops, term->right, count * each, error);
    if (!panels)
        return NULL;
    panels->storage.block_size = count * each;
    panels->columns = term->columns;
    panels->rank = term->rank;
    panels->transposed = term->right_transposed;
    return &panels->storage;
}

/* ---- The sum ------------------------------------------------------------------------------- */

enum { BASE, LEFT, PANELS, INPUTS };

struct sum {
    ztfs_storage storage;
    uint64_t rows, columns, rank;
    float scale;
    bool left_transposed;
};

/* `left` has room for twice the rows. */
static int read_left(const struct sum *sum, float *left, uint64_t row, size_t rows,
                     ztfs_error *error)
{
    ztfs_storage *factor = sum->storage.inputs[LEFT];
    if (!sum->left_transposed)
        return read_floats(factor, left, row * sum->rank, rows * sum->rank, error);
    float *column = left + rows * sum->rank;
    for (size_t k = 0; k < sum->rank; k++) {
        if (read_floats(factor, column, k * sum->rows + row, rows, error))
            return -1;
        for (size_t i = 0; i < rows; i++)
            left[i * sum->rank + k] = column[i];
    }
    return 0;
}

/* `out` starts at `column`. A part of a panel goes through the same kernel as a whole one. */
static void add_columns(const struct sum *sum, float *out, struct product product, uint64_t column,
                        size_t count)
{
    const struct merge_kernels *kernels = merge_kernels(0);
    const float *panels = product.panels;
    for (size_t done = 0, now; done < count; done += now) {
        size_t within = (column + done) % PANEL_COLUMNS;
        product.panels = panels + (column + done - within) * sum->rank;
        product.panel_count = within == 0 ? (count - done) / PANEL_COLUMNS : 0;
        if (product.panel_count > 0) {
            now = product.panel_count * PANEL_COLUMNS;
            kernels->add_product(out + done, sum->columns, &product);
            continue;
        }
        float spare[KERNEL_ROWS][PANEL_COLUMNS] = {0};
        now = min_u64(PANEL_COLUMNS - within, count - done);
        product.panel_count = 1;
        for (size_t row = 0; row < product.rows; row++)
            memcpy(spare[row] + within, out + row * sum->columns + done, now * sizeof *out);
        kernels->add_product((float *)spare, PANEL_COLUMNS, &product);
        for (size_t row = 0; row < product.rows; row++)
            memcpy(out + row * sum->columns + done, spare[row] + within, now * sizeof *out);
    }
}

/* `product.left` starts at the row of element `first`, and has every row of the range. */
static void add_range(const struct sum *sum, float *out, struct product product, uint64_t first,
                      size_t count)
{
    for (size_t done = 0; done < count;) {
        uint64_t column = (first + done) % sum->columns;
        size_t width = min_u64(sum->columns - column, count - done);
        product.rows = width == sum->columns ? min_u64(KERNEL_ROWS, (count - done) / width) : 1;
        add_columns(sum, out + done, product, column, width);
        product.left += product.rows * sum->rank;
        done += product.rows * width;
    }
}

static int add_term(const struct sum *sum, float *out, const float *panels, uint64_t first,
                    size_t count, ztfs_error *error)
{
    uint64_t end = first + count, end_row = divide_up(end, sum->columns);
    size_t most = min_u64(end_row - first / sum->columns, CHUNK / sum->rank);
    AUTO_FREE float *left = malloc(2 * most * sum->rank * sizeof *left);
    if (!left)
        return fail_memory(error);
    struct product product = {
        .left = left, .panels = panels, .rank = sum->rank, .scale = sum->scale};
    for (uint64_t at = first, now; at < end; at += now) {
        uint64_t row = at / sum->columns, rows = min_u64(most, end_row - row);
        now = min_u64((row + rows) * sum->columns, end) - at;
        if (read_left(sum, left, row, rows, error))
            return -1;
        add_range(sum, out + (at - first), product, at, now);
    }
    return 0;
}

static int read_sum(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                    ztfs_error *error)
{
    if (storage_read(storage->inputs[BASE], out, offset, length, error))
        return -1;
    struct block *panels =
        block_acquire(storage->inputs[PANELS], 0, storage->inputs[PANELS]->size, error);
    if (!panels)
        return -1;
    int result = add_term((const struct sum *)storage, out, (const float *)block_bytes(panels),
                          offset / sizeof(float), length / sizeof(float), error);
    block_release(panels);
    return result;
}

ztfs_storage *storage_plus_low_rank(ztfs_model *model, ztfs_storage *base,
                                    const struct low_rank *term, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "computed", .read = read_sum};
    ztfs_storage *inputs[INPUTS] = {base, term->left, storage_panels(model, term, error)};
    struct sum *sum = inputs[PANELS] ? storage_new_over(model, sizeof *sum, &ops, inputs, INPUTS,
                                                        base->size, error)
                                     : NULL;
    if (!sum)
        return NULL;
    sum->rows = term->rows;
    sum->columns = term->columns;
    sum->rank = term->rank;
    sum->scale = term->scale;
    sum->left_transposed = term->left_transposed;
    return &sum->storage;
}
