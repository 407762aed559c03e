/* The deflate storage gives exact ranges, for a bounded amount of inflating and of zlib states. */
#include "formats/zip/deflate.h"
#include "unit.h"

#include <pthread.h>
#define ZLIB_CONST
#include <zlib.h>

#define MAX_RESTART_POINTS 224
#define READERS 6
#define PIECE (256 * KIB)

static _Atomic uint64_t inflated;
static atomic_int live_states;

__typeof__(inflate) __real_inflate, __wrap_inflate;
__typeof__(inflateCopy) __real_inflateCopy, __wrap_inflateCopy;
__typeof__(inflateInit2_) __real_inflateInit2_, __wrap_inflateInit2_;
__typeof__(inflateEnd) __real_inflateEnd, __wrap_inflateEnd;

int __wrap_inflate(z_stream *state, int flush)
{
    uint64_t room = state->avail_out;
    int status = __real_inflate(state, flush);
    inflated += room - state->avail_out;
    return status;
}

int __wrap_inflateCopy(z_stream *copy, z_stream *state)
{
    live_states++;
    return __real_inflateCopy(copy, state);
}

int __wrap_inflateInit2_(z_stream *state, int window, const char *version, int size)
{
    live_states++;
    return __real_inflateInit2_(state, window, version, size);
}

int __wrap_inflateEnd(z_stream *state)
{
    live_states--;
    return __real_inflateEnd(state);
}

/* Quick to deflate, yet different in every page. The offset is a multiple of 8. */
static uint64_t word_at(uint64_t offset)
{
    return offset / 4096 * UINT64_C(0x9e3779b97f4a7c15);
}

static void write_stream(const char *path, uint64_t size)
{
    static uint64_t page[512];
    AUTO_FREE uint8_t *stored = malloc(size / 16);
    z_stream state = {.next_out = stored, .avail_out = size / 16};
    ck_assert_int_eq(deflateInit2(&state, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    for (uint64_t offset = 0; offset < size; offset += sizeof page) {
        for (size_t i = 0; i < COUNT_OF(page); i++)
            page[i] = word_at(offset);
        state.next_in = (uint8_t *)page;
        state.avail_in = min_u64(sizeof page, size - offset);
        deflate(&state, Z_NO_FLUSH);
    }
    ck_assert_int_eq(deflate(&state, Z_FINISH), Z_STREAM_END);
    write_file(path, stored, state.total_out);
    deflateEnd(&state);
}

static ztfs_model *model_of_stream(uint64_t size, uint64_t cache_size)
{
    ztfs_error error;
    struct file *file;
    inflated = 0;
    write_stream("stream", size);
    ztfs_model *model = model_new(&(struct open_options){.cache_size = cache_size}, NULL, &error);
    ck_assert_ptr_nonnull(model);
    assert_ok(file_open(&file, NULL, "stream", &error));
    assert_ok(model_add_file(model, file, &error));
    return model;
}

static ztfs_storage *add_stream(ztfs_model *model, uint64_t size)
{
    ztfs_error error;
    struct file *file = model->files[0].file;
    ztfs_storage *stored = storage_raw(model, file, 0, file->size, &error);
    ztfs_storage *stream = storage_deflate(model, stored, size, &error);
    ck_assert_ptr_nonnull(stream);
    return stream;
}

static bool reads_right(ztfs_storage *stream, uint64_t offset, size_t length)
{
    ztfs_error error;
    AUTO_FREE uint64_t *words = malloc(length);
    bool right = storage_read(stream, words, offset, length, &error) == 0;
    for (size_t i = 0; right && i < length / 8; i += 61)
        right = words[i] == word_at(offset + 8 * i);
    return right;
}

struct requests {
    ztfs_storage *stream;
    _Atomic uint64_t next;
    atomic_bool wrong;
};

/* Takes the pieces of every 4 MiB in reverse, which is worse than the kernel's read-ahead. */
static void *serve(void *argument)
{
    struct requests *requests = argument;
    for (uint64_t piece; (piece = requests->next++) < requests->stream->size / PIECE;)
        if (!reads_right(requests->stream, (piece ^ 15) * PIECE, PIECE))
            requests->wrong = true;
    return NULL;
}

START_TEST(mixed_requests_inflate_each_byte_about_once)
{
    const uint64_t size = 96 * MIB;
    ztfs_model *model = model_of_stream(size, 32 * MIB);
    struct requests requests = {.stream = add_stream(model, size)};
    pthread_t readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        ck_assert_int_eq(pthread_create(&readers[i], NULL, serve, &requests), 0);
    for (size_t i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    ztfs_close(model);
    ck_assert(!requests.wrong);
    ck_assert_uint_ge(inflated, size);
    ck_assert_uint_le(inflated, size + size / 4);
    ck_assert_int_eq(live_states, 0);
}
END_TEST

START_TEST(restart_points_are_bounded_for_the_model_and_keep_seeks_short)
{
    const uint64_t size = 40 * MIB + 4096;
    ztfs_model *model = model_of_stream(size, MIB);
    ztfs_storage *streams[12];
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i] = add_stream(model, size);
        ck_assert(reads_right(streams[i], size - 8, 8));
        ck_assert_int_le(live_states, MAX_RESTART_POINTS);
    }
    /* 480 blocks share 160 lasting points, which are then 4 blocks apart. */
    for (int round = 0; round < 60; round++) {
        uint64_t length = 8 * (1 + random_below(1000));
        inflated = 0;
        ck_assert(reads_right(streams[random_below(COUNT_OF(streams))],
                              8 * random_below((size - length) / 8), length));
        ck_assert_uint_le(inflated, 5 * MIB);
    }
    ztfs_close(model);
    ck_assert_int_eq(live_states, 0);
}
END_TEST

START_TEST(small_streams_keep_no_state)
{
    ztfs_model *model = model_of_stream(64 * KIB, MIB);
    for (int i = 0; i < 1000; i++)
        ck_assert(reads_right(add_stream(model, 64 * KIB), 8 * KIB, 8 * KIB));
    ck_assert_int_eq(live_states, 0);
    ztfs_close(model);
}
END_TEST

START_TEST(a_stream_of_another_size_fails_at_its_end)
{
    const uint64_t size = _i ? 3 * MIB : 64 * KIB;
    ztfs_error error;
    uint8_t byte;
    ztfs_model *model = model_of_stream(size, MIB);
    assert_fails(storage_read(add_stream(model, size - 1), &byte, size - 2, 1, &error), "damaged");
    assert_fails(storage_read(add_stream(model, size + 1), &byte, size, 1, &error), "damaged");
    ck_assert_int_eq(error.code, EIO);
    ztfs_close(model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, mixed_requests_inflate_each_byte_about_once);
    tcase_add_test(tests, restart_points_are_bounded_for_the_model_and_keep_seeks_short);
    tcase_add_test(tests, small_streams_keep_no_state);
    tcase_add_loop_test(tests, a_stream_of_another_size_fails_at_its_end, 0, 2);
}
