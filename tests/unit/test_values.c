/* Decoders, their kernels and ztfs_read_values(). test_dequant.py has the reference values. */
#include "unit.h"

#include "model/ggml_types.h"
#include "numeric/codec.h"
#include "views/view.h"

#include <math.h>

#define ELEMENTS (256 * 200)

static ztfs_error error;

static const char *const kinds[] = {
    "q1_0",  "q2_0",    "q4_0",  "q4_1",   "q5_0",   "q5_1",  "q8_0",  "q8_1",    "q2_k",
    "q3_k",  "q4_k",    "q5_k",  "q6_k",   "q8_k",   "iq1_s", "iq1_m", "iq2_xxs", "iq2_xs",
    "iq2_s", "iq3_xxs", "iq3_s", "iq4_nl", "iq4_xs", "tq1_0", "tq2_0", "mxfp4",   "nvfp4",
};

static uint8_t blocks[2 * ELEMENTS];
static ztfs_model *model;

/* The one tensor of a new `model`. */
static const ztfs_object *make_object(struct tensor tensor, uint64_t elements, const void *bytes,
                                      size_t size)
{
    model = model_new(NULL, NULL, &error);
    tensor.name = bytes_of("w");
    tensor.shape = &elements;
    tensor.rank = 1;
    tensor.storage = storage_memory(model, (ztfs_bytes){bytes, size}, &error);
    assert_ok(model_add_tensor(model, &tensor, &error));
    return model->info.objects[0];
}

static const ztfs_object *random_blocks(int kind)
{
    random_fill(blocks, sizeof blocks);
    const struct ggml_type *type = ggml_type_by_name(bytes_of(kinds[kind]));
    return make_object((struct tensor){.layout = type->layout}, ELEMENTS, blocks,
                       (size_t)ELEMENTS / type->elems_per_block * type->block_bytes);
}

START_TEST(every_type_of_ggml_has_a_decoder)
{
    size_t count = 0;
    for (uint32_t id = 0; id < 256; id++)
        count += ggml_type_by_id(id) && ggml_type_by_id(id)->layout;
    ck_assert_uint_eq(count, COUNT_OF(kinds));
}

START_TEST(vector_and_scalar_kernels_agree)
{
    static uint8_t scalar[4 * ELEMENTS], vector[4 * ELEMENTS];
    const struct codec *codec = codec_of_blocks(random_blocks(_i));
    const ztfs_dtype dtypes[] = {ZTFS_F32, ZTFS_F16, ZTFS_BF16};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        size_t count = ELEMENTS / codec->block_elements - 1;
        codec_decode(codec, &scalar_kernels, dtypes[i], scalar, blocks, count);
        codec_decode(codec, best_kernels(), dtypes[i], vector, blocks, count);
        ck_assert_msg(memcmp(scalar, vector, sizeof scalar) == 0, "%s to %s", codec->name,
                      ztfs_dtype_name(dtypes[i]));
    }
    ztfs_close(model);
}

START_TEST(kernels_round_alike_around_every_tie)
{
    static const uint32_t low_bits[GROUP_ELEMENTS] = {
        0,      1,      0x0fff, 0x1000, 0x1001, 0x2000, 0x2fff, 0x3000,
        0x3001, 0x4000, 0x6000, 0x7fff, 0x8000, 0x8001, 0xf000, 0xffff};
    size_t mismatches = 0;
    for (uint32_t high = 0; high <= 0xffff; high++) {
        float values[GROUP_ELEMENTS];
        uint16_t scalar[2][GROUP_ELEMENTS], vector[2][GROUP_ELEMENTS];
        for (size_t i = 0; i < GROUP_ELEMENTS; i++)
            memcpy(&values[i], &(uint32_t){high << 16 | low_bits[i]}, sizeof(float));
        scalar_kernels.to_f16(scalar[0], values, GROUP_ELEMENTS);
        scalar_kernels.to_bf16(scalar[1], values, GROUP_ELEMENTS);
        best_kernels()->to_f16(vector[0], values, GROUP_ELEMENTS);
        best_kernels()->to_bf16(vector[1], values, GROUP_ELEMENTS);
        mismatches += memcmp(scalar, vector, sizeof scalar) != 0;
    }
    ck_assert_uint_eq(mismatches, 0);
}

START_TEST(any_range_matches_the_whole)
{
    static float whole[ELEMENTS];
    static double values[ELEMENTS];
    static uint8_t bytes[sizeof whole + 3];
    const ztfs_object *object = random_blocks(_i);
    const struct codec *codec = codec_of_blocks(object);
    codec_decode(codec, &scalar_kernels, ZTFS_F32, whole, blocks, ELEMENTS / codec->block_elements);
    ztfs_storage *decoded =
        storage_decoded(model, object->parts->storage, codec, ZTFS_F32, ELEMENTS, &error);

    for (int round = 0; round < 40; round++) {
        size_t offset = random_below(sizeof whole), skew = random_below(4);
        size_t length = random_below(min_u64(sizeof whole - offset, round % 2 ? 2000 : SIZE_MAX));
        assert_ok(storage_read(decoded, bytes + skew, offset, length, &error));
        ck_assert(memcmp(bytes + skew, (const uint8_t *)whole + offset, length) == 0);

        size_t first = offset / 4, wrong = 0;
        assert_ok(ztfs_read_values(object, values, first, length / 4, &error));
        for (size_t i = 0; i < length / 4; i++)
            wrong += isnan(values[i]) ? !isnan(whole[first + i]) : values[i] != whole[first + i];
        ck_assert_uint_eq(wrong, 0);
    }
    assert_fails(ztfs_read_values(object, values, ELEMENTS - 1, 2, &error), "only 51200 elements");
    ztfs_close(model);
}

START_TEST(four_bit_floats_read_from_an_odd_element)
{
    const uint8_t packed[] = {0x21, 0xf7, 0x03};
    const ztfs_object *object = make_object((struct tensor){.type = "f4_e2m1"}, 5, packed, 3);
    double values[4];
    assert_ok(ztfs_read_values(object, values, 1, 4, &error));
    ck_assert(values[0] == 1 && values[1] == 6 && values[2] == -6 && values[3] == 1.5);
    ztfs_close(model);
}

START_TEST(what_is_not_real_numbers_has_no_values)
{
    const struct tensor tensors[] = {
        {.dtype = ZTFS_F32, .type = "complex64"},
        {.dtype = ZTFS_U64, .type = "f16"},
        {.layout = "gguf.q9_9/1"},
        {.layout = "gguf.q4_0/1"}, /* of the wrong size */
    };
    const ztfs_object *object = make_object(tensors[_i], 256, blocks, 2048);
    double value;
    ck_assert(!ztfs_has_values(object));
    assert_fails(ztfs_read_values(object, &value, 0, 1, &error), "real numbers");
    ztfs_close(model);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_type_of_ggml_has_a_decoder);
    tcase_add_loop_test(tests, vector_and_scalar_kernels_agree, 0, COUNT_OF(kinds));
    tcase_add_test(tests, kernels_round_alike_around_every_tie);
    tcase_add_loop_test(tests, any_range_matches_the_whole, 0, COUNT_OF(kinds));
    tcase_add_test(tests, four_bit_floats_read_from_an_odd_element);
    tcase_add_loop_test(tests, what_is_not_real_numbers_has_no_values, 0, 4);
}
