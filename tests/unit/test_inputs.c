/* A storage over inputs of several models, which knows nothing of their files or checksums. */
#include "unit.h"

#include "model/builder.h"

#define SIZE 20000

static ztfs_error error;
static ztfs_model *models[3];
static size_t model_count;

struct blend {
    ztfs_storage storage;
    uint8_t weight;
};

static int read_blend(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *failure)
{
    uint8_t other[SIZE];
    if (storage_read(storage->inputs[0], out, offset, length, failure) ||
        storage_read(storage->inputs[1], other, offset, length, failure))
        return -1;
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)out)[i] += ((struct blend *)storage)->weight * other[i];
    return 0;
}

static ztfs_storage *blend(ztfs_storage *a, ztfs_storage *b, uint8_t weight)
{
    static const struct storage_ops ops = {.encoding = "blend", .read = read_blend};
    struct blend *made =
        storage_new_over(a->model, sizeof *made, &ops, (ztfs_storage *[]){a, b}, 2, SIZE, &error);
    made->weight = weight;
    return &made->storage;
}

/* All of a new file, in a model of its own. */
static ztfs_storage *stored(const char *path, bool damaged)
{
    uint8_t bytes[SIZE];
    random_fill(bytes, sizeof bytes);
    AUTO_FREE struct hasher *hasher = hasher_new(DIGEST_XXH3);
    hasher_update(hasher, bytes, sizeof bytes);
    struct digest digest = hasher_finish(hasher);
    bytes[SIZE - 1] ^= damaged;
    write_file(path, bytes, sizeof bytes);

    ztfs_model *model = models[model_count++] = model_new(NULL, NULL, &error);
    struct file *file;
    assert_ok(file_open(&file, NULL, path, &error));
    assert_ok(model_add_file(model, file, &error));
    ztfs_storage *storage = storage_raw(model, file, 0, SIZE, &error);
    assert_ok(storage_expect(storage, &digest, &error));
    return storage;
}

static void close_models(void)
{
    while (model_count > 0)
        ztfs_close(models[--model_count]);
}

START_TEST(damage_to_any_input_is_found_also_through_a_slice)
{
    ztfs_storage *both = blend(stored("a", false), stored("b", true), 1);
    ztfs_part part = {.storage = storage_slice(both->model, both, 0, SIZE / 2, &error)};
    uint8_t bytes[SIZE / 2];
    ck_assert(storage_is_summed(part.storage));
    assert_ok(ztfs_health(&part, &error));
    if (_i == 0)
        assert_fails(ztfs_read(&part, bytes, 0, sizeof bytes, &error), "b is damaged");
    else
        assert_fails(ztfs_check(&part, &error), "b is damaged");
    assert_fails(ztfs_health(&part, &error), "b is damaged");
}

START_TEST(a_change_to_any_file_is_noticed)
{
    ztfs_storage *first = blend(stored("a", false), stored("b", false), 1);
    ztfs_part part = {.storage = blend(stored("c", false), first, 1)};
    uint8_t byte;
    assert_ok(ztfs_check(&part, &error));
    ck_assert_int_eq(truncate("b", SIZE - 1), 0);
    assert_fails(ztfs_read(&part, &byte, 0, 1, &error), "b was cut short");
    assert_fails(ztfs_health(&part, &error), "b was cut short");
}

START_TEST(parameters_and_every_input_count_for_equality)
{
    ztfs_storage *a = stored("a", false), *b = stored("b", false), *c = stored("c", false);
    ztfs_model *model = a->model;
    ck_assert(storage_same(blend(a, b, 1), blend(a, b, 1)));
    ck_assert(!storage_same(blend(a, b, 1), blend(a, b, 2)));
    ck_assert(!storage_same(blend(a, b, 1), blend(a, c, 1)));
    ck_assert(!storage_same(storage_byteswap(model, a, 2, &error),
                            storage_byteswap(model, a, 4, &error)));
    ck_assert(!storage_same(storage_memory(model, bytes_of("x"), &error),
                            storage_memory(model, bytes_of("y"), &error)));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, close_models);
    tcase_add_loop_test(tests, damage_to_any_input_is_found_also_through_a_slice, 0, 2);
    tcase_add_test(tests, a_change_to_any_file_is_noticed);
    tcase_add_test(tests, parameters_and_every_input_count_for_equality);
}
