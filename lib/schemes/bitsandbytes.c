/*
 * bitsandbytes. At 4 bits the weight is flattened and cut into blocks, and a tensor of JSON has its
 * shape. With double quantization, the blocks' scales are quantized in the same way at 8 bits.
 *
 *   weight = quant_map[code] * absmax
 *   absmax = nested_quant_map[code] * nested_absmax + nested_offset
 */
#include "reading.h"

struct state {
    uint64_t elements, block, nested_block; /* the last is 0 without double quantization */
    float offset;
};

static uint64_t positive(const json_t *value)
{
    return json_integer_value(value) > 0 ? json_integer_value(value) : 0;
}

static int parse_state(struct state *out, struct reading *reading, const ztfs_object *object)
{
    json_auto_t *state = NULL;
    if (take_json(&state, reading, object) ||
        check_keys(state,
                   "shape blocksize nested_blocksize nested_offset quant_type dtype nested_dtype",
                   reading->error))
        return -1;

    struct real_weight *weight = reading->weight;
    const json_t *shape = json_object_get(state, "shape");
    weight->rank = json_array_size(shape) <= ZTFS_MAX_RANK ? json_array_size(shape) : 0;
    for (size_t i = 0; i < weight->rank; i++)
        weight->shape[i] = positive(json_array_get(shape, i));
    if (weight->rank == 0 || !shape_elements(&out->elements, weight->shape, weight->rank) ||
        out->elements == 0)
        return fail(reading->error, EINVAL, "shape must be a list of positive whole numbers");
    if (!(out->block = positive(json_object_get(state, "blocksize"))))
        return fail(reading->error, EINVAL, "blocksize must be a positive whole number");
    const json_t *nested = json_object_get(state, "nested_blocksize");
    const json_t *offset = json_object_get(state, "nested_offset");
    out->nested_block = positive(nested);
    out->offset = (float)json_number_value(offset);
    if ((nested || offset) && (!out->nested_block || !json_is_number(offset)))
        return fail(reading->error, EINVAL,
                    "double quantization needs a positive nested_blocksize and a nested_offset");
    return 0;
}

static int read_state(struct state *out, struct reading *reading)
{
    const ztfs_object *object;
    if (take_optional(&object, reading, ".weight.quant_state.bitsandbytes__fp4") ||
        (!object && take_needed(&object, reading, ".weight.quant_state.bitsandbytes__nf4")))
        return -1;
    return parse_state(out, reading, object) ? fail_within(reading->error, "'%.200s'", object->name)
                                             : 0;
}

/* The codes may be declared as any type, so that a trainer can shard them with the other weights.
 */
static ztfs_storage *look_up(struct reading *reading, const ztfs_object *codes, uint64_t count,
                             unsigned bits, const char *ending)
{
    const ztfs_object *map;
    ztfs_storage *levels = take_needed(&map, reading, ending) ? NULL : numbers_of(reading, map);
    struct code_layout layout = {.matrices = 1,
                                 .rows = 1,
                                 .columns = count,
                                 .bits = bits,
                                 .word_bytes = 1,
                                 .order = bits == 4 ? CODES_HIGH_FIRST : CODES_IN_ORDER};
    return levels ? unpack(reading, codes, codes->parts->storage, levels, layout) : NULL;
}

static ztfs_storage *read_absmax(struct reading *reading, const struct state *state)
{
    const ztfs_object *absmax, *nested;
    if (take_needed(&absmax, reading, ".weight.absmax"))
        return NULL;
    if (!state->nested_block)
        return numbers_of(reading, absmax);
    if (take_needed(&nested, reading, ".weight.nested_absmax"))
        return NULL;
    ztfs_storage *levels =
        look_up(reading, absmax, elements_of(absmax), 8, ".weight.nested_quant_map");
    ztfs_storage *scaled =
        combine_runs(reading, levels, MULTIPLY, numbers_of(reading, nested), state->nested_block);
    return combine_runs(reading, scaled, ADD, constants(reading, &state->offset, 1), 0);
}

ztfs_storage *read_bitsandbytes_4(struct reading *reading)
{
    struct state state;
    if (read_state(&state, reading))
        return NULL;
    ztfs_storage *levels =
        look_up(reading, reading->packing->codes, state.elements, 4, ".weight.quant_map");
    return levels
               ? combine_runs(reading, levels, MULTIPLY, read_absmax(reading, &state), state.block)
               : NULL;
}

/* Older versions could save the codes in the tiles of one GPU, and then said so. */
static int check_in_rows(struct reading *reading)
{
    const ztfs_object *format;
    double number = 0;
    if (take_optional(&format, reading, ".weight_format") ||
        (format && ztfs_read_values(format, &number, 0, 1, reading->error)))
        return -1;
    if (!format || number == 0)
        return 0;
    return fail(
        reading->error, ENOTSUP,
        "'%.200s' says that it is stored in tiles, which bitsandbytes no longer reads either",
        format->name);
}

/* LLM.int8: SCB has the greatest magnitude of each row, which the code 127 stands for. */
ztfs_storage *read_bitsandbytes_8(struct reading *reading)
{
    static const float step = 1.0f / 127;
    const ztfs_object *codes = reading->packing->codes, *peaks = reading->packing->scales;
    struct grouping grouping;
    if (take(reading, peaks) || (!has_type(codes, "i8") && fail_type(reading, codes, "i8")) ||
        check_in_rows(reading) || shape_like_codes(reading, 1) ||
        grouping_of(&grouping, reading, peaks, 0))
        return NULL;
    ztfs_storage *scaled = combine(reading, numbers_of(reading, codes), MULTIPLY,
                                   numbers_of(reading, peaks), &grouping);
    return combine_runs(reading, scaled, MULTIPLY, constants(reading, &step, 1), 0);
}
