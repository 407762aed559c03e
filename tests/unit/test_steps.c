/* Steps through the library, and the kernels of merging. test_merging.py has the formulas. */
#include "unit.h"

#include "buffer.h"
#include "numeric/merge_kernels.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>

enum { RANK = 7, PANELS = 3, COLUMNS = PANELS * PANEL_COLUMNS, COUNT = KERNEL_ROWS * COLUMNS };

static ztfs_error error;

static void random_floats(float *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = ldexpf((float)random_below(1 << 24) - (1 << 23), (int)random_below(12) - 30);
}

static void assert_same_bits(const void *a, const void *b, size_t size)
{
    ck_assert(memcmp(a, b, size) == 0);
}

/* The last kernels are the portable ones, so every processor tests those. */
START_TEST(every_width_multiplies_as_plain_loops_do)
{
    float left[KERNEL_ROWS * RANK], panels[COLUMNS * RANK], base[COUNT], expected[COUNT];
    random_floats(left, COUNT_OF(left));
    random_floats(panels, COUNT_OF(panels));
    random_floats(base, COUNT);
    memcpy(expected, base, sizeof base);
    struct product product = {left, panels, _i, RANK, PANELS, 0.3f};
    for (size_t i = 0; i < product.rows * COLUMNS; i++) {
        size_t row = i / COLUMNS, panel = i % COLUMNS / PANEL_COLUMNS;
        float sum = 0;
        for (size_t k = 0; k < RANK; k++)
            sum += left[row * RANK + k] *
                   panels[(panel * RANK + k) * PANEL_COLUMNS + i % PANEL_COLUMNS];
        expected[i] += sum * product.scale;
    }
    for (size_t i = 0; merge_kernels(i); i++) {
        float found[COUNT];
        merge_kernels(i)->add_product(memcpy(found, base, sizeof base), COLUMNS, &product);
        assert_same_bits(found, expected, sizeof found);
    }
}
END_TEST

START_TEST(every_width_mixes_and_measures_as_plain_loops_do)
{
    float base[COUNT], other[COUNT], expected[COUNT];
    double squares[SQUARE_SUMS] = {0};
    size_t count = COUNT - _i;
    random_floats(base, COUNT);
    random_floats(other, COUNT);
    for (size_t i = 0; i < count; i++) {
        expected[i] = (base[i] + (other[i] - base[i]) * 0.3f) * 1.7f;
        squares[i % SQUARE_SUMS] += (double)expected[i] * expected[i];
    }
    for (size_t i = 0; merge_kernels(i); i++) {
        float found[COUNT];
        double sums[SQUARE_SUMS] = {0};
        merge_kernels(i)->add_difference(memcpy(found, base, sizeof base), other, base, 0.3f,
                                         count);
        merge_kernels(i)->scale(found, 1.7f, count);
        merge_kernels(i)->add_squares(sums, found, count);
        assert_same_bits(found, expected, count * sizeof *found);
        assert_same_bits(sums, squares, sizeof sums);
    }
}
END_TEST

static void write_scalar(const char *path, const char *name, float value)
{
    struct {
        uint64_t size;
        char header[84];
        float value;
    } file = {.size = sizeof file.header, .value = value};
    int length = snprintf(file.header, sizeof file.header,
                          "{\"%s\":{\"dtype\":\"F32\",\"shape\":[],\"data_offsets\":[0,4]}}", name);
    memset(file.header + length, ' ', sizeof file.header - length);
    write_file(path, &file, sizeof file);
}

START_TEST(a_model_keeps_its_steps_and_what_their_paths_meant)
{
    write_scalar("m.safetensors", "net.w", 1);
    write_scalar("o.safetensors", "w", 5);
    char text[] = "prefix=net.,mix=o.safetensors:0.25,rename=w=v";
    ztfs_options options = {.text = text};
    ztfs_model *first, *second;
    assert_ok(ztfs_open(&first, "m.safetensors", &options, &error));
    memset(text, 0, sizeof text);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    ck_assert_int_eq(chdir("/"), 0);
    assert_ok(ztfs_reopen(&second, first, &error));
    ck_assert_int_eq(chdir(folder), 0);
    ztfs_close(first);

    double mixed;
    assert_ok(ztfs_read_values(ztfs_find(second, "v"), &mixed, 0, 1, &error));
    ck_assert(mixed == 2);
    ck_assert_uint_eq(ztfs_model_info(second)->file_count, 2);
    ck_assert_ptr_null(ztfs_model_info(second)->target);
    ztfs_close(second);
}
END_TEST

#define ONE_BYTE "{\"dtype\":\"U8\",\"shape\":[1,1],\"data_offsets\":"

START_TEST(an_adapter_has_its_configuration_even_if_the_source_is_a_descriptor)
{
    write_scalar("m.safetensors", "w", 1);
    const char header[] =
        "{\"l.lora_A.weight\":" ONE_BYTE "[0,1]},\"l.lora_B.weight\":" ONE_BYTE "[1,2]}}";
    AUTO_BUFFER struct buffer adapter = {0};
    buffer_put_le(&adapter, strlen(header), sizeof(uint64_t));
    buffer_printf(&adapter, "%sab", header);
    write_file("a.safetensors", adapter.data, adapter.size);
    write_file("adapter_config.json", "[]", 2);
    AUTO_CLOSE int fd = open("m.safetensors", O_RDONLY);
    ztfs_model *model;
    ztfs_options options = {.text = "lora=a.safetensors"};
    assert_fails(ztfs_open_fd(&model, fd, "m", &options, &error), "must hold a JSON object");
}
END_TEST

START_TEST(a_port_is_not_a_weight)
{
    static const char *const cases[][2] = {
        {"http://host:8000", "http://host:8000"},       {"http://host:8000:2", "http://host:8000"},
        {"https://u:p@host:80", "https://u:p@host:80"}, {"http://[::1]:80", "http://[::1]:80"},
        {"http://host:80/m:2", "http://host:80/m"},     {"http://host:0.5", "http://host"},
        {"http://host/m:2", "http://host/m"},           {"s3://bucket:2", "s3://bucket"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_OPTIONS struct open_options options = {0};
        assert_ok(options_add_step(&options, "mix", cases[i][0], &error));
        ck_assert_str_eq(options.steps[0].input, cases[i][1]);
    }
}
END_TEST

START_TEST(a_bad_list_is_refused)
{
    static const struct {
        const char *option;
        size_t count;
        const char *words;
    } cases[] = {{"blend=x", 1, "unknown option 'blend'"},
                 {"passthrough", 1, "only for mounts"},
                 {"only", 1, "needs a value"},
                 {"only=*", ZTFS_MAX_STEPS + 1, "more than the limit"}};
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < cases[_i].count; i++)
        buffer_printf(&text, "%s,", cases[_i].option);
    write_scalar("m.safetensors", "w", 1);
    ztfs_model *model;
    ztfs_options options = {.text = (char *)text.data};
    assert_fails(ztfs_open(&model, "m.safetensors", &options, &error), cases[_i].words);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_width_multiplies_as_plain_loops_do, 1, KERNEL_ROWS + 1);
    tcase_add_loop_test(tests, every_width_mixes_and_measures_as_plain_loops_do, 0, 4);
    tcase_add_test(tests, a_model_keeps_its_steps_and_what_their_paths_meant);
    tcase_add_test(tests, an_adapter_has_its_configuration_even_if_the_source_is_a_descriptor);
    tcase_add_test(tests, a_port_is_not_a_weight);
    tcase_add_loop_test(tests, a_bad_list_is_refused, 0, 4);
}
