/* The storage that views are made of, over pieces that record what is asked of them. */
#include "unit.h"

#include "model/builder.h"

#define PIECES 5

static ztfs_error error;
static ztfs_model *model;
static uint8_t content[1000];
static const uint64_t starts[PIECES + 1] = {0, 100, 100, 101, 700, 1000};
static unsigned advised[sizeof content];

static int read_piece(ztfs_storage *piece, void *out, uint64_t offset, size_t length,
                      ztfs_error *unused)
{
    (void)unused;
    memcpy(out, content + piece->offset + offset, length);
    return 0;
}

static int borrow_piece(ztfs_storage *piece, const void **out, uint64_t offset, size_t length,
                        ztfs_error *unused)
{
    (void)length, (void)unused;
    *out = content + piece->offset + offset;
    return 0;
}

static void advise_piece(ztfs_storage *piece, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    for (uint64_t i = 0; i < length && advice == ZTFS_EVICT_ALL; i++)
        advised[piece->offset + offset + i]++;
}

static const struct storage_ops piece_ops = {
    .encoding = "test", .read = read_piece, .borrow = borrow_piece, .advise = advise_piece};

static ztfs_storage *make_concat(void)
{
    ztfs_storage *pieces[PIECES];
    model = model_new(NULL, NULL, &error);
    random_fill(content, sizeof content);
    for (size_t i = 0; i < PIECES; i++) {
        pieces[i] = storage_new(model, sizeof(ztfs_storage), &piece_ops, NULL,
                                starts[i + 1] - starts[i], &error);
        pieces[i]->offset = starts[i];
    }
    return storage_concat(model, pieces, PIECES, &error);
}

static bool crosses_pieces(size_t offset, size_t length)
{
    for (size_t i = 0; i < PIECES; i++)
        if (offset < starts[i] && starts[i] < offset + length)
            return true;
    return false;
}

START_TEST(each_range_reaches_exactly_its_pieces)
{
    ztfs_storage *concat = make_concat();
    for (size_t offset = 0; offset < sizeof content; offset++) {
        size_t length = 1 + random_below(sizeof content - offset), wrong = 0;
        uint8_t bytes[sizeof content];
        assert_ok(storage_read_verified(concat, bytes, offset, length, &error));
        ck_assert(memcmp(bytes, content + offset, length) == 0);

        const void *borrowed = NULL;
        assert_ok(storage_borrow_verified(concat, &borrowed, offset, length, &error));
        ck_assert_ptr_eq(borrowed, crosses_pieces(offset, length) ? NULL : content + offset);

        memset(advised, 0, sizeof advised);
        storage_advise(concat, offset, length, ZTFS_EVICT_ALL);
        for (size_t i = 0; i < sizeof content; i++)
            wrong += advised[i] != (i >= offset && i < offset + length);
        ck_assert_uint_eq(wrong, 0);
    }
    ztfs_close(model);
}

START_TEST(a_size_past_that_of_any_file_is_refused)
{
    model = model_new(NULL, NULL, &error);
    ztfs_storage *half = storage_new(model, sizeof *half, &piece_ops, NULL, 1ULL << 62, &error);
    ck_assert_ptr_null(storage_concat(model, (ztfs_storage *[]){half, half}, 2, &error));
    ck_assert_int_eq(error.code, EFBIG);
    ztfs_close(model);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_range_reaches_exactly_its_pieces);
    tcase_add_test(tests, a_size_past_that_of_any_file_is_refused);
}
