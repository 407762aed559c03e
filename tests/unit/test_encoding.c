/* Encoders and ztfs_encode(). tests/interop/check_numeric.py compares them with the real ones. */
#include "unit.h"

#include "numeric/codec.h"

#include <math.h>
#include <sys/mman.h>

#define ELEMENTS (256 * 600) /* more than one cached piece */

static ztfs_error error;
static float values[ELEMENTS], importance[ELEMENTS], decoded[ELEMENTS];
static _Alignas(double) uint8_t bytes[8 * ELEMENTS], other_bytes[8 * ELEMENTS];

/* The RMS error that each may make on values like those of bell(), whose RMS is 0.02. */
static const struct {
    const char *name;
    double error;
} kinds[] = {
    {"q4_0", 1.72e-3},     {"q4_1", 1.58e-3},   {"q5_0", 8.5e-4},
    {"q5_1", 7.7e-4},      {"q8_0", 1.07e-4},   {"q4_k", 1.43e-3},
    {"q5_k", 7.2e-4},      {"q6_k", 3.5e-4},    {"q3_k", 3.05e-3},
    {"iq4_nl", 1.52e-3},   {"iq4_xs", 1.54e-3}, {"f16", 4.4e-6},
    {"bf16", 3.5e-5},      {"f32", 0},          {"f64", 0},
    {"f8_e5m2", 1.1e-3},   {"f8_e4m3fn", 7e-4}, {"f8_e5m2fnuz", 1.1e-3},
    {"f8_e4m3fnuz", 6e-4},
};

#define BLOCK_KINDS 11

static void bell(void)
{
    for (size_t i = 0; i < ELEMENTS; i++) {
        float sum = -6;
        for (int k = 0; k < 12; k++)
            sum += (float)random_below(1 << 20) / (1 << 20);
        values[i] = 0.02f * sum;
    }
}

static size_t size_in(const struct codec *codec, size_t elements)
{
    return elements / codec->block_elements * codec->block_bytes;
}

static int encode(const struct codec *codec, const struct kernels *kernels, void *out, size_t count)
{
    return codec_encode(codec, kernels, out, values, NULL, count / codec->block_elements,
                        (struct element_ref){"w", 0}, &error);
}

static void decode(const struct codec *codec, const uint8_t *blocks)
{
    codec_decode(codec, best_kernels(), ZTFS_F32, decoded, blocks,
                 ELEMENTS / codec->block_elements);
}

static const ztfs_object *add(ztfs_model *model, const char *name, const char *type,
                              const void *data)
{
    const struct codec *codec = codec_named(type);
    ztfs_storage *storage =
        storage_memory(model, (ztfs_bytes){data, size_in(codec, ELEMENTS)}, &error);
    ztfs_object like = {.name = name, .shape = (const uint64_t[]){ELEMENTS}, .rank = 1};
    assert_ok(model_add_floats(model, &like, codec, storage, &error));
    return model->info.objects[model->info.object_count - 1];
}

/* Encodes `data` in the place of `bytes`, into `other_bytes`. */
static int replace(const char *type, const char *data_type, const void *data, const char *sibling)
{
    ztfs_model *model = model_new(NULL, NULL, &error);
    const ztfs_object *like = add(model, "x.weight", type, bytes);
    const ztfs_object *given = add(model, sibling, data_type, data);
    assert_ok(model_finish(model, &error));
    AUTO_CLOSE int fd = memfd_create("encoded", 0);
    int result = ztfs_encode(fd, model, like, given, &error);
    if (result == 0)
        ck_assert_int_eq(pread(fd, other_bytes, sizeof other_bytes, 0), like->parts->nbytes);
    ztfs_close(model);
    return result;
}

START_TEST(the_error_is_small)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    bell();
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    decode(codec, bytes);
    double squares = 0;
    for (size_t i = 0; i < ELEMENTS; i++)
        squares += pow(decoded[i] - values[i], 2);
    ck_assert_double_le(sqrt(squares / ELEMENTS), kinds[_i].error);
}

/* Runs of every magnitude down to the subnormals: constant, of one sign, zero, or as they come. */
static void awkward(void)
{
    bell();
    for (size_t start = 0, length; start < ELEMENTS; start += length) {
        length = min_u64(16 << random_below(6), ELEMENTS - start);
        int exponent = 10 - (int)random_below(random_below(2) ? 30 : 160),
            form = (int)random_below(8);
        float first = values[start];
        for (size_t i = start; i < start + length; i++) {
            float forms[] = {first, fabsf(values[i]), -fabsf(values[i]), 0 * values[i], values[i]};
            values[i] = ldexpf(forms[form < 4 ? form : 4], exponent);
        }
    }
}

/* How many values `bytes` miss by more than a share of their tile's peak. */
static size_t count_far(const struct codec *codec, float share)
{
    decode(codec, bytes);
    size_t far = 0;
    for (size_t tile = 0; tile < ELEMENTS; tile += TILE_ELEMENTS) {
        float peak = 0;
        for (size_t i = tile; i < tile + TILE_ELEMENTS; i++)
            peak = fmaxf(peak, fabsf(values[i]));
        for (size_t i = tile; i < tile + TILE_ELEMENTS; i++)
            far += !(fabsf(decoded[i] - values[i]) <= peak * share + 0.001f);
    }
    return far;
}

START_TEST(awkward_values_come_out_near_and_alike_from_all_kernels)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    awkward();
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    assert_ok(encode(codec, &scalar_kernels, other_bytes, ELEMENTS));
    ck_assert(memcmp(bytes, other_bytes, size_in(codec, ELEMENTS)) == 0);
    ck_assert_uint_eq(count_far(codec, codec == codec_named("q3_k") ? 0.3f : 0.17f), 0);
}

static int encode_weighted(const struct codec *codec, const struct kernels *kernels, void *out)
{
    return codec_encode(codec, kernels, out, values, importance, ELEMENTS / codec->block_elements,
                        (struct element_ref){"w", 0}, &error);
}

static double weighted_error(const struct codec *codec, const uint8_t *blocks)
{
    decode(codec, blocks);
    double sum = 0;
    for (size_t i = 0; i < ELEMENTS; i++)
        sum += importance[i] * pow(decoded[i] - values[i], 2);
    return sum;
}

START_TEST(importance_lessens_the_error_that_it_weighs)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    bell();
    for (size_t i = 0; i < ELEMENTS; i++)
        importance[i] = random_below(16) ? 1 : 100;
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    assert_ok(encode_weighted(codec, best_kernels(), other_bytes));
    double ratio = weighted_error(codec, other_bytes) / weighted_error(codec, bytes);
    ck_assert_double_le(ratio, codec == codec_named("q8_0") ? 1 : 0.75);
}

/* Zeros, one that dwarfs all others, and sums that overflow. */
START_TEST(awkward_importance_loses_no_value_and_no_kernel_differs)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    awkward();
    for (size_t i = 0; i < ELEMENTS; i++) {
        float forms[] = {0, 3e38f, 1e-44f, ldexpf(1, (int)random_below(270) - 145), i % 29 == 0};
        importance[i] = forms[i / 96 % COUNT_OF(forms)];
    }
    assert_ok(encode_weighted(codec, best_kernels(), bytes));
    assert_ok(encode_weighted(codec, &scalar_kernels, other_bytes));
    ck_assert(memcmp(bytes, other_bytes, size_in(codec, ELEMENTS)) == 0);
    ck_assert_uint_eq(count_far(codec, 1), 0);
}

/* Rows of 96 share tiles, and a piece ends within a row. */
START_TEST(each_matrix_has_its_own_importance_for_each_column)
{
    enum { MATRICES = 4, COLUMNS = 96, ROWS = ELEMENTS / MATRICES / COLUMNS };
    const struct codec *codec = codec_named("iq4_nl");
    float columns[MATRICES][COLUMNS];
    bell();
    for (size_t i = 0; i < (size_t)MATRICES * COLUMNS; i++)
        columns[i / COLUMNS][i % COLUMNS] = (float)random_below(100);
    for (size_t i = 0; i < ELEMENTS; i++)
        importance[i] = columns[i / COLUMNS / ROWS][i % COLUMNS];
    assert_ok(encode_weighted(codec, best_kernels(), bytes));

    ztfs_model *model = model_new(NULL, NULL, &error);
    ztfs_storage *floats =
        storage_memory(model, (ztfs_bytes){(void *)values, sizeof values}, &error);
    struct encoding_hints hints = {
        .importance = storage_memory(model, (ztfs_bytes){(void *)columns, sizeof columns}, &error),
        .rows = ROWS,
        .columns = COLUMNS};
    ztfs_storage *encoded = storage_encoded_with(model, floats, codec, hints, "w", &error);
    assert_ok(storage_read(encoded, other_bytes, 0, encoded->size, &error));
    ck_assert(memcmp(bytes, other_bytes, encoded->size) == 0);
    ck_assert(!storage_same(encoded, storage_encoded(model, floats, codec, "w", &error)));
    ztfs_close(model);
}

START_TEST(iq4_gives_each_value_its_nearest_level)
{
    const struct codec *codec = codec_named("iq4_xs");
    bell();
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    size_t missed = 0;
    for (size_t block = 0; block < ELEMENTS / TILE_ELEMENTS; block++) {
        struct tile tile;
        codec->unpack(&tile, 0, bytes + block * codec->block_bytes);
        for (size_t i = 0; i < TILE_ELEMENTS; i++) {
            size_t group = i / GROUP_ELEMENTS;
            float level = values[block * TILE_ELEMENTS + i] / tile.scales[group];
            float miss = fabsf(level - (float)tile.quants[group][i % GROUP_ELEMENTS]);
            for (size_t code = 0; code < COUNT_OF(iq4_levels); code++)
                missed += fabsf(level - (float)iq4_levels[code]) < miss - 0.001f;
        }
    }
    ck_assert_uint_eq(missed, 0);
}

START_TEST(any_range_matches_the_whole)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    size_t elements = ELEMENTS - codec->block_elements, size = size_in(codec, elements);
    bell();
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    ztfs_model *model = model_new(NULL, NULL, &error);
    ztfs_storage *floats =
        storage_memory(model, (ztfs_bytes){(void *)values, 4 * elements}, &error);
    ztfs_storage *encoded = storage_encoded(model, floats, codec, "w", &error);
    ck_assert_uint_eq(encoded->size, size);
    for (int round = 0; round < 20; round++) {
        size_t offset = random_below(size), length = size - offset;
        length = round % 2 ? random_below(length) : length;
        assert_ok(storage_read(encoded, other_bytes + 1, offset, length, &error));
        ck_assert(memcmp(other_bytes + 1, bytes + offset, length) == 0);
    }
    ck_assert(storage_same(encoded, storage_encoded(model, floats, codec, "v", &error)));
    ztfs_close(model);
}

START_TEST(casts_of_one_size_differ)
{
    ztfs_model *model = model_new(NULL, NULL, &error);
    ztfs_storage *floats = storage_memory(model, (ztfs_bytes){(void *)values, 1024}, &error);
    ck_assert(!storage_same(storage_encoded(model, floats, codec_named("q4_0"), "w", &error),
                            storage_encoded(model, floats, codec_named("q4_k"), "w", &error)));
    ztfs_close(model);
}

START_TEST(what_a_type_cannot_hold_is_refused)
{
    static const struct {
        const char *name;
        float held, refused;
    } cases[] = {
        {"f16", 65519.996f, 65520},
        {"f16", -INFINITY, -1e9f},
        {"f16", NAN, 1e38f},
        {"bf16", 3.3961e38f, 3.3962e38f},
        {"f8_e4m3fn", 464, 464.1f},
        {"f8_e4m3fn", NAN, INFINITY},
        {"f8_e5m2", INFINITY, 61440},
        {"f8_e4m3fnuz", 247.9f, 248},
        {"f8_e5m2fnuz", NAN, -INFINITY},
        {"q8_0", 8.3e6f, 8.4e6f},
        {"q8_0", 0, NAN},
        {"q4_0", 5.2e5f, -5.3e5f},
        {"q4_1", -65504, -65520},
        {"q5_0", 1e6f, INFINITY},
        {"q5_1", 2e6f, 2.1e6f},
        {"q4_k", -4e6f, -5e6f},
        {"q4_k", 1, NAN},
        {"q5_k", 1e8f, 1e30f},
        {"q6_k", 2e8f, 3e8f},
        {"q3_k", 6e6f, 1e7f},
        {"iq4_nl", 7e6f, 9e6f},
        {"iq4_xs", 2e8f, 3e8f},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const struct kernels *kernels = i % 2 ? best_kernels() : &scalar_kernels;
        const struct codec *codec = codec_named(cases[i / 2].name);
        memset(values, 0, 512 * sizeof *values);
        values[300] = cases[i / 2].held;
        assert_ok(encode(codec, kernels, bytes, 512));
        values[300] = cases[i / 2].refused;
        assert_fails(encode(codec, kernels, bytes, 512), "element 300 of 'w' is");
        ck_assert_int_eq(error.code, ERANGE);
    }
}

START_TEST(eight_bit_floats_round_to_the_nearest_and_ties_to_even)
{
    const struct codec *codec = codec_named(kinds[COUNT_OF(kinds) - 1 - _i].name);
    for (unsigned code = 0; code < 256; code++) {
        float pair[2];
        codec->widen(pair, (const uint8_t[]){code, code + 1}, 2);
        if (!isfinite(pair[0]) || !isfinite(pair[1]) || code % 128 == 127)
            continue;
        float tie = (pair[0] + pair[1]) / 2;
        memcpy(values,
               (float[]){pair[0], nextafterf(tie, 0), tie, nextafterf(tie, 2 * tie), pair[1]}, 20);
        assert_ok(encode(codec, best_kernels(), bytes, 5));
        ck_assert_mem_eq(bytes, ((uint8_t[]){code, code, code + code % 2, code + 1, code + 1}), 5);
    }
}

/* Random bytes have NaN and infinite factors, and integers that no encoder would choose. */
START_TEST(writing_back_what_was_read_changes_nothing)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    if (codec == codec_named("f64"))
        codec = codec_named("f32");
    random_fill(bytes, sizeof bytes);
    const ztfs_dtype dtypes[] = {ZTFS_F32, ZTFS_F16, ZTFS_BF16};
    for (size_t i = 0; i < (_i < BLOCK_KINDS ? COUNT_OF(dtypes) : 1); i++) {
        codec_decode(codec, best_kernels(), dtypes[i], decoded, bytes,
                     ELEMENTS / codec->block_elements);
        assert_ok(replace(codec->name, ztfs_dtype_name(dtypes[i]), decoded, "y"));
        ck_assert(memcmp(bytes, other_bytes, size_in(codec, ELEMENTS)) == 0);
    }
}

START_TEST(only_the_changed_block_is_encoded)
{
    const struct codec *codec = codec_named(kinds[_i].name);
    const size_t changed = 140000, block = changed / codec->block_elements;
    bell();
    assert_ok(encode(codec, best_kernels(), bytes, ELEMENTS));
    decode(codec, bytes);
    decoded[changed] = 1;
    assert_ok(replace(codec->name, "f32", decoded, "y"));
    assert_ok(codec_encode(codec, best_kernels(), bytes + block * codec->block_bytes,
                           decoded + block * codec->block_elements, NULL, 1,
                           (struct element_ref){"w", 0}, &error));
    ck_assert(memcmp(bytes, other_bytes, size_in(codec, ELEMENTS)) == 0);

    decoded[changed] = NAN;
    assert_fails(replace(codec->name, "f32", decoded, "y"), "element 140000 of 'x.weight' is nan");
}

START_TEST(f64_is_rounded_once)
{
    static double wide[ELEMENTS] = {1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11};
    assert_ok(replace("f16", "f64", wide, "y"));
    ck_assert_mem_eq(other_bytes, ((uint16_t[]){0x3c01, 0x3c00}), 4);
    assert_ok(replace("f32", "f64", wide, "y"));
    ck_assert_mem_eq(other_bytes, &(float){1 + 0x1p-11f}, 4);
    wide[7] = 1e39;
    assert_fails(replace("f32", "f64", wide, "y"), "element 7 of 'x.weight' is 1e+39");
}

START_TEST(other_types_say_what_to_do)
{
    assert_fails(replace("q2_k", "f32", decoded, "y"), "as q2_k; to store it in another type");
    ck_assert_int_eq(error.code, ENOTSUP);
    assert_fails(replace("f8_e4m3fn", "f32", decoded, "x.weight_scale_inv"), "scaled by");
    assert_fails(replace("f8_e4m3fn", "f32", decoded, "x.scale"), "scaled by 'x.scale'");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_error_is_small, 0, COUNT_OF(kinds));
    tcase_add_loop_test(tests, awkward_values_come_out_near_and_alike_from_all_kernels, 0,
                        COUNT_OF(kinds));
    tcase_add_loop_test(tests, any_range_matches_the_whole, 0, COUNT_OF(kinds));
    tcase_add_loop_test(tests, importance_lessens_the_error_that_it_weighs, 0, BLOCK_KINDS);
    tcase_add_loop_test(tests, awkward_importance_loses_no_value_and_no_kernel_differs, 0,
                        BLOCK_KINDS);
    tcase_add_test(tests, each_matrix_has_its_own_importance_for_each_column);
    tcase_add_test(tests, iq4_gives_each_value_its_nearest_level);
    tcase_add_test(tests, casts_of_one_size_differ);
    tcase_add_test(tests, what_a_type_cannot_hold_is_refused);
    tcase_add_loop_test(tests, eight_bit_floats_round_to_the_nearest_and_ties_to_even, 0, 4);
    tcase_add_loop_test(tests, writing_back_what_was_read_changes_nothing, 0, COUNT_OF(kinds));
    tcase_add_loop_test(tests, only_the_changed_block_is_encoded, 0, BLOCK_KINDS);
    tcase_add_test(tests, f64_is_rounded_once);
    tcase_add_test(tests, other_types_say_what_to_do);
}
