/* A matrix whose rows, or columns, are scaled to given lengths. Each factor is worked out once. */
#include "merge.h"
#include "merge_kernels.h"

#include <math.h>
#include <stdatomic.h>

#define CHUNK 32768            /* elements read at once; a multiple of SQUARE_SUMS */
#define LENGTHS_MAX (16 * MIB) /* in bytes */
#define UNKNOWN 0              /* a row's factor that really is 0 is merely worked out again */

enum { MATRIX, LENGTHS, INPUTS };

struct normalized {
    ztfs_storage storage;
    uint64_t columns;
    bool by_column;
    pthread_mutex_t lock;       /* guards the making of the two below */
    _Atomic float *row_factors; /* filled as rows are read */
    float *column_factors;
};

static uint64_t length_count(const struct normalized *self)
{
    return self->storage.inputs[LENGTHS]->size / sizeof(float);
}

/* ---- By column ----------------------------------------------------------------------------- */

static int measure_columns(const struct normalized *self, float *factors, ztfs_error *error)
{
    AUTO_FREE double *sums = calloc(self->columns, sizeof *sums);
    AUTO_FREE float *values = malloc(CHUNK * sizeof *values);
    if (!sums || !values)
        return fail_memory(error);
    ztfs_storage *matrix = self->storage.inputs[MATRIX];
    uint64_t count = matrix->size / sizeof(float), column = 0;
    for (uint64_t done = 0; done < count; done += CHUNK) {
        size_t now = min_u64(CHUNK, count - done);
        if (read_floats(matrix, values, done, now, error))
            return -1;
        for (size_t i = 0; i < now; i++) {
            sums[column] += (double)values[i] * values[i];
            column = column + 1 == self->columns ? 0 : column + 1;
        }
    }
    if (read_floats(self->storage.inputs[LENGTHS], factors, 0, self->columns, error))
        return -1;
    for (size_t i = 0; i < self->columns; i++)
        factors[i] = (float)(factors[i] / sqrt(sums[i]));
    return 0;
}

static void scale_columns(const struct normalized *self, float *out, uint64_t first, size_t count)
{
    for (size_t i = 0, column = first % self->columns; i < count; i++) {
        out[i] *= self->column_factors[column];
        column = column + 1 == self->columns ? 0 : column + 1;
    }
}

/* ---- By row -------------------------------------------------------------------------------- */

static int add_stored_row(const struct normalized *self, double sums[SQUARE_SUMS], uint64_t row,
                          ztfs_error *error)
{
    AUTO_FREE float *values = malloc(min_u64(CHUNK, self->columns) * sizeof *values);
    if (!values)
        return fail_memory(error);
    for (uint64_t done = 0; done < self->columns; done += CHUNK) {
        size_t now = min_u64(CHUNK, self->columns - done);
        if (read_floats(self->storage.inputs[MATRIX], values, row * self->columns + done, now,
                        error))
            return -1;
        merge_kernels(0)->add_squares(sums, values, now);
    }
    return 0;
}

/* `whole` is the row's values if the caller has them all, or NULL. */
static int measure_row(const struct normalized *self, float *factor, uint64_t row,
                       const float *whole, ztfs_error *error)
{
    double sums[SQUARE_SUMS] = {0}, total = 0;
    if (whole)
        merge_kernels(0)->add_squares(sums, whole, self->columns);
    else if (add_stored_row(self, sums, row, error))
        return -1;
    for (size_t i = 0; i < SQUARE_SUMS; i++)
        total += sums[i];
    if (read_floats(self->storage.inputs[LENGTHS], factor, row, 1, error))
        return -1;
    self->row_factors[row] = *factor = (float)(*factor / sqrt(total));
    return 0;
}

static int scale_rows(const struct normalized *self, float *out, uint64_t first, size_t count,
                      ztfs_error *error)
{
    for (size_t done = 0, now; done < count; done += now) {
        uint64_t row = (first + done) / self->columns;
        now = min_u64((row + 1) * self->columns - (first + done), count - done);
        float factor = self->row_factors[row];
        if (factor == UNKNOWN &&
            measure_row(self, &factor, row, now == self->columns ? out + done : NULL, error))
            return -1;
        merge_kernels(0)->scale(out + done, factor, now);
    }
    return 0;
}

/* ---- The storage --------------------------------------------------------------------------- */

static int make_factors(struct normalized *self, ztfs_error *error)
{
    if (self->row_factors || self->column_factors)
        return 0;
    if (!self->by_column) {
        self->row_factors = calloc(length_count(self), sizeof *self->row_factors);
        return self->row_factors ? 0 : fail_memory(error);
    }
    AUTO_FREE float *factors = malloc(self->columns * sizeof *factors);
    if (!factors)
        return fail_memory(error);
    if (measure_columns(self, factors, error))
        return -1;
    self->column_factors = factors;
    factors = NULL;
    return 0;
}

static int read_normalized(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                           ztfs_error *error)
{
    struct normalized *self = (struct normalized *)storage;
    pthread_mutex_lock(&self->lock);
    int result = make_factors(self, error);
    pthread_mutex_unlock(&self->lock);
    if (result || storage_read(storage->inputs[MATRIX], out, offset, length, error))
        return -1;
    if (!self->by_column)
        return scale_rows(self, out, offset / sizeof(float), length / sizeof(float), error);
    scale_columns(self, out, offset / sizeof(float), length / sizeof(float));
    return 0;
}

static bool same_direction(const ztfs_storage *a, const ztfs_storage *b)
{
    return ((const struct normalized *)a)->by_column == ((const struct normalized *)b)->by_column;
}

static void destroy_normalized(ztfs_storage *storage)
{
    struct normalized *self = (struct normalized *)storage;
    pthread_mutex_destroy(&self->lock);
    free((void *)self->row_factors);
    free(self->column_factors);
}

ztfs_storage *storage_normalized(ztfs_model *model, ztfs_storage *matrix, ztfs_storage *lengths,
                                 bool by_column, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "computed",
                                           .read = read_normalized,
                                           .same = same_direction,
                                           .destroy = destroy_normalized};
    if (lengths->size > LENGTHS_MAX) {
        ztfs_error_set(error, EFBIG, "it has more than the limit of %" PRIu64 " magnitudes",
                       LENGTHS_MAX / sizeof(float));
        return NULL;
    }
    ztfs_storage *inputs[INPUTS] = {matrix, lengths};
    struct normalized *self =
        storage_new_over(model, sizeof *self, &ops, inputs, INPUTS, matrix->size, error);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->by_column = by_column;
    self->columns = by_column ? length_count(self) : matrix->size / lengths->size;
    return &self->storage;
}
