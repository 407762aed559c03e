/*
 * The few things that are done to tensors. Each stacks a storage, so nothing is computed until it
 * is read. Bytes are moved as they are, also quantized ones, unless that would cut a block.
 */
#include "model/ggml_types.h"
#include "numeric/codec.h"
#include "steps/cast.h"
#include "translation.h"

#include <math.h>

void array_set(struct translation *how, struct array *array, ztfs_storage *storage)
{
    if (translation_check(how, !storage))
        array->storage = storage;
}

static uint64_t elements_from(const struct array *array, size_t axis)
{
    uint64_t count = 1;
    for (; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

struct array array_of(struct translation *how, const ztfs_object *object)
{
    struct array array = {.name = object->name, .codec = codec_of(object)};
    if (object->rank == 0 || object->rank > ARRAY_MAX_RANK || elements_of(object) == 0 ||
        object->part_count != 1)
        translation_refuse(how, "'%.200s' has the shape %s, which llama.cpp cannot use",
                           object->name, SHAPE_TEXT(object));
    if (how->failed)
        return array;
    array.rank = object->rank;
    memcpy(array.shape, object->shape, object->rank * sizeof *object->shape);
    array.storage = object->parts->storage;
    if (!array.codec ||
        !translation_check(how, step_refuse_packed(how->model->parent, object->name, how->error)))
        return array;
    /* llama.cpp computes with neither f64 nor FP8. */
    bool is_double = object->parts->dtype == ZTFS_F64;
    if (is_double || !ggml_type_by_name(bytes_of(codec_name(array.codec)))) {
        array.codec = codec_named(is_double ? "f32" : "bf16");
        array.is_values = true;
    }
    array.is_values |= step_unrounded(object) != NULL;
    if (array.is_values)
        array_set(how, &array, step_values(how->model, how->model->parent, object, how->error));
    return array;
}

/* Also refuses what holds no floats, so every operation starts with it. */
static bool is_usable(struct translation *how, const struct array *array)
{
    if (!array->codec)
        translation_refuse(how, "'%.200s' does not hold floats", array->name);
    return !how->failed;
}

void array_decode(struct translation *how, struct array *array)
{
    if (is_usable(how, array) && !array->is_values && array->codec != codec_named("f32")) {
        ztfs_storage *uncast = step_before_cast(array->storage);
        array_set(how, array,
                  uncast ? uncast
                         : storage_decoded(how->model, array->storage, array->codec, ZTFS_F32,
                                           elements_from(array, 0), how->error));
    }
    array->is_values = true;
}

/* ---- Moving elements ----------------------------------------------------------------------- */

/* Runs of `run` elements, in an order that is given by three axes. */
struct gathering {
    uint64_t run, first;
    uint64_t counts[3], steps[3]; /* `first` and `steps` count runs */
};

static uint64_t size_of_run(struct translation *how, struct array *array, uint64_t run)
{
    if (!array->is_values && run % array->codec->block_elements != 0)
        array_decode(how, array);
    return array->is_values ? run * sizeof(float)
                            : run / array->codec->block_elements * array->codec->block_bytes;
}

static void gather_runs(struct translation *how, struct array *array, struct gathering order)
{
    uint64_t bytes = size_of_run(how, array, order.run);
    size_t width = array->is_values                    ? sizeof(float)
                   : array->codec->block_elements == 1 ? array->codec->block_bytes
                                                       : 1;
    uint64_t unit = bytes / width;
    uint64_t shape[] = {order.counts[0], order.counts[1], order.counts[2], unit};
    uint64_t strides[] = {order.steps[0] * unit, order.steps[1] * unit, order.steps[2] * unit, 1};
    bool reordered;
    if (!how->failed)
        array_set(how, array,
                  storage_strided(how->model, array->storage, width, order.first * unit, shape,
                                  strides, COUNT_OF(shape), &reordered, how->error));
}

void array_take(struct translation *how, struct array *array, size_t axis, uint64_t first,
                uint64_t count, uint64_t step)
{
    if (!is_usable(how, array))
        return;
    uint64_t outer = elements_from(array, 0) / elements_from(array, axis);
    gather_runs(how, array,
                (struct gathering){elements_from(array, axis + 1),
                                   first,
                                   {1, outer, count},
                                   {0, array->shape[axis], step}});
    array->shape[axis] = count;
}

void transpose(struct translation *how, struct array *array)
{
    if (array->rank < 2)
        translation_refuse(how, "'%.200s' is no matrix", array->name);
    if (!is_usable(how, array))
        return;
    uint64_t *sides = array->shape + array->rank - 2, rows = sides[0], columns = sides[1];
    uint64_t matrices = elements_from(array, 0) / (rows * columns);
    gather_runs(how, array,
                (struct gathering){1, 0, {matrices, columns, rows}, {rows * columns, 1, columns}});
    sides[0] = columns;
    sides[1] = rows;
}

/* Gives them one form, so that their bytes can be joined. What was computed decides the type. */
static void make_alike(struct translation *how, struct array *arrays, size_t count)
{
    const struct codec *codec = arrays->codec;
    bool differ = false;
    for (size_t i = 0; i < count && is_usable(how, &arrays[i]); i++) {
        differ |= arrays[i].is_values != arrays->is_values || arrays[i].codec != arrays->codec;
        if (arrays[i].is_values)
            codec = arrays[i].codec;
    }
    for (size_t i = 0; i < count && differ; i++) {
        array_decode(how, &arrays[i]);
        arrays[i].codec = codec;
    }
}

static struct array join(struct translation *how, struct array *arrays, size_t count)
{
    make_alike(how, arrays, count);
    struct array whole = arrays[0];
    AUTO_FREE ztfs_storage **pieces = calloc(count, sizeof(ztfs_storage *));
    if (!pieces)
        translation_check(how, fail_memory(how->error));
    for (size_t i = 0; pieces && i < count; i++)
        pieces[i] = arrays[i].storage;
    if (!how->failed)
        array_set(how, &whole, storage_concat(how->model, pieces, count, how->error));
    return whole;
}

void regroup(struct translation *how, struct array *array, struct regrouping order)
{
    uint64_t length = order.axis < array->rank ? array->shape[order.axis] : 0, runs;
    if (length <= order.start || !checked_mul(&runs, order.groups, order.major) ||
        !checked_mul(&runs, runs, order.minor) || runs == 0 || (length - order.start) % runs != 0) {
        translation_refuse(how, "the shape of '%.200s' does not fit the heads of the configuration",
                           array->name);
        return;
    }
    if (!is_usable(how, array) || order.major == 1 || order.minor == 1)
        return;
    struct array pieces[] = {*array, *array};
    if (order.start > 0) {
        array_take(how, &pieces[0], 0, 0, order.start, 1);
        array_take(how, &pieces[1], 0, order.start, length - order.start, 1);
    }
    uint64_t major = how->to == NAMING_GGUF ? order.major : order.minor;
    uint64_t minor = how->to == NAMING_GGUF ? order.minor : order.major;
    uint64_t run = elements_from(&pieces[1], order.axis) / runs;
    uint64_t groups = elements_from(&pieces[1], 0) / (run * major * minor);
    gather_runs(how, &pieces[1],
                (struct gathering){run, 0, {groups, minor, major}, {major * minor, 1, minor}});
    *array = order.start > 0 ? join(how, pieces, 2) : pieces[1];
    array->shape[order.axis] = length;
}

static void require_one_shape(struct translation *how, const struct array *arrays, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (arrays[i].rank != arrays->rank ||
            memcmp(arrays[i].shape, arrays->shape, arrays->rank * sizeof *arrays->shape) != 0)
            translation_refuse(how, "'%.200s' and '%.200s' differ in shape", arrays->name,
                               arrays[i].name);
}

struct array array_stack(struct translation *how, struct array *arrays, size_t count)
{
    require_one_shape(how, arrays, count);
    if (arrays->rank != 2)
        translation_refuse(how, "'%.200s' is no matrix", arrays->name);
    struct array whole = join(how, arrays, count);
    memmove(whole.shape + 1, whole.shape, 2 * sizeof *whole.shape);
    whole.shape[0] = count;
    whole.rank = 3;
    return whole;
}

/* Runs from two inputs in turn. A strided view of the two end to end would cross all of both. */
struct alternating {
    ztfs_storage storage;
    uint64_t run;
};

static int read_alternating(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                            ztfs_error *error)
{
    uint64_t run = ((const struct alternating *)storage)->run;
    for (size_t done = 0, piece; done < length; done += piece) {
        uint64_t index = (offset + done) / run, within = (offset + done) % run;
        piece = min_u64(length - done, run - within);
        if (storage_read(storage->inputs[index % 2], (uint8_t *)out + done,
                         index / 2 * run + within, piece, error))
            return -1;
    }
    return 0;
}

struct array array_alternate(struct translation *how, struct array pair[2])
{
    static const struct storage_ops ops = {.encoding = "strided", .read = read_alternating};
    require_one_shape(how, pair, 2);
    if (pair->rank < 2)
        translation_refuse(how, "'%.200s' has no axis for its experts", pair->name);
    if (!is_usable(how, pair))
        return pair[0];
    size_of_run(how, pair, elements_from(pair, 2));
    make_alike(how, pair, 2);
    struct array whole = pair[0];
    if (how->failed)
        return whole;
    ztfs_storage *inputs[] = {pair[0].storage, pair[1].storage};
    struct alternating *both = storage_new_over(how->model, sizeof *both, &ops, inputs, 2,
                                                2 * whole.storage->size, how->error);
    if (both)
        both->run = size_of_run(how, &whole, elements_from(&whole, 2));
    array_set(how, &whole, both ? &both->storage : NULL);
    whole.shape[1] *= 2;
    return whole;
}

/* ---- Changing values ----------------------------------------------------------------------- */

struct mapped_values {
    ztfs_storage storage;
    float (*map)(float);
};

static int read_mapped(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    float *values = out;
    if (storage_read(storage->inner, out, offset, length, error))
        return -1;
    for (size_t i = 0; i < length / sizeof *values; i++)
        values[i] = ((const struct mapped_values *)storage)->map(values[i]);
    return 0;
}

static void map_values(struct translation *how, struct array *array, float (*map)(float))
{
    static const struct storage_ops ops = {.encoding = "computed", .read = read_mapped};
    bool is_half = !array->is_values && array->codec == codec_named("f16");
    array_decode(how, array);
    if (how->failed)
        return;
    struct mapped_values *mapped = storage_new(how->model, sizeof *mapped, &ops, array->storage,
                                               array->storage->size, how->error);
    if (mapped)
        mapped->map = map;
    array_set(how, array, mapped ? &mapped->storage : NULL);
    /* llama.cpp's converter computes f16 in f16, and the two are to give the same file. */
    if (is_half && !how->failed) {
        array_set(
            how, array,
            storage_encoded(how->model, array->storage, array->codec, array->name, how->error));
        array->is_values = false;
    }
}

static float plus_one(float x)
{
    return x + 1;
}

static float minus_one(float x)
{
    return x - 1;
}

/* In double, so that every C library rounds to the same float. */
static float minus_exp(float x)
{
    return (float)-exp((double)x);
}

static float log_of_minus(float x)
{
    return (float)log((double)-x);
}

void add_one(struct translation *how, struct array *array)
{
    map_values(how, array, how->to == NAMING_GGUF ? plus_one : minus_one);
}

void negated_exp(struct translation *how, struct array *array)
{
    map_values(how, array, how->to == NAMING_GGUF ? minus_exp : log_of_minus);
}
