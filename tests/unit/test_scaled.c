/* The storages and kernels behind quantized weights. test_schemes.py has the reference values. */
#include "unit.h"

#include "numeric/codec.h"

#define ROWS UINT64_C(37)
#define COLUMNS UINT64_C(4200)
#define ELEMENTS (2 * ROWS * COLUMNS)

static uint32_t next_random(void)
{
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

static void fill(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(next_random() % 1000 + 1) / 7;
}

START_TEST(kernels_widen_every_fp8_alike)
{
    uint8_t codes[256 + 5];
    float portable[sizeof codes], best[sizeof codes];
    for (size_t i = 0; i < sizeof codes; i++)
        codes[i] = i;
    scalar_kernels.from_e4m3(portable, codes, sizeof codes);
    best_kernels()->from_e4m3(best, codes, sizeof codes);
    ck_assert_mem_eq(portable, best, sizeof best);
    ck_assert(best[1] == 0x1p-9f && best[0xfe] == -448 && isnan(best[0x7f]));
}

START_TEST(kernels_combine_runs_of_any_length)
{
    const struct kernels *kernels = _i % 2 ? best_kernels() : &scalar_kernels;
    enum operation operation = _i / 2;
    for (size_t length = 1; length < 40; length++) {
        float values[101], operands[101], found[101];
        fill(values, COUNT_OF(values));
        fill(operands, COUNT_OF(operands));
        size_t skipped = next_random() % length;
        kernels->combine(memcpy(found, values, sizeof values), COUNT_OF(values), operation,
                         (struct runs){operands, length - skipped, length});
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            float a = values[i], b = operands[(skipped + i) / length];
            values[i] = (float[]){
                [SUBTRACT] = a - b, [MULTIPLY] = a * b, [DIVIDE] = a / b, [ADD] = a + b}[operation];
        }
        ck_assert_mem_eq(found, values, sizeof values);
    }
}

static const struct code_layout packings[] = {
    {.bits = 3},
    {.bits = 4},
    {.bits = 8},
    {.bits = 4, .order = CODES_HIGH_FIRST},
    {.bits = 5, .down = true},
    {.bits = 4, .order = CODES_EVEN_FIRST, .down = true},
};

START_TEST(any_range_matches_the_whole)
{
    static float whole[ELEMENTS], part[ELEMENTS], scales[2 * 5 * 42];
    static uint8_t bytes[ELEMENTS];
    ztfs_error error;
    ztfs_model *model = model_new(NULL, NULL, &error);
    struct code_layout layout = packings[_i];
    layout.matrices = 2, layout.rows = ROWS, layout.columns = COLUMNS, layout.word_bytes = 4;
    uint64_t length = layout.down ? ROWS : COLUMNS;
    size_t size = ELEMENTS / length * divide_up(length * layout.bits, 32) * 4;
    for (size_t i = 0; i < size; i++)
        bytes[i] = next_random();
    fill(scales, COUNT_OF(scales));
    ztfs_storage *codes = storage_unpacked(
        model, storage_memory(model, (ztfs_bytes){bytes, size}, &error), NULL, &layout, &error);
    ztfs_storage *operands =
        storage_memory(model, (ztfs_bytes){(void *)scales, sizeof scales}, &error);
    struct grouping grouping = {
        .rows = ROWS, .columns = COLUMNS, .group_rows = 8, .group_columns = 101};
    ztfs_storage *values = storage_grouped(model, codes, MULTIPLY, operands, &grouping, &error);
    ck_assert_int_eq(storage_read(codes, whole, 0, sizeof whole, &error), 0);
    for (size_t i = 0; i < ELEMENTS; i++) {
        size_t row = i / COLUMNS;
        whole[i] *= scales[(row / ROWS * 5 + row % ROWS / 8) * 42 + i % COLUMNS / 101];
    }
    for (int round = 0; round < 200; round++) {
        size_t first = next_random() % ELEMENTS;
        size_t count = 1 + next_random() % min_u64(ELEMENTS - first, round % 2 ? 40 : 3 * COLUMNS);
        ck_assert_int_eq(storage_read(values, part, 4 * first, 4 * count, &error), 0);
        ck_assert_mem_eq(part, whole + first, 4 * count);
    }
    ztfs_close(model);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, kernels_widen_every_fp8_alike);
    tcase_add_loop_test(tests, kernels_combine_runs_of_any_length, 0, 8);
    tcase_add_loop_test(tests, any_range_matches_the_whole, 0, COUNT_OF(packings));
}
