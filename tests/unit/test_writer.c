/* The writer as a program sees it: inputs, appends, locks and limits. */
#include "encoding/cbor.h"
#include "writing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

static ztfs_error error;

static ztfs_writer *begin_create(const char *path)
{
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, path, NULL, &error));
    return writer;
}

static int plan_input(ztfs_writer *writer, const char *name, const char *type, uint64_t size,
                      ztfs_input input)
{
    ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .type = type, .nbytes = size};
    ztfs_object object = {name, "dense", &size, 1, .parts = &part, .part_count = 1};
    return ztfs_writer_add(writer, &object, &input, NULL, &error);
}

static void expect_refusal(ztfs_writer *writer, int code, const char *words)
{
    assert_fails(ztfs_writer_commit(writer, NULL, &error), words);
    ck_assert_int_eq(error.code, code);
    ztfs_writer_free(writer);
}

static uint64_t offset_of(const ztfs_model *model, const char *name)
{
    return ztfs_locate(ztfs_find(model, name)->parts).offset;
}

START_TEST(every_kind_of_input_is_stored)
{
    write_file("input", "abcdef", 6);
    create_seed("seed.zt");
    ztfs_model *seed = open_model("seed.zt");
    AUTO_CLOSE int fd = open("input", O_RDONLY);
    ztfs_writer *writer = begin_create("m.zt");
    assert_ok(plan_input(writer, "fd", NULL, 4, (ztfs_input){.fd = fd}));
    assert_ok(plan_input(writer, "path", NULL, 6, (ztfs_input){.fd = AT_FDCWD, .path = "input"}));
    assert_ok(plan_bytes(writer, "bytes", "first", 5, NULL, &error));
    assert_ok(plan_bytes(writer, "bytes", "second", 6, NULL, &error));
    assert_ok(plan_bytes(writer, "dropped", "x", 1, NULL, &error));
    assert_ok(ztfs_writer_remove(writer, "dropped", &error));
    assert_fails(ztfs_writer_remove(writer, "dropped", &error), "no object");
    assert_ok(ztfs_writer_copy(writer, ztfs_find(seed, "old"), "part", NULL, &error));
    assert_ok(ztfs_writer_commit(writer, NULL, &error));
    assert_fails(plan_bytes(writer, "late", "x", 1, NULL, &error), "already");
    expect_refusal(writer, EINVAL, "already");

    ztfs_model *model = open_model("m.zt");
    ck_assert_uint_eq(ztfs_model_info(model)->object_count, 4);
    ck_assert(has_text(model, "fd", "abcd") && has_text(model, "path", "abcdef"));
    ck_assert(has_text(model, "bytes", "second") && has_text(model, "part", OLD_TEXT));
    assert_ok(ztfs_verify_canonical("m.zt", NULL, NULL, &error));
    ztfs_close(model);
    ztfs_close(seed);
}

START_TEST(a_bad_input_leaves_no_file)
{
    write_file("input", "\1\2", 2);
    ztfs_input input = {.fd = AT_FDCWD, .path = "input"};
    ztfs_writer *writer = begin_create("m.zt");
    assert_ok(plan_input(writer, "w", NULL, 3, input));
    expect_refusal(writer, EIO, "cannot read 3 bytes");
    assert_ok(plan_input(writer = begin_create("m.zt"), "w", "bool", 2, input));
    expect_refusal(writer, EINVAL, "bool");
    assert_ok(plan_input(writer = begin_create("input"), "w", NULL, 2, input));
    expect_refusal(writer, EINVAL, "one of the inputs");
    assert_ok(plan_input(writer = begin_create("m.zt"), "w", NULL, UINT64_C(1) << 61, input));
    expect_refusal(writer, EFBIG, "too large");
    input.path = "absent";
    assert_ok(plan_input(writer = begin_create("m.zt"), "w", NULL, 2, input));
    expect_refusal(writer, ENOENT, "absent");
    assert_ok(ztfs_writer_create(&writer, "input", &(ztfs_create_options){.exclusive = 1}, &error));
    expect_refusal(writer, EEXIST, "exists");
    ck_assert(count_files() == 1 && status_of("input").st_size == 2);
}

static int truncate_input(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return truncate(context, 8192);
}

START_TEST(a_source_cut_short_under_the_writer_fails_it)
{
    static uint8_t bytes[3 << 20];
    ztfs_writer *writer = begin_create("source.zt");
    assert_ok(plan_bytes(writer, "w", bytes, sizeof bytes, NULL, &error));
    commit_and_free(writer);
    ztfs_model *source = open_model("source.zt");
    writer = begin_create("m.zt");
    assert_ok(ztfs_writer_copy(writer, ztfs_find(source, "w"), NULL, NULL, &error));
    ztfs_progress cutting = {truncate_input, (char[]){"source.zt"}};
    assert_fails(ztfs_writer_commit(writer, &cutting, &error), "cut short");
    ck_assert_uint_eq(count_files(), 1);
    ztfs_writer_free(writer);
    ztfs_close(source);
}

static int kill_self(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    return done == total ? raise(SIGKILL) : 0;
}

START_TEST(a_killed_writer_leaves_nothing_behind)
{
    pid_t child = check_fork();
    if (child == 0) {
        ztfs_writer *writer = NULL;
        assert_ok(
            ztfs_writer_create(&writer, "m.zt", &(ztfs_create_options){.shard_size = 1}, &error));
        assert_ok(plan_bytes(writer, "a", "1", 1, NULL, &error));
        assert_ok(plan_bytes(writer, "b", "22", 2, NULL, &error));
        _exit(ztfs_writer_commit(writer, &(ztfs_progress){.report = kill_self}, &error));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    ck_assert_uint_eq(count_files(), 0);
}

/* Attributes whose one value is arrays within arrays, `levels` deep with their own map. */
static ztfs_bytes nested(size_t levels)
{
    static uint8_t map[64] = {0xa1, 0x61, 'k'};
    memset(map + 3, 0x81, levels - 1);
    map[levels + 2] = 0;
    return (ztfs_bytes){map, levels + 3};
}

START_TEST(what_a_reader_would_refuse_is_not_planned)
{
    char name[1026] = {0};
    uint64_t ones[ZTFS_MAX_RANK + 1];
    for (size_t i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = 1};
    ztfs_object object = {name, "dense", ones, ZTFS_MAX_RANK, .parts = &part, .part_count = 1};
    ztfs_input input = {.bytes = "x"};
    ztfs_writer *writer = begin_create("m.zt");

    assert_fails(ztfs_writer_add(writer, &object, &input, NULL, &error), "name");
    memset(name, 'n', 1025);
    assert_fails(ztfs_writer_add(writer, &object, &input, NULL, &error), "1024");
    name[1024] = '\0';
    object.rank++;
    assert_fails(ztfs_writer_add(writer, &object, &input, NULL, &error), "rank");
    object.rank--;
    part.nbytes++;
    assert_fails(ztfs_writer_add(writer, &object, &input, NULL, &error), "bytes");
    part.nbytes--;
    assert_fails(
        ztfs_writer_add(writer, &object, &input, &(ztfs_encoding){true, .level = 23}, &error),
        "level");
    assert_fails(ztfs_writer_add(writer, &object, &(ztfs_input){.part = &part}, NULL, &error),
                 "not a model's part");
    object.attributes = nested(CBOR_MAX_DEPTH - 2);
    assert_fails(ztfs_writer_add(writer, &object, &input, NULL, &error), "attributes");
    object.attributes = nested(CBOR_MAX_DEPTH - 3);
    assert_ok(ztfs_writer_add(writer, &object, &input, NULL, &error));
    assert_fails(ztfs_writer_merge_attributes(writer, nested(CBOR_MAX_DEPTH), &error),
                 "attributes");
    assert_fails(ztfs_writer_merge_attributes(writer, bytes_of("\xa1\x01\x01"), &error), "key");
    assert_ok(ztfs_writer_merge_attributes(writer, nested(CBOR_MAX_DEPTH - 1), &error));
    commit_and_free(writer);

    ztfs_model *model = open_model("m.zt");
    ck_assert(has_text(model, name, "x") && ztfs_model_info(model)->object_count == 1);
    ztfs_close(model);
}

START_TEST(a_part_that_the_target_holds_is_not_copied)
{
    static uint8_t bytes[1 << 20];
    random_fill(bytes, sizeof bytes);
    create_seed("m.zt");
    ztfs_target *target = open_target("m.zt");
    ztfs_encoding encoding = {.zstd = _i};
    ztfs_writer *writer = begin_append(target);
    assert_ok(plan_bytes(writer, "w", bytes, sizeof bytes, &encoding, &error));
    commit_and_free(writer);
    ztfs_model *earlier = open_model("m.zt");
    append_text(target, "w", "so that only an earlier generation has the bytes");

    ztfs_part typed = {.role = "data", .dtype = ZTFS_F32, .nbytes = sizeof bytes};
    ztfs_object retyped = {"f", "dense",         (uint64_t[]){1 << 18},
                           1,   .parts = &typed, .part_count = 1};
    const ztfs_object *original = ztfs_find(earlier, "w");
    writer = begin_append(target);
    assert_ok(ztfs_writer_add(writer, &retyped, &(ztfs_input){.part = original->parts}, &encoding,
                              &error));
    encoding.digest = ZTFS_DIGEST_SHA256;
    assert_ok(ztfs_writer_copy(writer, original, "rehashed", &encoding, &error));
    commit_and_free(writer);
    ck_assert_int_lt(status_of("m.zt").st_size, sizeof bytes + 65536);

    encoding.zstd = !encoding.zstd;
    assert_ok(
        ztfs_writer_copy(writer = begin_append(target), original, "other", &encoding, &error));
    commit_and_free(writer);
    ztfs_model *model = open_model("m.zt");
    static const char *const names[] = {"f", "rehashed", "other"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert(has_bytes(model, names[i], bytes, sizeof bytes));
    ck_assert_int_eq(ztfs_find(model, "f")->parts->dtype, ZTFS_F32);
    ck_assert(bytes_start_with(bytes_of(ztfs_find(model, "rehashed")->parts->digest), "sha256:"));
    ck_assert_str_eq(ztfs_locate(ztfs_find(model, "other")->parts).encoding, _i ? "raw" : "zstd");
    ztfs_close(model);
    ztfs_close(earlier);
    ztfs_target_close(target);
}

START_TEST(nor_is_one_in_its_shards)
{
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, "m.zt", &(ztfs_create_options){.shard_size = 1}, &error));
    assert_ok(plan_bytes(writer, "w", "sharded", 7, NULL, &error));
    commit_and_free(writer);
    ztfs_model *before = open_model("m.zt");
    ztfs_target *target = open_target("m.zt");
    writer = begin_append(target);
    assert_ok(ztfs_writer_copy(writer, ztfs_find(before, "w"), "v", NULL, &error));
    assert_ok(ztfs_writer_remove(writer, "w", &error));
    assert_fails(ztfs_writer_remove(writer, "absent", &error), "no object");
    commit_and_free(writer);

    ztfs_model *after = open_model("m.zt");
    ck_assert(has_text(after, "v", "sharded") && !ztfs_find(after, "w"));
    ck_assert(strstr(ztfs_locate(ztfs_find(after, "v")->parts).source, "m-00001.zt"));
    ztfs_close(after);
    ztfs_close(before);
    ztfs_target_close(target);
}

START_TEST(ten_thousand_files_commit_with_few_descriptors)
{
    enum { COUNT = 10000 };
    create_seed("m.zt");
    ztfs_target *target = open_target("m.zt");
    static uint8_t bytes[COUNT];
    random_fill(bytes, sizeof bytes);
    write_file("input", bytes, sizeof bytes);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
    ztfs_writer *writer = begin_append(target);
    for (size_t i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "t%zu", i);
        assert_ok(plan_input(writer, name, NULL, i % 4000 + 1,
                             (ztfs_input){.fd = AT_FDCWD, .path = "input"}));
    }
    commit_and_free(writer);
    ztfs_target_close(target);

    ztfs_model *model = open_model("m.zt");
    ck_assert_uint_eq(ztfs_model_info(model)->object_count, COUNT + 1);
    ck_assert(has_bytes(model, "t9999", bytes, 2000));
    ck_assert_uint_eq(offset_of(model, "t9999"), offset_of(model, "t1999"));
    ck_assert_uint_eq(offset_of(model, "t1") - offset_of(model, "t0"), 4096);
    ztfs_close(model);
}

/* The second round is for an overlay, before and after it exists. */
START_TEST(one_writer_holds_a_target)
{
    create_seed(_i ? "blob" : "m.zt");
    ck_assert(!_i || symlink("blob", "m.zt") == 0);
    ztfs_model *model = open_model("m.zt");
    ztfs_target *first = open_target("m.zt"), *second;
    for (int commits = 0; commits < 2; commits++) {
        assert_fails(ztfs_target_open(&second, model, &error), "another");
        ck_assert_int_eq(error.code, EBUSY);
        append_text(first, "new", "text");
    }
    uint64_t dropped;
    assert_fails(ztfs_repair(&dropped, ztfs_model_info(model)->target, &error), "busy");
    expect_refusal(begin_create(ztfs_model_info(model)->target), EBUSY, "busy");

    ztfs_target_close(first);
    assert_fails(ztfs_target_open(&second, model, &error), "another writer");
    ck_assert_int_eq(error.code, ESTALE);
    ztfs_target_close(open_target("m.zt"));
    ztfs_close(model);
}

START_TEST(a_target_that_changed_is_stale)
{
    static const struct {
        const char *source, *change;
    } cases[] = {
        {"d/m.zt", "rm d/m.zt"},
        {"d/m.zt", "cp d/m.zt copy && mv copy d/m.zt"},
        {"d/m.zt", "echo more >> d/m.zt"},
        {"d/m.zt", ": > d/m.zt"},
        {"d/m.zt", "ln d/m.zt snapshot"},
        {"d/link.zt", "cp d/m.zt d/link.zt.overlay.zt"},
        {"d/link.zt", "mv d e && cp -a e d"},
    };
    ck_assert(mkdir("d", 0777) == 0 && symlink("m.zt", "d/link.zt") == 0);
    create_seed("d/m.zt");
    ztfs_target *target = open_target(cases[_i].source);
    ztfs_writer *writer = begin_append(target);
    assert_ok(plan_bytes(writer, "w", "x", 1, NULL, &error));
    ck_assert_int_eq(system(cases[_i].change), 0);
    expect_refusal(writer, ESTALE, "mount it again");
    ztfs_target_close(target);
}

START_TEST(a_limit_on_file_size_is_met_before_any_write)
{
    create_seed("m.zt");
    off_t size = status_of("m.zt").st_size;
    ztfs_target *target = open_target("m.zt");
    ztfs_writer *writer = begin_append(target);
    assert_ok(plan_bytes(writer, "w", "x", 1, NULL, &error));
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + 100, old.rlim_max}), 0);
    expect_refusal(writer, EFBIG, "ulimit");
    setrlimit(RLIMIT_FSIZE, &old);
    ck_assert_int_eq(status_of("m.zt").st_size, size);
    ztfs_target_close(target);
}

START_TEST(a_model_that_is_not_shown_as_stored_has_no_target)
{
    static const ztfs_options options[] = {
        {.text = "prefix=o"}, {.text = "dequant=f32"}, {.text = "view=npy"}, {0}};
    create_seed("m.zt");
    AUTO_CLOSE int fd = open("m.zt", O_RDONLY);
    ztfs_model *model = NULL;
    ztfs_target *target;
    assert_ok(_i < 3 ? ztfs_open(&model, "m.zt", &options[_i], &error)
                     : ztfs_open_fd(&model, fd, "m.zt", NULL, &error));
    ck_assert_ptr_null(ztfs_model_info(model)->target);
    assert_fails(ztfs_target_open(&target, model, &error), "takes no changes");
    ck_assert_int_eq(error.code, EROFS);
    ztfs_close(model);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_kind_of_input_is_stored);
    tcase_add_test(tests, a_bad_input_leaves_no_file);
    tcase_add_test(tests, a_source_cut_short_under_the_writer_fails_it);
    tcase_add_test(tests, a_killed_writer_leaves_nothing_behind);
    tcase_add_test(tests, what_a_reader_would_refuse_is_not_planned);
    tcase_add_loop_test(tests, a_part_that_the_target_holds_is_not_copied, 0, 2);
    tcase_add_test(tests, nor_is_one_in_its_shards);
    tcase_add_test(tests, ten_thousand_files_commit_with_few_descriptors);
    tcase_add_loop_test(tests, one_writer_holds_a_target, 0, 2);
    tcase_add_loop_test(tests, a_target_that_changed_is_stale, 0, 7);
    tcase_add_test(tests, a_limit_on_file_size_is_met_before_any_write);
    tcase_add_loop_test(tests, a_model_that_is_not_shown_as_stored_has_no_target, 0, 4);
}
