/* Each allocation, write, sync and link of a commit fails in turn, for each kind of commit. */
#include "writing.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

enum call { NO_CALL, ALLOCATION, WRITE, SYNC, LINK, THREAD, CALL_KINDS };

static enum call failing;
static int countdown;
static bool struck;
static bool fatal; /* the call does not fail, but the process dies */
static int later_syncs;
static bool bare_system; /* no /proc, no fallocate, and no flags for rename */

static bool strikes(enum call call, int code)
{
    later_syncs += struck && call == SYNC;
    if (call != failing || countdown-- != 0)
        return false;
    if (fatal)
        raise(SIGKILL);
    errno = code;
    return struck = true;
}

static bool lacks(bool used, int code)
{
    if (bare_system && used)
        errno = code;
    return bare_system && used;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists of parameters. */
#define INTERCEPT(type, name, parameters, arguments, condition, failure)                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return (condition) ? (failure) : __real_##name arguments;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ALLOCATOR(name, parameters, arguments)                                                     \
    INTERCEPT(void *, name, parameters, arguments, strikes(ALLOCATION, ENOMEM), NULL)

ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(realloc, (void *old, size_t size), (old, size))
ALLOCATOR(strdup, (const char *text), (text))
ALLOCATOR(strndup, (const char *text, size_t size), (text, size))
INTERCEPT(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t at),
          (fd, bytes, size, at), strikes(WRITE, ENOSPC), -1)
INTERCEPT(int, fallocate64, (int fd, int mode, off_t at, off_t size), (fd, mode, at, size),
          lacks(true, EOPNOTSUPP) || strikes(WRITE, ENOSPC), -1)
INTERCEPT(int, linkat, (int a, const char *from, int b, const char *to, int flags),
          (a, from, b, to, flags), strikes(LINK, EDQUOT), -1)
INTERCEPT(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags),
          (a, from, b, to, flags), lacks(flags, EINVAL) || strikes(LINK, EDQUOT), -1)
INTERCEPT(int, access, (const char *path, int mode), (path, mode), lacks(true, ENOENT), -1)
INTERCEPT(int, pthread_create,
          (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *argument),
          (thread, options, run, argument), strikes(THREAD, EAGAIN), EAGAIN)

/* No power is lost here, so a sync that is to succeed need not wait for the disk. */
__typeof__(fsync) __wrap_fsync, __wrap_fdatasync;

int __wrap_fsync(int fd)
{
    (void)fd;
    return strikes(SYNC, EIO) ? -1 : 0;
}

int __wrap_fdatasync(int fd)
{
    return __wrap_fsync(fd);
}

static const int codes[] = {[ALLOCATION] = ENOMEM, [WRITE] = ENOSPC, [SYNC] = EIO, [LINK] = EDQUOT};

/* ---- The work ------------------------------------------------------------------------------ */

enum scene { IN_PLACE, FIRST_OVERLAY, REPLACE, SHARDS, SCENES };

static uint8_t large[20000], packed[300000];

static int plan_and_commit(ztfs_writer *writer, const ztfs_model *source, ztfs_error *error)
{
    static const uint8_t attributes[] = {0xa1, 0x61, 'k', 0x01};
    if (ztfs_writer_copy(writer, ztfs_find(source, "old"), "moved", NULL, error) < 0 ||
        plan_bytes(writer, "large", large, sizeof large, NULL, error) < 0 ||
        plan_bytes(writer, "twin", large, sizeof large, NULL, error) < 0 ||
        plan_bytes(writer, "packed", packed, sizeof packed, ZSTD_ENCODING, error) < 0 ||
        ztfs_writer_merge_attributes(writer, (ztfs_bytes){attributes, sizeof attributes}, error) <
            0)
        return -1;
    return ztfs_writer_commit(writer, NULL, error);
}

/* Opens `*target` unless an earlier attempt has. */
static int attempt(enum scene scene, ztfs_model *source, ztfs_target **target, ztfs_error *error)
{
    ztfs_writer *writer = NULL;
    ztfs_create_options options = {.shard_size = scene == SHARDS};
    if (scene >= REPLACE) {
        if (ztfs_writer_create(&writer, "m.zt", &options, error) < 0)
            return -1;
    } else if ((!*target && ztfs_target_open(target, source, error) < 0) ||
               ztfs_writer_append(&writer, *target, error) < 0) {
        return -1;
    }
    int result = scene == IN_PLACE ? ztfs_writer_remove(writer, "old", error) : 0;
    if (result == 0)
        result = plan_and_commit(writer, source, error);
    ztfs_writer_free(writer);
    return result;
}

/* Fails unless the file shows all of the commit or none. */
static bool shows_the_commit(void)
{
    ztfs_model *model = open_model("m.zt");
    const ztfs_info *info = ztfs_model_info(model);
    bool none = info->object_count == 1 && has_text(model, "old", OLD_TEXT);
    bool all = has_text(model, "moved", OLD_TEXT) &&
               has_bytes(model, "large", large, sizeof large) &&
               has_bytes(model, "twin", large, sizeof large) &&
               has_bytes(model, "packed", packed, sizeof packed) && info->attributes.size == 4;
    ztfs_close(model);
    ck_assert(none != all);
    return all;
}

static ztfs_model *set_up(enum scene scene)
{
    char folder[] = "attempt-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    create_seed("source.zt");
    if (scene == FIRST_OVERLAY)
        ck_assert_int_eq(symlink("source.zt", "m.zt"), 0);
    else
        create_seed("m.zt");
    ck_assert_int_eq(utimensat(AT_FDCWD, "m.zt", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    return open_model(scene >= REPLACE ? "source.zt" : "m.zt");
}

static void expect_untouched(const struct stat *before)
{
    struct stat after = status_of("m.zt");
    ck_assert_int_eq(after.st_size, before->st_size);
    ck_assert_int_le(after.st_blocks, before->st_blocks);
    ck_assert_int_eq(after.st_mtime, before->st_mtime);
    ck_assert_uint_eq(count_files(), 2);
}

/* Returns whether the work made so many calls of that kind. */
static bool fail_one_call(enum scene scene, enum call call, int number)
{
    ztfs_error error;
    ztfs_target *target = NULL;
    ztfs_model *source = set_up(scene);
    struct stat before = status_of("m.zt");

    failing = call, countdown = number, struck = false, later_syncs = 0;
    int result = attempt(scene, source, &target, &error);
    failing = NO_CALL;

    bool shown = shows_the_commit();
    if (result == 0) {
        ck_assert(shown && (!struck || call == THREAD || call == ALLOCATION));
    } else {
        ck_assert_msg(struck && error.code == codes[call], "%s", error.message);
        ck_assert(call == SYNC || !shown);
        ck_assert_int_eq(later_syncs, 0);
        if (!shown)
            expect_untouched(&before);
        if (call == SYNC && target) {
            assert_fails(attempt(scene, source, &target, &error), "a sync has failed");
        } else {
            assert_ok(attempt(scene, source, &target, &error));
            ck_assert(shows_the_commit());
        }
    }
    ck_assert(has_text(source, "old", OLD_TEXT));
    ztfs_target_close(target);
    ztfs_close(source);
    ck_assert_int_eq(chdir(".."), 0);
    return struck;
}

START_TEST(each_call_fails_in_turn)
{
    static const int fewest[CALL_KINDS] = {[ALLOCATION] = 20, [WRITE] = 6, [SYNC] = 2};
    bare_system = _i >= SCENES;
    random_fill(large, sizeof large);
    random_fill(packed, 1000);
    for (enum call call = bare_system ? WRITE : ALLOCATION; call < CALL_KINDS; call++) {
        int number = 0;
        while (fail_one_call(_i % SCENES, call, number))
            number++;
        ck_assert_int_ge(number, fewest[call]);
    }
}

/* ---- Compacting ---------------------------------------------------------------------------- */

/* Leaves dead bytes in the root, and if `sharded`, in its one shard too. */
static ztfs_target *set_up_waste(bool sharded)
{
    char folder[] = "attempt-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ztfs_error error;
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, "m.zt",
                                 &(ztfs_create_options){.shard_size = sharded * MIB}, &error));
    assert_ok(plan_bytes(writer, "old", OLD_TEXT, strlen(OLD_TEXT), NULL, &error));
    assert_ok(plan_bytes(writer, "edited", large, sizeof large, NULL, &error));
    commit_and_free(writer);
    ztfs_target *target = open_target("m.zt");
    append_text(target, "edited", "first");
    append_text(target, "edited", "second");
    append_text(target, "edited", "third");
    return target;
}

static void expect_edit(const char *text)
{
    ztfs_model *model = open_model("m.zt");
    ck_assert(has_text(model, "old", OLD_TEXT) && has_text(model, "edited", text));
    ztfs_close(model);
}

static void expect_usable(ztfs_target *target)
{
    ztfs_error error;
    expect_edit("third");
    assert_ok(ztfs_compact(target, NULL, &error));
    assert_ok(ztfs_undo(target, &error));
    expect_edit("second");
}

static bool fail_one_call_of_compacting(bool sharded, enum call call, int number)
{
    ztfs_error error;
    ztfs_target *target = set_up_waste(sharded);
    ino_t before = status_of("m.zt").st_ino;
    failing = call, countdown = number, struck = false;
    int result = ztfs_compact(target, NULL, &error);
    failing = NO_CALL;

    bool replaced = status_of("m.zt").st_ino != before;
    ck_assert_uint_eq(count_files(), 1 + sharded * (1 + replaced));
    ck_assert_msg(result == 0 ? replaced : struck && error.code == codes[call], "%s",
                  error.message);
    if (result < 0 && replaced) {
        expect_edit("third");
        assert_fails(ztfs_undo(target, &error), "a sync has failed");
    } else {
        expect_usable(target);
    }
    ztfs_target_close(target);
    ck_assert_int_eq(chdir(".."), 0);
    return struck;
}

START_TEST(each_call_of_compacting_fails_in_turn)
{
    bare_system = _i >= 2;
    for (enum call call = ALLOCATION; call < THREAD; call++) {
        int number = 0;
        while (fail_one_call_of_compacting(_i % 2, call, number))
            number++;
        ck_assert_int_gt(number, 0);
    }
}

START_TEST(compacting_is_killed_at_each_call_in_turn)
{
    for (enum call call = WRITE; call < THREAD; call++) {
        int status = 1, number = 0;
        for (; status != 0; number++) {
            ztfs_target_close(set_up_waste(_i));
            if (fork() == 0) {
                ztfs_error error;
                ztfs_target *target = open_target("m.zt");
                failing = call, countdown = number, fatal = true;
                _exit(ztfs_compact(target, NULL, &error) < 0);
            }
            ck_assert(wait(&status) > 0 && (status == 0 || WIFSIGNALED(status)));
            ztfs_target *target = open_target("m.zt");
            expect_usable(target);
            ztfs_target_close(target);
            ck_assert_int_eq(chdir(".."), 0);
        }
        ck_assert_int_gt(number, 1);
    }
}

/* Returns what became of the compaction that followed the commit. */
static int commit_megabytes(ztfs_target *target, ztfs_error *why)
{
    static uint8_t megabytes[2 * MIB];
    ztfs_writer *writer = begin_append(target);
    ck_assert_int_eq(plan_bytes(writer, "edited", megabytes, sizeof megabytes, NULL, why), 0);
    commit_and_free(writer);
    return ztfs_target_compacted(target, why);
}

START_TEST(a_failed_compaction_fails_no_commit_and_is_tried_again_later)
{
    ztfs_error why;
    ztfs_target *target = set_up_waste(false);
    failing = LINK, countdown = 0;
    int outcome = 0;
    for (int i = 0; i < 20 && outcome == 0; i++)
        outcome = commit_megabytes(target, &why);
    ck_assert(outcome == -1 && why.code == EDQUOT);
    ck_assert_int_eq(outcome = commit_megabytes(target, &why), 0);
    for (int i = 0; i < 20 && outcome == 0; i++)
        outcome = commit_megabytes(target, &why);
    ck_assert_int_eq(outcome, 1);
    ck_assert_int_lt(status_of("m.zt").st_size,
                     11 * MIB); /* halfway from 4 MiB to the bound of 16 */
    ztfs_target_close(target);
}

/* ---- The rest ------------------------------------------------------------------------------ */

START_TEST(repair_cuts_nothing_until_it_is_saved)
{
    ztfs_error error;
    create_seed("m.zt");
    off_t whole = status_of("m.zt").st_size;
    int number = 0;
    for (struck = true; struck; number++) {
        unlink("m.zt.cut");
        ck_assert_int_eq(truncate("m.zt", whole + 100), 0);
        uint64_t dropped;
        failing = _i, countdown = number, struck = false;
        int result = ztfs_repair(&dropped, "m.zt", &error);
        failing = NO_CALL;
        ck_assert(struck == (result < 0));
        ck_assert(status_of("m.zt").st_size == whole + 100 || status_of("m.zt.cut").st_size == 100);
    }
    ck_assert_int_gt(number, 1);
    ck_assert_int_eq(status_of("m.zt").st_size, whole);
}

START_TEST(opening_an_overlay_without_memory_fails_cleanly)
{
    ztfs_error error;
    ztfs_target *target = NULL;
    ztfs_model *source = set_up(FIRST_OVERLAY), *next = NULL;
    assert_ok(attempt(FIRST_OVERLAY, source, &target, &error));
    int number = 0;
    for (; !next; number++) {
        failing = ALLOCATION, countdown = number;
        int result = ztfs_reopen(&next, source, &error);
        failing = NO_CALL;
        ck_assert_msg(result == 0 || error.code == ENOMEM, "%s", error.message);
    }
    ck_assert(number > 10 && has_text(next, "moved", OLD_TEXT));
    ztfs_close(next);
    ztfs_target_close(target);
    ztfs_close(source);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_call_fails_in_turn, 0, 2 * SCENES);
    tcase_add_loop_test(tests, each_call_of_compacting_fails_in_turn, 0, 4);
    tcase_add_loop_test(tests, compacting_is_killed_at_each_call_in_turn, 0, 2);
    tcase_add_test(tests, a_failed_compaction_fails_no_commit_and_is_tried_again_later);
    tcase_add_loop_test(tests, repair_cuts_nothing_until_it_is_saved, ALLOCATION, THREAD);
    tcase_add_test(tests, opening_an_overlay_without_memory_fails_cleanly);
}
