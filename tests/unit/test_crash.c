/*
 * A commit is recorded and then replayed onto a simulated disk, which loses power at each point and
 * keeps any of the writes since the last sync, or any of their sectors.
 */
#include "buffer.h"
#include "writing.h"

#include <stdio.h>

#define SECTOR 512
#define MAX_STEPS 32
#define TORN_TRIALS 20

enum step_kind { WRITE, SYNC, TRUNCATE, RENAME, SYNC_FOLDER };

static struct step {
    enum step_kind kind;
    uint64_t offset;
    struct buffer bytes;
} steps[MAX_STEPS];
static size_t step_count;
static ino_t watched;
static bool
    compacting; /* then what is recorded is all else, and the watched file must not change */

static void record(int fd, enum step_kind kind, uint64_t offset, const void *bytes, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || (!compacting && status.st_ino != watched))
        return;
    ck_assert(!compacting || status.st_ino != watched);
    if (kind == SYNC && S_ISDIR(status.st_mode))
        kind = SYNC_FOLDER;
    ck_assert_uint_lt(step_count, MAX_STEPS);
    steps[step_count] = (struct step){.kind = kind, .offset = offset};
    buffer_put(&steps[step_count++].bytes, bytes, size);
}

__typeof__(pwrite) __real_pwrite64, __wrap_pwrite64;
__typeof__(fdatasync) __real_fdatasync, __wrap_fdatasync, __real_fsync, __wrap_fsync;
__typeof__(renameat2) __real_renameat2, __wrap_renameat2;
__typeof__(ftruncate) __real_ftruncate64, __wrap_ftruncate64;

ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
    record(fd, WRITE, offset, bytes, size);
    return __real_pwrite64(fd, bytes, size, offset);
}

int __wrap_fdatasync(int fd)
{
    record(fd, SYNC, 0, NULL, 0);
    return __real_fdatasync(fd);
}

int __wrap_fsync(int fd)
{
    record(fd, SYNC, 0, NULL, 0);
    return __real_fsync(fd);
}

int __wrap_renameat2(int folder, const char *from, int other, const char *to, unsigned flags)
{
    record(folder, RENAME, 0, NULL, 0);
    return __real_renameat2(folder, from, other, to, flags);
}

int __wrap_ftruncate64(int fd, off_t size)
{
    record(fd, TRUNCATE, size, NULL, 0);
    return __real_ftruncate64(fd, size);
}

/* ---- The disk ------------------------------------------------------------------------------ */

static ztfs_buffer before;

static void begin_recording(void)
{
    before = read_whole_file("m.zt");
    watched = status_of("m.zt").st_ino;
}

static void forget_recording(void)
{
    while (step_count > 0)
        buffer_free(&steps[--step_count].bytes);
    free(before.data);
}

static void apply(struct buffer *disk, const struct step *step, bool tear)
{
    if (step->kind == TRUNCATE)
        disk->size = step->offset;
    for (uint64_t done = 0, size; done < step->bytes.size; done += size) {
        uint64_t at = step->offset + done;
        size = min_u64(step->bytes.size - done, SECTOR - at % SECTOR);
        if (tear && random_below(2))
            continue;
        if (at + size > disk->size) {
            size_t growth = at + size - disk->size;
            memset(buffer_extend(disk, growth), 0, growth);
        }
        memcpy(disk->data + at, step->bytes.data + done, size);
    }
}

/* Steps before `synced` are durable. Of the rest, those in the bit set `kept` reach the disk. */
static void crash(size_t synced, uint64_t kept, bool tear)
{
    AUTO_BUFFER struct buffer disk = {0};
    buffer_put(&disk, before.data, before.size);
    for (size_t i = 0; i < step_count; i++)
        if (i < synced || kept >> (i - synced) & 1)
            apply(&disk, &steps[i], tear && i >= synced);
    ck_assert(disk.size >= before.size && memcmp(disk.data, before.data, before.size) == 0);
    unlink("crashed.zt");
    write_file("crashed.zt", disk.data, disk.size);
}

enum outcome { OLD, NEW, BROKEN, OUTCOMES };

static uint8_t large[70000], packed[300000];
static const char *added_name = "added";

static enum outcome judge(void)
{
    ztfs_error error;
    ztfs_model *model;
    if (ztfs_open(&model, "crashed.zt", NULL, &error) < 0)
        return BROKEN;
    size_t count = ztfs_model_info(model)->object_count;
    bool old = count == 1 && has_text(model, "old", OLD_TEXT);
    bool new = count == 4 && has_text(model, "old", "replaced") &&
               has_text(model, added_name, "x") && has_bytes(model, "large", large, sizeof large) &&
               has_bytes(model, "packed", packed, sizeof packed);
    ztfs_close(model);
    return old ? OLD : new ? NEW : BROKEN;
}

/* The subsets include every prefix, so they also stand for a process that is killed. */
static void crash_everywhere(size_t seen[OUTCOMES], size_t torn_trials)
{
    for (size_t start = 0, end = 0; start <= step_count; start = ++end) {
        while (end < step_count && steps[end].kind != SYNC)
            end++;
        uint64_t all = (UINT64_C(1) << (end - start)) - 1;
        for (uint64_t kept = 0; kept <= all; kept++) {
            crash(start, kept, false);
            seen[judge()]++;
        }
        for (size_t trial = 0; trial < torn_trials; trial++) {
            crash(start, all, true);
            seen[judge()]++;
        }
    }
}

/* ---- The commits --------------------------------------------------------------------------- */

static int commit_change(ztfs_target *target, const ztfs_progress *progress)
{
    ztfs_error error;
    random_fill(large, sizeof large);
    random_fill(packed, 5000);
    ztfs_writer *writer = begin_append(target);
    assert_ok(plan_bytes(writer, "old", "replaced", 8, NULL, &error));
    assert_ok(plan_bytes(writer, added_name, "x", 1, NULL, &error));
    assert_ok(plan_bytes(writer, "large", large, sizeof large, NULL, &error));
    assert_ok(plan_bytes(writer, "packed", packed, sizeof packed, ZSTD_ENCODING, &error));
    int result = ztfs_writer_commit(writer, progress, &error);
    ztfs_writer_free(writer);
    return result;
}

static void record_change(const ztfs_progress *progress)
{
    watched = 0;
    create_seed("m.zt");
    ztfs_target *target = open_target("m.zt");
    begin_recording();
    ck_assert_int_eq(commit_change(target, progress), progress ? -1 : 0);
    ztfs_target_close(target);
    watched = 0;
}

static void expect_always_whole(enum outcome acknowledged)
{
    size_t seen[OUTCOMES] = {0};
    crash_everywhere(seen, TORN_TRIALS);
    ck_assert_uint_eq(seen[BROKEN], 0);
    ck_assert(seen[OLD] > 0 && seen[NEW] > 0);
    ck_assert_int_eq(steps[step_count - 1].kind, SYNC);
    crash(step_count, 0, false);
    ck_assert_int_eq(judge(), acknowledged);
    forget_recording();
}

START_TEST(a_commit_leaves_the_old_or_the_new_generation)
{
    record_change(NULL);
    expect_always_whole(NEW);
}

START_TEST(so_does_an_undo)
{
    ztfs_error error;
    record_change(NULL);
    forget_recording();
    ztfs_target *target = open_target("m.zt");
    begin_recording();
    assert_ok(ztfs_undo(target, &error));
    ztfs_target_close(target);
    expect_always_whole(OLD);
}

/* The length of a name moves the manifest's end through a whole sector. */
START_TEST(no_footer_lies_across_two_sectors)
{
    static char name[SECTOR + 32];
    size_t padded = 0;
    added_name = name;
    for (size_t length = 16; length < sizeof name; length += 16) {
        memset(name, 'n', length);
        record_change(NULL);
        const struct step *footer = &steps[step_count - 2];
        ck_assert_uint_eq(footer->bytes.size, 40);
        ck_assert_uint_le(footer->offset % SECTOR + 40, SECTOR);
        padded += footer->offset > footer[-2].offset + footer[-2].bytes.size;
        crash(step_count, 0, false);
        ck_assert_int_eq(judge(), NEW);
        forget_recording();
    }
    ck_assert_uint_gt(padded, 0);
}

static int cancel_at_the_end(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    return done == total;
}

START_TEST(a_crash_during_a_rollback_leaves_the_old_generation)
{
    record_change(&(ztfs_progress){.report = cancel_at_the_end});
    ck_assert_int_eq(steps[step_count - 1].kind, TRUNCATE);
    size_t seen[OUTCOMES] = {0};
    crash_everywhere(seen, TORN_TRIALS);
    ck_assert(seen[OLD] > 0 && seen[NEW] == 0 && seen[BROKEN] == 0);
    forget_recording();
}

/* Shows that the simulation can tell, and that each of the first two syncs is needed. */
START_TEST(without_a_sync_the_file_can_break)
{
    record_change(NULL);
    size_t index = 0;
    for (int syncs = 0; steps[index].kind != SYNC || syncs++ < _i;)
        index++;
    steps[index].kind = WRITE;
    size_t seen[OUTCOMES] = {0};
    crash_everywhere(seen, 0);
    ck_assert_uint_gt(seen[BROKEN], 0);
    forget_recording();
}

START_TEST(a_crashed_file_takes_further_commits_and_undo)
{
    ztfs_error error;
    record_change(NULL);
    for (size_t durable = 0; durable <= step_count - 2; durable++) {
        crash(durable, 0, false);
        ztfs_target *target = open_target("crashed.zt");
        ck_assert_int_eq(commit_change(target, NULL), 0);
        ck_assert_int_eq(judge(), NEW);
        assert_ok(ztfs_undo(target, &error));
        ck_assert_int_eq(judge(), OLD);
        ztfs_target_close(target);
    }
    forget_recording();
}

/* Until the rename a crash shows the old file, and after it only what was synced by then. */
START_TEST(a_compacted_file_is_whole_on_the_disk_before_it_has_the_name)
{
    ztfs_error error;
    record_change(NULL);
    forget_recording();
    ztfs_target *target = open_target("m.zt");
    ck_assert_int_eq(commit_change(target, NULL), 0);
    ck_assert_int_eq(commit_change(target, NULL), 0);
    watched = status_of("m.zt").st_ino;
    before = (ztfs_buffer){calloc(1, 1), 0};
    compacting = true;
    assert_ok(ztfs_compact(target, NULL, &error));
    compacting = false;
    ztfs_target_close(target);

    ck_assert(step_count > 3 && steps[step_count - 3].kind == SYNC);
    ck_assert(steps[step_count - 2].kind == RENAME && steps[step_count - 1].kind == SYNC_FOLDER);
    watched = 0;
    crash(step_count - 2, 0, false);
    ck_assert_int_eq(judge(), NEW);
    forget_recording();
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_commit_leaves_the_old_or_the_new_generation);
    tcase_add_test(tests, so_does_an_undo);
    tcase_add_test(tests, a_compacted_file_is_whole_on_the_disk_before_it_has_the_name);
    tcase_add_test(tests, no_footer_lies_across_two_sectors);
    tcase_add_test(tests, a_crash_during_a_rollback_leaves_the_old_generation);
    tcase_add_loop_test(tests, without_a_sync_the_file_can_break, 0, 2);
    tcase_add_test(tests, a_crashed_file_takes_further_commits_and_undo);
}
