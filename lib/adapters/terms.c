/*
 * The arithmetic of a change. A module's product has the shape of a loaded tensor, and a stored
 * one may be a part of that, several of them, or its transpose. Each is some rows of the factors.
 */
#include "changes.h"
#include "numeric/floats.h"
#include "numeric/merge.h"

#include <math.h>

/* Some elements of a tensor of the adapter. */
struct matrix {
    const ztfs_object *object;
    uint64_t first, rows, columns, row_step, column_step;
};

struct product {
    struct matrix left, right;
};

/* A tensor's new values, as runs of its elements. */
struct runs {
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

static struct product flipped(struct product product)
{
    return (struct product){transposed(product.right), transposed(product.left)};
}

static struct matrix dense(const ztfs_object *object, uint64_t first, uint64_t rows,
                           uint64_t columns)
{
    return (struct matrix){object, first, rows, columns, columns, 1};
}

/* Outputs by inputs. The inputs of a convolution are its channels times its kernel. */
static struct product product_of(enum adapter_kind kind, const struct lora_module *module,
                                 uint64_t expert)
{
    const ztfs_object *down = module->pieces[PIECE_DOWN], *up = module->pieces[PIECE_UP];
    uint64_t rank = module->rank, experts = module->experts;
    uint64_t inputs = elements_of(down) / experts / rank,
             outputs = elements_of(up) / experts / rank;
    struct product product = {dense(up, expert * outputs * rank, outputs, rank),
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

static int push(struct runs *runs, ztfs_storage *run, ztfs_error *error)
{
    if (!run)
        return -1;
    if (!array_grow((void *)&runs->items, &runs->capacity, runs->count, sizeof *runs->items))
        return fail_memory(error);
    runs->items[runs->count++] = run;
    runs->end += run->size / sizeof(float);
    return 0;
}

static int skip_to(struct runs *runs, uint64_t first, ztfs_error *error)
{
    return first > runs->end
               ? push(runs,
                      elements_at(runs->model, runs->start, runs->end, first - runs->end, error),
                      error)
               : 0;
}

/* Frees the runs, whatever `result` is. */
static int finish(ztfs_storage **out, struct runs *runs, int result, ztfs_error *error)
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

struct row {
    uint64_t index, source;
};

static int by_index(const void *a, const void *b)
{
    uint64_t first = ((const struct row *)a)->index, second = ((const struct row *)b)->index;
    return (first > second) - (first < second);
}

/* Rows just past the end are tokens that were added. */
static int put_rows(struct runs *runs, ztfs_object *like, const struct saved_tensor *trained,
                    ztfs_error *error)
{
    const ztfs_object *object = trained->object;
    if (like->rank != 2 || like->shape[1] != object->shape[1])
        return refuse_shape(object, like, error);
    uint64_t count = object->shape[0], shape[2] = {like->shape[0], like->shape[1]};
    AUTO_FREE struct row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *index = json_array_get(trained->indices, i);
        rows[i] = (struct row){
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

/* ---- Which way round ----------------------------------------------------------------------- */

/* Where a term goes. The stored tensor is `matrices` of `rows` by `columns`. */
struct frame {
    uint64_t matrices, rows, columns;
    uint64_t first_row, row_count;        /* that it changes in a stored matrix */
    uint64_t loaded_rows, loaded_columns; /* which its product must have */
    uint64_t first_loaded_row;
};

static bool find_frame(struct frame *out, const struct term *term, const ztfs_object *like)
{
    const struct slot *slot = term->slot;
    const struct lora_module *module = term->module;
    bool stacked = like->rank == 3 && (module->is_parameter || module->experts > 1 || slot->within);
    if (like->rank < 2 || elements_of(like) == 0)
        return false;
    uint64_t matrices = stacked ? like->shape[0] : 1, rows = like->shape[stacked];
    uint64_t columns = elements_of(like) / matrices / rows;
    *out = (struct frame){matrices, rows, columns, 0, rows, rows, columns, 0};
    if (slot->within || slot->conversion == CONVERT_CHUNK) {
        out->loaded_rows = out->row_count = rows / slot->parts;
        out->first_row = slot->part * out->row_count;
        return rows % slot->parts == 0 && stacked == slot->within && slot->expert < matrices;
    }
    if (slot->conversion == CONVERT_STACK) {
        out->loaded_rows = rows * slot->parts;
        out->first_loaded_row = rows * slot->part;
        return !stacked && slot->expert < module->experts;
    }
    for (const struct slot *it = term->siblings; slot->conversion == CONVERT_JOIN && it;
         it = it->next) {
        uint64_t more = it != slot && it->object->rank > 0 ? it->object->shape[0] : 0;
        out->loaded_rows += more;
        out->first_loaded_row += it->part < slot->part ? more : 0;
    }
    if (slot->conversion == CONVERT_TRANSPOSE) {
        out->loaded_rows = columns;
        out->loaded_columns = rows;
    }
    return matrices == module->experts && (stacked || slot->conversion != CONVERT_INTERLEAVE);
}

enum { UPRIGHT = 1, FLIPPED = 2, EITHER = UPRIGHT | FLIPPED };

static unsigned ways_that_fit(const struct changes *changes, const struct term *term,
                              const ztfs_object *like, struct frame *frame)
{
    if (!find_frame(frame, term, like))
        return 0;
    struct product product = product_of(changes->adapter.kind, term->module, 0);
    uint64_t outputs = product.left.rows, inputs = product.right.columns;
    bool is_matrix = like->rank == 2 || frame->matrices > 1;
    const ztfs_object *down = term->module->pieces[PIECE_DOWN];
    if (!is_matrix && down->shape[1] != like->shape[1] && down->shape[1] != frame->columns)
        return 0;
    return (outputs == frame->loaded_rows && inputs == frame->loaded_columns ? UPRIGHT : 0) |
           (is_matrix && inputs == frame->loaded_rows && outputs == frame->loaded_columns ? FLIPPED
                                                                                          : 0);
}

/* The ways in which factors that are not square fit, among the layers of one list. */
struct layout {
    unsigned ways;
    struct table_link link;
};

enum { LAYOUT_OF_LIST, LAYOUT_OF_ALL, LAYOUT_OF_EXPERTS };

static struct table_key list_key(const struct lora_module *module)
{
    if (module->experts > 1)
        return key_of_number(LAYOUT_OF_EXPERTS);
    size_t length = strcspn(module->path, "0123456789");
    return (struct table_key){LAYOUT_OF_LIST,
                              {(const uint8_t *)module->path, module->path[length] ? length : 0}};
}

static unsigned ways_seen(const struct changes *changes, struct table_key key)
{
    const struct layout *layout = table_find(&changes->layouts, key);
    return layout ? layout->ways : 0;
}

static int see(struct changes *changes, struct table_key key, unsigned way, ztfs_error *error)
{
    struct layout *layout = table_find(&changes->layouts, key);
    if (!layout && !(layout = arena_alloc(&changes->places.arena, sizeof *layout)))
        return fail_memory(error);
    if (!layout->ways)
        table_add(&changes->layouts, &layout->link, key, layout);
    layout->ways |= way;
    return 0;
}

int changes_learn_layouts(struct changes *changes, ztfs_error *error)
{
    for (const struct change *change = changes->first; change; change = change->next) {
        const struct term *term = change->terms;
        struct frame frame;
        if (!term || !change->base || term->is_bias || term->module->embedding)
            continue;
        unsigned way = ways_that_fit(changes, term, change->base, &frame);
        if ((way == UPRIGHT || way == FLIPPED) &&
            (see(changes, list_key(term->module), way, error) ||
             see(changes, key_of_number(LAYOUT_OF_ALL), way, error)))
            return -1;
    }
    return 0;
}

static bool are_experts_transposed(const struct slot *slot)
{
    const struct family *family = slot->submodel->family;
    for (const struct experts *it = family ? family->experts : NULL; it && it->name; it++)
        if (slot_is(slot, it->name))
            return it->transposed;
    return false;
}

/* Gives EITHER where it cannot be told. */
static unsigned choose_way(const struct changes *changes, const struct term *term, unsigned fitting)
{
    const struct lora_module *module = term->module;
    const struct slot *slot = term->slot;
    const struct family *family = slot->submodel->guessed ? NULL : slot->submodel->family;
    enum adapter_kind kind = changes->adapter.kind;
    unsigned seen = ways_seen(changes, list_key(module));
    if (module->embedding || (kind == ADAPTER_MLX && slot->submodel->family &&
                              slot_is(slot, slot->submodel->family->embedding)))
        return fitting & FLIPPED;
    if (kind != ADAPTER_PEFT && kind != ADAPTER_MLX)
        return fitting & UPRIGHT;
    /* Older versions of PEFT take all experts for transposed ones. */
    if (module->experts > 1 || slot->within)
        return fitting != EITHER                                 ? fitting
               : are_experts_transposed(slot) || seen == FLIPPED ? FLIPPED
                                                                 : UPRIGHT;
    if (module->is_parameter)
        return fitting & UPRIGHT;
    if (family)
        return fitting & (family_is_transposed(family, slot_name(slot)) ? FLIPPED : UPRIGHT);
    if (fitting != EITHER || seen)
        return fitting == EITHER ? seen : fitting;
    /* PEFT goes by each layer's class, and fan_in_fan_out records only the last that it met. */
    seen = ways_seen(changes, key_of_number(LAYOUT_OF_ALL));
    if (!seen)
        return peft_flag(&changes->adapter, "fan_in_fan_out") ? FLIPPED : UPRIGHT;
    return seen & FLIPPED || peft_flag(&changes->adapter, "fan_in_fan_out") ? EITHER : UPRIGHT;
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
static int add_bias(struct runs *runs, const struct changes *changes, const struct term *term,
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

static int add_matrix(struct runs *runs, const struct changes *changes, const struct term *term,
                      const struct frame *frame, uint64_t matrix, bool flip, ztfs_error *error)
{
    const struct lora_module *module = term->module;
    enum conversion conversion = term->slot->conversion;
    uint64_t expert = conversion == CONVERT_STACK ? term->slot->expert
                      : term->slot->within        ? 0
                                                  : matrix;
    struct product product = product_of(changes->adapter.kind, module, expert);
    flip ^= conversion == CONVERT_TRANSPOSE;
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
    bool by_column = flip && !(changes->adapter.kind == ADAPTER_MLX &&
                               slot_is(term->slot, term->slot->submodel->family
                                                       ? term->slot->submodel->family->embedding
                                                       : NULL));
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

/* Every matrix that the module is for must be stored. The first of them answers for all. */
static int check_siblings(const struct term *term, ztfs_error *error)
{
    const struct slot *slot = term->slot;
    if (slot != term->siblings ||
        (slot->conversion != CONVERT_STACK && slot->conversion != CONVERT_JOIN))
        return 0;
    uint64_t count = 0;
    for (const struct slot *it = slot; it; it = it->next)
        count++;
    if (count == term->module->experts * slot->parts)
        return 0;
    return fail(error, EINVAL,
                "'%.200s' is for %" PRIu64
                " experts of %zu tensors each, but the model has %" PRIu64 " such tensors",
                term->module->path, term->module->experts, slot->parts, count);
}

static int add_term(struct runs *runs, const struct changes *changes, const struct term *term,
                    const ztfs_object *like, ztfs_error *error)
{
    if (term->is_bias)
        return add_bias(runs, changes, term, like, error);
    const struct lora_module *module = term->module;
    if (check_siblings(term, error))
        return -1;
    struct frame frame;
    unsigned way = choose_way(changes, term, ways_that_fit(changes, term, like, &frame));
    if (way == EITHER)
        return fail(error, ENOTSUP,
                    "'%.200s' is square, and ztfs cannot tell whether this architecture stores it "
                    "transposed, as it does other layers",
                    like->name);
    if (way == 0)
        return fail(error, EINVAL,
                    "the factors of '%.200s', %s by %s, do not fit the shape of '%.200s', %s",
                    module->path, SHAPE_TEXT(module->pieces[PIECE_UP]),
                    SHAPE_TEXT(module->pieces[PIECE_DOWN]), like->name, SHAPE_TEXT(like));
    uint64_t first = term->slot->within ? term->slot->expert : 0;
    uint64_t end = term->slot->within ? first + 1 : frame.matrices;
    for (uint64_t matrix = first; matrix < end; matrix++)
        if (add_matrix(runs, changes, term, &frame, matrix, way == FLIPPED, error))
            return fail_within(error, "'%.200s'", like->name);
    return 0;
}

int change_apply(ztfs_storage **values, ztfs_object *like, struct changes *changes,
                 const struct change *change, ztfs_error *error)
{
    struct runs runs = {.model = changes->model, .start = *values};
    if (change->rows && finish(values, &runs, put_rows(&runs, like, change->rows, error), error))
        return -1;
    if (!change->terms)
        return 0;
    runs = (struct runs){.model = changes->model, .start = *values};
    int result = 0;
    for (const struct term *term = change->terms; term && result == 0; term = term->next)
        result = add_term(&runs, changes, term, like, error);
    return finish(values, &runs, result, error);
}
