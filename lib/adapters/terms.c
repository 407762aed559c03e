/* The arithmetic of a change: trained rows, and the products of some rows of the factors. */
#include "changes.h"
#include "numeric/floats.h"
#include "numeric/merge.h"

#include <math.h>

/* Some elements of a tensor of the adapter. */
struct matrix {
    const ztfs_object *object;
    uint64_t first, rows, columns, row_step, column_step;
};

struct term_product {
    struct matrix left, right;
};

/* A tensor's new values, as runs of its elements. */
struct term_runs {
    ztfs_model *model;
    ztfs_storage *start; /* gives what lies between the runs */
    uint64_t end;
    ztfs_storage **items;
    size_t count, capacity;
};

static struct matrix transposed(struct matrix m)
{
    return (struct matrix){m.object, m.first, m.columns, m.rows, m.column_step, m.row_step};
}

static struct term_product flipped(struct term_product product)
{
    return (struct term_product){transposed(product.right), transposed(product.left)};
}

static struct matrix dense(const ztfs_object *object, uint64_t first, uint64_t rows,
                           uint64_t columns)
{
    return (struct matrix){object, first, rows, columns, columns, 1};
}

/* Outputs by inputs. */
static struct term_product product_of(enum adapter_kind kind, const struct lora_module *module,
                                      uint64_t expert)
{
    const ztfs_object *down = module->pieces[PIECE_DOWN], *up = module->pieces[PIECE_UP];
    uint64_t rank = module->rank, experts = module->experts;
    uint64_t inputs = inputs_of(module), outputs = outputs_of(module);
    struct term_product product = {dense(up, expert * outputs * rank, outputs, rank),
                                   dense(down, expert * rank * inputs, rank, inputs)};
    if (kind == ADAPTER_MLX)
        product.left = transposed(dense(up, 0, rank, outputs));
    else if (kind != ADAPTER_GGUF) /* PEFT has the expert as the last index here */
        product.left = (struct matrix){up, expert, outputs, rank, rank * experts, experts};
    if (kind == ADAPTER_MLX || (kind == ADAPTER_GGUF && module->embedding))
        product.right = transposed(dense(down, 0, inputs, rank));
    return product;
}

static ztfs_storage *matrix_values(ztfs_model *model, struct matrix m, bool *is_transposed,
                                   ztfs_error *error)
{
    bool upright = m.column_step == 1 && m.row_step == m.columns;
    *is_transposed = !upright && m.row_step == 1 && m.column_step == m.rows;
    ztfs_storage *all = storage_values(model, m.object, error);
    if (!all || upright || *is_transposed)
        return all ? storage_slice(model, all, m.first * sizeof(float),
                                   m.rows * m.columns * sizeof(float), error)
                   : NULL;
    /* Gathering the stored elements first spares converting those of all other experts. */
    ztfs_object *some = model_copy(model, m.object, sizeof *some);
    ztfs_part *part = model_copy(model, m.object->parts, sizeof *part);
    const uint64_t *shape = model_copy(model, (uint64_t[]){m.rows, m.columns}, 2 * sizeof *shape);
    if (!some || !part || !shape) {
        (void)fail_memory(error);
        return NULL;
    }
    size_t width = part->storage->size / elements_of(m.object);
    if (!is_dense(m.object) || width == 0) {
        ztfs_error_set(error, ENOTSUP, "'%.200s' must be a plain tensor", m.object->name);
        return NULL;
    }
    bool reordered;
    part->storage = storage_strided(model, part->storage, width, m.first, shape,
                                    (uint64_t[]){m.row_step, m.column_step}, 2, &reordered, error);
    if (!part->storage)
        return NULL;
    part->nbytes = part->storage->size;
    part->digest = NULL;
    some->parts = part;
    some->shape = shape;
    some->rank = 2;
    return storage_values(model, some, error);
}

/* ---- Runs ---------------------------------------------------------------------------------- */

static ztfs_storage *elements_at(ztfs_model *model, ztfs_storage *values, uint64_t first,
                                 uint64_t count, ztfs_error *error)
{
    return first == 0 && count * sizeof(float) == values->size
               ? values
               : storage_slice(model, values, first * sizeof(float), count * sizeof(float), error);
}

static int push(struct term_runs *runs, ztfs_storage *run, ztfs_error *error)
{
    if (!run)
        return -1;
    if (!array_grow((void *)&runs->items, &runs->capacity, runs->count, sizeof(ztfs_storage *)))
        return fail_memory(error);
    runs->items[runs->count++] = run;
    runs->end += run->size / sizeof(float);
    return 0;
}

static int skip_to(struct term_runs *runs, uint64_t first, ztfs_error *error)
{
    return first > runs->end
               ? push(runs,
                      elements_at(runs->model, runs->start, runs->end, first - runs->end, error),
                      error)
               : 0;
}

/* Frees the runs, whatever `result` is. */
static int finish(ztfs_storage **out, struct term_runs *runs, int result, ztfs_error *error)
{
    if (result == 0)
        result = skip_to(runs, runs->start->size / sizeof(float), error);
    if (result == 0)
        *out = runs->count == 1 ? runs->items[0]
                                : storage_concat(runs->model, runs->items, runs->count, error);
    free((void *)runs->items);
    return result || !*out ? -1 : 0;
}

/* ---- Trained rows -------------------------------------------------------------------------- */

struct term_row {
    uint64_t index, source;
};

static int by_index(const void *a, const void *b)
{
    uint64_t first = ((const struct term_row *)a)->index,
             second = ((const struct term_row *)b)->index;
    return (first > second) - (first < second);
}

/* Rows just past the end are tokens that were added. */
static int put_rows(struct term_runs *runs, ztfs_object *like, const struct saved_tensor *trained,
                    ztfs_error *error)
{
    const ztfs_object *object = trained->object;
    if (like->rank != 2 || like->shape[1] != object->shape[1])
        return refuse_shape(object, like, error);
    uint64_t count = object->shape[0], shape[2] = {like->shape[0], like->shape[1]};
    AUTO_FREE struct term_row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *index = json_array_get(trained->indices, i);
        rows[i] = (struct term_row){
            json_is_integer(index) ? (uint64_t)json_integer_value(index) : UINT64_MAX, i};
    }
    qsort(rows, count, sizeof *rows, by_index);
    ztfs_storage *values = storage_values(runs->model, object, error);
    for (size_t i = 0; values && i < count; i++) {
        if (rows[i].index > shape[0] || (i > 0 && rows[i].index == rows[i - 1].index))
            return fail(error, EINVAL,
                        "trainable_token_indices must name different rows of '%.200s', which has "
                        "%" PRIu64,
                        like->name, like->shape[0]);
        shape[0] += rows[i].index == shape[0];
        if (skip_to(runs, rows[i].index * shape[1], error) ||
            push(runs, elements_at(runs->model, values, rows[i].source * shape[1], shape[1], error),
                 error))
            return -1;
    }
    if (!values)
        return -1;
    return (like->shape = model_copy(runs->model, shape, sizeof shape)) ? 0 : fail_memory(error);
}

/* ---- Terms --------------------------------------------------------------------------------- */

static ztfs_storage *plus_product(const struct changes *changes, ztfs_storage *values,
                                  const struct lora_module *module, struct low_rank term,
                                  ztfs_error *error)
{
    term.scale = (float)(changes->strength * module->scale);
    if (!isfinite(term.scale)) {
        ztfs_error_set(error, ERANGE, "the scale of '%.200s' overflows", module->path);
        return NULL;
    }
    return storage_plus_low_rank(changes->model, values, &term, error);
}

/* A bias is one row, to which the adapter's is added as a product of rank 1. */
static int add_bias(struct term_runs *runs, const struct changes *changes, const struct term *term,
                    const ztfs_object *like, ztfs_error *error)
{
    static const float one = 1;
    const ztfs_object *bias = term->module->pieces[PIECE_UP_BIAS];
    if (!bytes_equal(shape_bytes(bias), shape_bytes(like)))
        return refuse_shape(bias, like, error);
    struct low_rank sum = {.rows = 1, .columns = elements_of(like), .rank = 1};
    if (!(sum.left = storage_memory(runs->model, (ztfs_bytes){(const uint8_t *)&one, sizeof one},
                                    error)) ||
        !(sum.right = storage_values(runs->model, bias, error)))
        return -1;
    return push(runs, plus_product(changes, runs->start, term->module, sum, error), error);
}

/* The loader moves the odd rows behind the even ones, so the factor's halves are interleaved. */
static ztfs_storage *interleaved(ztfs_model *model, ztfs_storage *left, struct low_rank *sum,
                                 ztfs_error *error)
{
    uint64_t half = sum->rows / 2, row_step = sum->left_transposed ? 1 : sum->rank;
    uint64_t steps[] = {row_step, half * row_step, sum->left_transposed ? sum->rows : 1};
    bool reordered;
    sum->left_transposed = false;
    return storage_strided(model, left, sizeof(float), 0, (uint64_t[]){half, 2, sum->rank}, steps,
                           3, &reordered, error);
}

static int add_matrix(struct term_runs *runs, const struct changes *changes,
                      const struct term *term, const struct frame *frame, uint64_t matrix,
                      ztfs_error *error)
{
    const struct lora_module *module = term->module;
    enum conversion conversion = term->slot->conversion;
    uint64_t expert = conversion == CONVERT_STACK ? term->slot->expert
                      : term->slot->within        ? 0
                                                  : matrix;
    struct term_product product = product_of(changes->adapter.kind, module, expert);
    bool flip = frame->flipped != (conversion == CONVERT_TRANSPOSE);
    if (flip)
        product = flipped(product);
    product.left.first += frame->first_loaded_row * product.left.row_step;
    product.left.rows = frame->row_count;

    struct low_rank sum = {
        .rows = frame->row_count, .columns = frame->columns, .rank = module->rank};
    uint64_t first = (matrix * frame->rows + frame->first_row) * frame->columns;
    ztfs_storage *values, *lengths;
    if (skip_to(runs, first, error) ||
        !(sum.left = matrix_values(runs->model, product.left, &sum.left_transposed, error)) ||
        !(sum.right = matrix_values(runs->model, product.right, &sum.right_transposed, error)) ||
        (conversion == CONVERT_INTERLEAVE &&
         !(sum.left = interleaved(runs->model, sum.left, &sum, error))) ||
        !(values = elements_at(runs->model, runs->start, first, sum.rows * sum.columns, error)) ||
        !(values = plus_product(changes, values, module, sum, error)))
        return -1;
    if (!module->pieces[PIECE_MAGNITUDE])
        return push(runs, values, error);

    /* mlx-lm gives each token of an embedding a length, where PEFT gives each output one. */
    bool by_column = flip && !is_mlx_embedding(changes, term->slot);
    uint64_t count = by_column ? sum.columns : sum.rows;
    bool joined = conversion == CONVERT_STACK || conversion == CONVERT_JOIN;
    if (elements_of(module->pieces[PIECE_MAGNITUDE]) != (joined ? frame->loaded_rows : count) ||
        (joined && by_column))
        return fail(error, EINVAL, "'%.200s' does not fit it",
                    module->pieces[PIECE_MAGNITUDE]->name);
    if (!(lengths = storage_values(runs->model, module->pieces[PIECE_MAGNITUDE], error)) ||
        !(lengths = elements_at(runs->model, lengths, frame->first_loaded_row, count, error)))
        return -1;
    return push(runs, storage_normalized(runs->model, values, lengths, by_column, error), error);
}

static int add_term(struct term_runs *runs, const struct changes *changes, const struct term *term,
                    const ztfs_object *like, ztfs_error *error)
{
    if (term->is_bias)
        return add_bias(runs, changes, term, like, error);
    struct frame frame;
    if (term_locate(&frame, changes, term, like, error))
        return -1;
    uint64_t first = term->slot->within ? term->slot->expert : 0;
    uint64_t end = term->slot->within ? first + 1 : frame.matrices;
    for (uint64_t matrix = first; matrix < end; matrix++)
        if (add_matrix(runs, changes, term, &frame, matrix, error))
            return fail_within(error, "'%.200s'", like->name);
    return 0;
}

int change_apply(ztfs_storage **values, ztfs_object *like, struct changes *changes,
                 const struct change *change, ztfs_error *error)
{
    struct term_runs runs = {.model = changes->model, .start = *values};
    if (change->rows && finish(values, &runs, put_rows(&runs, like, change->rows, error), error))
        return -1;
    if (!change->terms)
        return 0;
    runs = (struct term_runs){.model = changes->model, .start = *values};
    int result = 0;
    for (const struct term *term = change->terms; term && result == 0; term = term->next)
        result = add_term(&runs, changes, term, like, error);
    return finish(values, &runs, result, error);
}
