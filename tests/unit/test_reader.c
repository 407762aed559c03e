/* The model, the reader and the cache, on storages made by hand. */
#include "model/builder.h"
#include "storage/cache.h"
#include "unit.h"

#include <signal.h>

#define SIZE (3 * MIB + 100)
#define BLOCK (64 * KIB)

static ztfs_error error;
static ztfs_model *model;
static struct file *file;
static uint8_t content[SIZE], out[SIZE];

static ztfs_part open_part(struct open_options options)
{
    random_fill(content, SIZE);
    write_file("data", content, SIZE);
    model = model_new(&options, NULL, &error);
    assert_ok(file_open(&file, NULL, "data", &error));
    assert_ok(model_add_file(model, file, &error));
    return (ztfs_part){.nbytes = SIZE, .storage = storage_raw(model, file, 0, SIZE, &error)};
}

static void close_model(void)
{
    ztfs_close(model);
}

static struct digest digest_of(enum digest_algorithm algorithm, const void *bytes, size_t size)
{
    AUTO_FREE struct hasher *hasher = hasher_new(algorithm);
    hasher_update(hasher, bytes, size / 3);
    hasher_update(hasher, (const uint8_t *)bytes + size / 3, size - size / 3);
    return hasher_finish(hasher);
}

START_TEST(digests_have_their_published_values)
{
    static const char *const known[][2] = {
        {"", "xxh3:2d06800538d394c2"},
        {"abc", "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        {"123456789", "crc32c:e3069283"},
        {"The quick brown fox jumps over the lazy dog", "crc32c:22620404"},
    };
    struct digest parsed;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        char text[DIGEST_TEXT_SIZE];
        ck_assert(digest_parse(&parsed, bytes_of(known[i][1])));
        struct digest actual = digest_of(parsed.algorithm, known[i][0], strlen(known[i][0]));
        digest_format(text, &actual);
        ck_assert_str_eq(text, known[i][1]);
        ck_assert(digest_equal(&parsed, &actual));
    }
    ck_assert(!digest_parse(&parsed, bytes_of("xxh3:2d06800538d394cg")));
    ck_assert(!digest_parse(&parsed, bytes_of("md5:00")));
}

START_TEST(a_mismatch_withholds_what_the_mode_says)
{
    ztfs_part part = open_part((struct open_options){.verify = (ztfs_verify_mode)_i});
    struct digest wrong = digest_of(DIGEST_XXH3, content, SIZE - 1);
    assert_ok(storage_expect(part.storage, &wrong, &error));
    size_t before_last_page = SIZE - SIZE % (size_t)getpagesize();
    int unless_off = _i == ZTFS_VERIFY_OFF ? 0 : -1;
    ck_assert_int_eq(ztfs_read(&part, out, 0, before_last_page, &error),
                     _i == ZTFS_VERIFY_OPEN ? -1 : 0);
    ck_assert_int_eq(ztfs_read(&part, out, before_last_page, 1, &error), unless_off);
    ck_assert_int_eq(ztfs_read(&part, out, 0, 1, &error), unless_off);
    assert_fails(ztfs_check(&part, &error), "data is damaged");
    assert_fails(ztfs_health(&part, &error), "digest mismatch");
}

START_TEST(a_match_survives_reads_in_any_order)
{
    ztfs_part part = open_part((struct open_options){0});
    struct digest right = digest_of(DIGEST_SHA256, content, SIZE);
    assert_ok(storage_expect(part.storage, &right, &error));
    for (int i = 0; i < 50; i++) {
        const void *bytes;
        uint64_t offset = random_below(SIZE - BLOCK);
        assert_ok(ztfs_borrow(&part, &bytes, offset, BLOCK, &error));
        ck_assert_mem_eq(bytes, content + offset, BLOCK);
    }
    assert_ok(ztfs_read(&part, out, 0, SIZE, &error));
    ck_assert_mem_eq(out, content, SIZE);
    assert_fails(ztfs_read(&part, out, SIZE, 1, &error), "past the end");
    assert_fails(ztfs_read(&part, out, UINT64_MAX, 2, &error), "past the end");
}

START_TEST(a_file_cut_short_is_an_error_and_no_signal)
{
    ztfs_part part = open_part((struct open_options){0});
    ck_assert_int_eq(truncate("data", _i ? SIZE - 1 : MIB), 0);
    assert_fails(ztfs_read(&part, out, 0, SIZE, &error), "data was cut short");
    ck_assert_int_eq(error.code, EIO);
    ck_assert_int_eq(truncate("data", SIZE), 0);
    assert_fails(ztfs_read(&part, out, 0, SIZE, &error), "cut short");
}

START_TEST(other_bus_errors_still_end_the_process)
{
    open_part((struct open_options){0});
    raise(SIGBUS);
}

static atomic_int decodes;

/* Inverts the bytes, and cannot decode the block whose number is the storage's `offset`. */
static int decode_inverted(ztfs_storage *storage, uint64_t index, void *block, size_t size,
                           ztfs_error *fault)
{
    decodes++;
    if (index == storage->offset) {
        ztfs_error_set(fault, EINVAL, "a bad block");
        return -1;
    }
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)block)[i] = (uint8_t)~content[(index * storage->block_size + i) % SIZE];
    return 0;
}

static ztfs_part open_inverted(uint64_t cache_size, uint32_t block_size, uint64_t bad_block)
{
    static const struct storage_ops ops = {
        .encoding = "inverted", .read = storage_read_blocks, .decode = decode_inverted};
    ztfs_part part = open_part((struct open_options){.cache_size = cache_size});
    part.storage = storage_new(model, sizeof(ztfs_storage), &ops, part.storage, SIZE, &error);
    part.storage->block_size = block_size;
    part.storage->blocks_ahead = 4;
    part.storage->offset = bad_block;
    return part;
}

/* Returns NULL if every byte was right. */
static void *read_all_inverted(void *part)
{
    uint8_t piece[5000];
    ztfs_error fault;
    uint64_t size = ((const ztfs_part *)part)->nbytes;
    for (uint64_t at = 0; at < size; at += sizeof piece) {
        size_t length = min_u64(sizeof piece, size - at);
        if (ztfs_read(part, piece, at, length, &fault))
            return part;
        for (size_t i = 0; i < length; i++)
            if ((piece[i] ^ content[(at + i) % SIZE]) != 0xff)
                return part;
    }
    return NULL;
}

static void read_on_threads(ztfs_part *part)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert(thread_start(&threads[i], read_all_inverted, part));
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        ck_assert_ptr_null(failed);
    }
}

START_TEST(each_block_is_decoded_once_however_many_ask)
{
    ztfs_part part = open_inverted(64 * MIB, 4096, UINT64_MAX);
    read_on_threads(&part);
    ck_assert_int_eq(decodes, divide_up(SIZE, 4096));
    ztfs_advise(&part, 0, SIZE, ZTFS_EVICT_ALL);
    ck_assert_uint_eq(ztfs_model_cache_stats(model).used, 0);
}

START_TEST(a_small_cache_keeps_its_bound)
{
    ztfs_part part = open_inverted(MIB, BLOCK, UINT64_MAX);
    read_on_threads(&part);
    ck_assert_uint_le(ztfs_model_cache_stats(model).used, MIB);
}

START_TEST(a_stream_reuses_the_blocks_behind_it)
{
    ztfs_part part = open_inverted(256 * MIB, BLOCK, UINT64_MAX);
    part.nbytes = part.storage->size = 20 * SIZE;
    ck_assert_ptr_null(read_all_inverted(&part));
    ck_assert_int_eq(decodes, divide_up(part.nbytes, BLOCK));
    ck_assert_uint_le(ztfs_model_cache_stats(model).used, 10 * MIB);
}

START_TEST(a_bad_block_fails_only_its_own_range)
{
    ztfs_part part = open_inverted(64 * MIB, BLOCK, 2);
    assert_ok(ztfs_read(&part, out, 0, 2 * BLOCK, &error));
    for (int again = 0; again < 2; again++)
        assert_fails(ztfs_read(&part, out, 2 * BLOCK, 1, &error), "data: a bad block");
    ck_assert_int_eq(error.code, EIO);
    assert_ok(ztfs_read(&part, out, 3 * BLOCK, BLOCK, &error));
}

static int add_byte(const char *name, uint64_t offset)
{
    struct tensor tensor = {.name = bytes_of(name),
                            .storage = storage_raw(model, file, offset, 1, &error)};
    return model_add_tensor(model, &tensor, &error);
}

START_TEST(equal_names_are_all_kept)
{
    static const char *const added[] = {"w", "w#2", "w", "bad\xff", "w"};
    static const char *const shown[] = {"w", "w#2", "w#3", "bad\\xff", "w#4"};
    open_part((struct open_options){0});
    for (size_t i = 0; i < COUNT_OF(added); i++)
        assert_ok(add_byte(added[i], i));
    assert_ok(model_finish(model, &error));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        ck_assert_uint_eq(ztfs_locate(ztfs_find(model, shown[i])->parts).offset, i);
    ck_assert_uint_eq(model->info.note_count, 2);
}

START_TEST(tensors_stop_just_past_the_limit)
{
    static const ztfs_object object = {.name = "w"};
    open_part((struct open_options){0});
    for (int i = 0; i < ZTFS_MAX_OBJECTS; i++)
        if (model_add_object(model, &object, &error))
            ck_abort_msg("%s", error.message);
    assert_fails(model_add_object(model, &object, &error), "limit of 10000000 tensors");
}

START_TEST(siblings_stay_beside_the_model)
{
    static const char *const cases[][2] = {
        {"/etc/hostname", "absolute"}, {"../data", "climbs"},
        {"a/../../data", "climbs"},    {"a/..", "climbs"},
        {"", "not a valid"},           {"..data", "..data is missing"},
    };
    open_part((struct open_options){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(model_open_sibling(model, file, bytes_of(cases[i][0]), &error) ? 0 : -1,
                     cases[i][1]);
    ck_assert_ptr_eq(model_open_sibling(model, file, bytes_of("data"), &error), file);
}

START_TEST(a_long_context_leaves_room_for_the_cause)
{
    char name[5000] = "";
    memset(name, '\033', sizeof name - 1);
    ztfs_error_set(&error, EINVAL, "the\ncause \xe2\x80\xae\xff");
    ztfs_error_prefix(&error, "%s", name);
    ck_assert_ptr_nonnull(strstr(error.message, "\\x1b: the\\x0acause \\xe2\\x80\\xae\\xff"));
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, close_model);
    tcase_add_test(tests, digests_have_their_published_values);
    tcase_add_loop_test(tests, a_mismatch_withholds_what_the_mode_says, 0, 3);
    tcase_add_test(tests, a_match_survives_reads_in_any_order);
    tcase_add_loop_test(tests, a_file_cut_short_is_an_error_and_no_signal, 0, 2);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they handle it themselves   \
                                                                     */
    tcase_add_test_raise_signal(tests, other_bus_errors_still_end_the_process, SIGBUS);
#else
    (void)other_bus_errors_still_end_the_process;
#endif
    tcase_add_test(tests, each_block_is_decoded_once_however_many_ask);
    tcase_add_test(tests, a_small_cache_keeps_its_bound);
    tcase_add_test(tests, a_stream_reuses_the_blocks_behind_it);
    tcase_add_test(tests, a_bad_block_fails_only_its_own_range);
    tcase_add_test(tests, equal_names_are_all_kept);
    tcase_add_test(tests, tensors_stop_just_past_the_limit);
    tcase_add_test(tests, siblings_stay_beside_the_model);
    tcase_add_test(tests, a_long_context_leaves_room_for_the_cause);
}
