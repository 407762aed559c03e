/* Strided and byte-swapped storages, against the obvious loops. */
#include "unit.h"

#include "model/builder.h"
#include "storage/gather.h"
#include "storage/tile.h"

#define MAX_TEST_RANK 5

static ztfs_error error;

struct view {
    size_t width, rank;
    uint64_t first, shape[MAX_TEST_RANK], strides[MAX_TEST_RANK];
};

/* Stands in for a compressed stream: it is not mapped, and it counts the times it is rewound. */
struct stream {
    ztfs_storage base;
    const uint8_t *bytes;
    uint64_t position, rewinds;
    bool broken;
};

static int read_stream(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *failure)
{
    struct stream *stream = (struct stream *)storage;
    if (stream->broken) {
        ztfs_error_set(failure, EIO, "the stream is broken");
        return -1;
    }
    stream->rewinds += offset < stream->position;
    stream->position = offset + length;
    memcpy(out, stream->bytes + offset, length);
    return 0;
}

struct input {
    ztfs_model *model;
    ztfs_storage *storage;
    const uint8_t *bytes;
};

static struct input random_input(size_t size, bool mapped, uint64_t cache_size)
{
    static const struct storage_ops ops = {.encoding = "stream", .read = read_stream};
    ztfs_model *model = model_new(&(struct open_options){.cache_size = cache_size}, NULL, &error);
    uint8_t *bytes = model_alloc(model, 1, size);
    random_fill(bytes, size);
    if (!mapped) {
        struct stream *stream = storage_new(model, sizeof *stream, &ops, NULL, size, &error);
        stream->bytes = bytes;
        return (struct input){model, &stream->base, bytes};
    }
    struct file *file;
    write_file("input", bytes, size);
    assert_ok(file_open(&file, NULL, "input", &error));
    assert_ok(model_add_file(model, file, &error));
    return (struct input){model, storage_raw(model, file, 0, size, &error), bytes};
}

static ztfs_storage *open_view(const struct input *input, const struct view *view, bool *reordered)
{
    return storage_strided(input->model, input->storage, view->width, view->first, view->shape,
                           view->strides, view->rank, reordered, &error);
}

static uint8_t *gather_naively(const uint8_t *bytes, const struct view *view, size_t size)
{
    uint8_t *out = malloc(size + 1);
    for (size_t element = 0; element < size / view->width; element++) {
        uint64_t at = view->first, rest = element;
        for (size_t i = view->rank; i-- > 0; rest /= view->shape[i])
            at += rest % view->shape[i] * view->strides[i];
        memcpy(out + element * view->width, bytes + at * view->width, view->width);
    }
    return out;
}

/* The range goes in a buffer of its own size, so that a sanitizer sees any overrun. */
static void assert_range(ztfs_storage *storage, const uint8_t *expected, uint64_t offset,
                         size_t length)
{
    AUTO_FREE uint8_t *actual = malloc(max_u64(length, 1));
    assert_ok(storage_read(storage, actual, offset, length, &error));
    ck_assert_msg(memcmp(actual, expected + offset, length) == 0, "%zu bytes at %" PRIu64 " differ",
                  length, offset);
}

static void assert_ranges(ztfs_storage *storage, const uint8_t *expected)
{
    assert_range(storage, expected, 0, storage->size);
    for (int i = 0; i < 8; i++) {
        uint64_t offset = random_below(storage->size + 1);
        uint64_t length = random_below(storage->size - offset + 1);
        assert_range(storage, expected, offset, length >> (i % 2 ? random_below(16) : 0));
    }
}

static void assert_view(const struct input *input, const struct view *view)
{
    bool reordered;
    ztfs_storage *storage = open_view(input, view, &reordered);
    ck_assert_msg(storage, "%s", error.message);
    uint64_t size = view->width;
    for (size_t i = 0; i < view->rank; i++)
        size *= view->shape[i];
    ck_assert_uint_eq(storage->size, size);
    AUTO_FREE uint8_t *expected = gather_naively(input->bytes, view, size);
    assert_ranges(storage, expected);
}

/* An array with its axes in a random order, each perhaps sliced, broadcast or overlapping. */
static struct view random_view(uint64_t input_size)
{
    struct view view = {
        .width = random_below(4) ? 1u << random_below(5) : 1 + random_below(MAX_ELEMENT_WIDTH),
        .rank = random_below(MAX_TEST_RANK + 1),
        .first = random_below(10),
    };
    size_t order[MAX_TEST_RANK] = {0};
    for (size_t i = 0; i < view.rank; i++) {
        size_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    uint64_t stride = 1, room = input_size / view.width - view.first;
    for (size_t i = 0; i < view.rank; i++) {
        uint64_t side = 1 + random_below(min_u64(room / stride, 2u << random_below(9)));
        uint64_t whim = random_below(12);
        view.shape[order[i]] = whim == 0   ? divide_up(side, 2)
                               : whim == 1 ? 1 + random_below(side)
                                           : side;
        view.strides[order[i]] = whim == 0   ? 2 * stride
                                 : whim == 2 ? 0
                                 : whim == 3 ? random_below(stride)
                                             : stride;
        stride *= side;
    }
    return view;
}

START_TEST(random_views_match_a_naive_gather)
{
    static const uint64_t cache_sizes[] = {0, 100 * KIB, 1};
    struct input input = random_input(400 * KIB, _i % 2, cache_sizes[_i / 2]);
    for (int i = 0; i < 300; i++) {
        struct view view = random_view(input.storage->size);
        assert_view(&input, &view);
    }
    ztfs_close(input.model);
}
END_TEST

START_TEST(large_transpositions_are_made_in_bands)
{
    size_t width = 1u << _i / 2;
    uint64_t rows = 2500 / width, columns = 1001;
    const struct view views[] = {
        {width, 2, 3, {rows, columns}, {1, rows}},
        {width, 3, 0, {rows, 7, columns / 7}, {1, rows, 7 * rows}},
        {width, 3, 0, {3, rows / 3, columns}, {rows / 3 * columns, 1, rows / 3}},
    };
    struct input input = random_input(3 * MIB, _i % 2, 3 * MIB);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        uint64_t misses = ztfs_model_cache_stats(input.model).misses;
        assert_view(&input, &views[i]);
        ck_assert_uint_gt(ztfs_model_cache_stats(input.model).misses, misses + 1);
    }
    ztfs_close(input.model);
}
END_TEST

START_TEST(an_encoded_input_larger_than_the_cache_is_passed_over_once)
{
    const struct view views[] = {
        {4, 2, 0, {1500, 3001}, {1, 1500}},
        {8, 2, 5, {1100001, 2}, {1, 1100001}},
        {16, 3, 0, {900, 601, 2}, {1, 900, 900 * 601}},
    };
    setenv("TMPDIR", ".", 1);
    struct input input = random_input(18 * MIB, false, 3 * MIB);
    bool reordered;
    ztfs_storage *storage = open_view(&input, &views[_i], &reordered);
    AUTO_FREE uint8_t *expected = gather_naively(input.bytes, &views[_i], storage->size);
    assert_range(storage, expected, 0, storage->size);
    struct stream *stream = (struct stream *)input.storage;
    ck_assert_uint_eq(stream->rewinds, 0);
    assert_ranges(storage, expected);
    ztfs_close(input.model);
}
END_TEST

static int read_tile(void *bytes, void *out, uint64_t offset, size_t length, ztfs_error *failure)
{
    (void)failure;
    memcpy(out, (const uint8_t *)bytes + offset, length);
    return 0;
}

START_TEST(a_tile_fills_its_own_bytes_and_no_others)
{
    for (int round = 0; round < 2000; round++) {
        struct view view = {.width = 1 + random_below(4), .rank = 1 + random_below(4)};
        uint64_t whole[MAX_TEST_RANK], origin[MAX_TEST_RANK], count = 1, size = view.width;
        for (size_t i = view.rank; i-- > 0; count *= whole[i]) {
            whole[i] = 1 + random_below(5);
            origin[i] = random_below(whole[i]);
            view.shape[i] = 1 + random_below(whole[i] - origin[i]);
            view.strides[i] = count;
            view.first += origin[i] * count;
            size *= view.shape[i];
        }
        uint8_t bytes[2500], actual[sizeof bytes] = {0};
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = 1 + random_below(255);
        AUTO_FREE uint8_t *own = gather_naively(bytes, &view, size);
        struct gather_tile tile = {view.width, view.rank, whole, origin, view.shape};
        uint64_t end = count * view.width, cut = random_below(end + 1), filled = 0;
        assert_ok(tile_fill(&tile, read_tile, own, actual, 0, cut, &error));
        ck_assert_uint_eq(actual[min_u64(cut, sizeof actual - 1)] * (cut < end), 0);
        assert_ok(tile_fill(&tile, read_tile, own, actual + cut, cut, end - cut, &error));
        for (size_t i = 0; i < sizeof actual; i++)
            filled += actual[i] != 0;
        AUTO_FREE uint8_t *again = gather_naively(actual, &view, size);
        ck_assert(filled == size && memcmp(again, own, size) == 0);
    }
}
END_TEST

START_TEST(without_scratch_space_an_encoded_input_is_passed_over_once_for_each_band)
{
    setenv("TMPDIR", "missing", 1);
    const struct view view = {4, 2, 0, {1000, 1000}, {1, 1000}};
    const size_t size = 4000000, piece = 4000;
    struct input input = random_input(size, false, size / 2);
    bool reordered;
    ztfs_storage *storage = open_view(&input, &view, &reordered);
    AUTO_FREE uint8_t *expected = gather_naively(input.bytes, &view, size);
    for (size_t offset = 0; offset < size; offset += piece)
        assert_range(storage, expected, offset, piece);
    struct stream *stream = (struct stream *)input.storage;
    ck_assert_uint_le(stream->rewinds, 6);
    ck_assert_uint_le(ztfs_model_cache_stats(input.model).used, size / 2);

    open_view(&input, &view, &reordered);
    assert_ok(model_finish(input.model, &error));
    ck_assert_uint_eq(input.model->info.note_count, 1);
    ck_assert_ptr_nonnull(strstr(input.model->info.notes[0], "-o cache="));

    stream->broken = true;
    assert_fails(storage_read(storage, expected, 1, 1, &error), "broken");
    ztfs_close(input.model);
}
END_TEST

START_TEST(the_portable_transposition_is_right_too)
{
    struct input input = random_input(2 * MIB, false, 0);
    for (size_t width = 1; width <= MAX_ELEMENT_WIDTH; width++) {
        uint64_t rows = 1 + random_below(300), columns = 1 + random_below(300);
        struct view view = {width, 2, 0, {rows, columns}, {1, rows}};
        struct box box = {
            width, 2, {{rows, width, columns * width}, {columns, rows * width, width}}};
        size_t size = rows * columns * width;
        AUTO_FREE uint8_t *expected = gather_naively(input.bytes, &view, size);
        AUTO_FREE uint8_t *actual = malloc(size);
        gather_portably(actual, input.bytes, &box);
        ck_assert(memcmp(actual, expected, size) == 0);
    }
    ztfs_close(input.model);
}
END_TEST

START_TEST(a_view_that_is_in_order_is_a_slice)
{
    const struct view views[] = {
        {4, 0, 24, {0}, {0}},
        {4, 3, 1, {2, 3, 4}, {12, 4, 1}},
        {4, 3, 1, {1, 24, 1}, {UINT64_MAX, 1, 0}},
        {4, 2, UINT64_MAX, {0, 7}, {1, UINT64_MAX}},
    };
    struct input input = random_input(100, true, 0);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        bool reordered = true;
        ck_assert(storage_mapped(open_view(&input, &views[i], &reordered)));
        ck_assert(!reordered);
        assert_view(&input, &views[i]);
    }
    ztfs_close(input.model);
}
END_TEST

START_TEST(a_vast_broadcast_is_read_by_range)
{
    const struct view view = {1, 2, 0, {UINT64_C(1) << 60, 3}, {0, 2}};
    struct input input = random_input(5, _i, 0);
    bool reordered = false;
    ztfs_storage *storage = open_view(&input, &view, &reordered);
    ck_assert(reordered);
    const uint8_t *in = input.bytes, expected[] = {in[4], in[0], in[2], in[4]};
    uint8_t actual[sizeof expected];
    assert_ok(storage_read(storage, actual, storage->size - sizeof actual, sizeof actual, &error));
    ck_assert_mem_eq(actual, expected, sizeof actual);
    ztfs_close(input.model);
}
END_TEST

START_TEST(a_bad_view_is_refused)
{
    const struct {
        struct view view;
        const char *says;
    } cases[] = {
        {{4, 0, 25, {0}, {0}}, "past the end"},
        {{4, 2, 0, {2, 2}, {13, 12}}, "past the end"},
        {{1, 1, 0, {3}, {UINT64_C(1) << 63}}, "past the end"},
        {{1, 2, 0, {2, 2}, {UINT64_MAX, 2}}, "past the end"},
        {{1, 1, UINT64_MAX, {2}, {1}}, "past the end"},
        {{1, 2, 0, {UINT64_C(1) << 32, UINT64_C(1) << 32}, {0, 0}}, "overflows"},
        {{2, 1, 0, {UINT64_C(1) << 62}, {0}}, "overflows"},
        {{17, 0, 0, {0}, {0}}, "17 bytes"},
        {{1, ZTFS_MAX_RANK + 1, 0, {0}, {0}}, "rank 65"},
    };
    struct input input = random_input(103, true, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool reordered;
        assert_fails(open_view(&input, &cases[i].view, &reordered) ? 0 : -1, cases[i].says);
    }
    ztfs_close(input.model);
}
END_TEST

START_TEST(swapped_ranges_match_a_naive_swap)
{
    size_t width = 2u << _i / 2, size = 501 * width;
    struct input input = random_input(size, _i % 2, 0);
    AUTO_FREE uint8_t *expected = malloc(size);
    for (size_t i = 0; i < size; i++)
        expected[i] = input.bytes[i - i % width + (width - 1 - i % width)];
    ztfs_storage *storage = storage_byteswap(input.model, input.storage, width, &error);
    for (int i = 0; i < 50; i++)
        assert_ranges(storage, expected);

    ztfs_storage *ragged = storage_slice(input.model, input.storage, 0, size - 1, &error);
    assert_fails(storage_byteswap(input.model, ragged, width, &error) ? 0 : -1,
                 "cannot be swapped");
    ztfs_close(input.model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_views_match_a_naive_gather, 0, 6);
    tcase_add_loop_test(tests, large_transpositions_are_made_in_bands, 0, 10);
    tcase_add_loop_test(tests, an_encoded_input_larger_than_the_cache_is_passed_over_once, 0, 3);
    tcase_add_test(tests, a_tile_fills_its_own_bytes_and_no_others);
    tcase_add_test(tests, without_scratch_space_an_encoded_input_is_passed_over_once_for_each_band);
    tcase_add_test(tests, the_portable_transposition_is_right_too);
    tcase_add_test(tests, a_view_that_is_in_order_is_a_slice);
    tcase_add_loop_test(tests, a_vast_broadcast_is_read_by_range, 0, 2);
    tcase_add_test(tests, a_bad_view_is_refused);
    tcase_add_loop_test(tests, swapped_ranges_match_a_naive_swap, 0, 6);
}
