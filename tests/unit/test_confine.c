/* Each probe runs in a child that is confined as a server is, and first in one that is not. */
#include "daemon/confine.h"
#include "unit.h"

#include <linux/fs.h>
#include <linux/landlock.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static struct plan plan;
static const char *subject; /* the path that a probe is about */

static void here(char out[PATH_MAX], const char *name)
{
    char folder[PATH_MAX / 2];
    ck_assert_ptr_nonnull(getcwd(folder, sizeof folder));
    snprintf(out, PATH_MAX, "%s/%s", folder, name);
}

static void lay_out(const char *source, bool read_only)
{
    const char *folders[] = {"home", "home/sub", "blobs", "other"};
    const char *files[] = {"home/m.zt", "home/m.onnx", "blobs/a", "blobs/b", "blobs/c", "other/x"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        ck_assert_int_eq(mkdir(folders[i], 0755), 0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        write_file(files[i], "x", 1);
    ck_assert_int_eq(symlink("../blobs/a", "home/shard"), 0);
    ck_assert_int_eq(symlink("../../blobs/b", "home/sub/data"), 0);
    plan = (struct plan){.options.read_only = read_only, .source_fd = -1, .fuse_fd = -1};
    here(plan.source, source);
}

/* The errno of the probe, or 0. */
static int attempt(int (*probe)(void), bool confined)
{
    pid_t child = fork();
    if (child == 0) {
        char in_force[CONFINEMENT_SIZE];
        ztfs_error error;
        if (confined && confine(in_force, &plan, &error) < 0)
            abort();
        _exit(probe() < 0 ? errno : 0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int make_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM, 0);
}

static int send_signal(void)
{
    return kill(getpid(), 0);
}

static int run_program(void)
{
    return execl("/bin/true", "true", NULL);
}

static int control_device(void)
{
    int waiting;
    return ioctl(open("home/m.zt", O_RDONLY), FIONREAD, &waiting);
}

static int aim_signals(void)
{
    return fcntl(open("home/m.zt", O_RDONLY), F_SETOWN, getpid());
}

static int change_mode(void)
{
    return fchmod(open("home/shard", O_RDONLY), 0666);
}

static int set_user_id(void)
{
    return open("home/program", O_WRONLY | O_CREAT, 04755);
}

static int truncate_by_name(void)
{
    return truncate("other/x", 0);
}

static int make_symlink(void)
{
    unlink("home/link");
    return symlink("m.zt", "home/link");
}

static int map_code(void)
{
    return mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0;
}

static int start_process(void)
{
    return fork();
}

/* Instruments need the last four. */
static int (*const forbidden[])(void) = {
    make_socket,  send_signal, run_program, control_device, change_mode,  truncate_by_name,
    make_symlink, set_user_id, aim_signals, map_code,       start_process};

START_TEST(a_forbidden_call_fails)
{
    lay_out("home/m.zt", false);
    ck_assert_int_eq(attempt(forbidden[_i], false), 0);
    ck_assert_int_eq(attempt(forbidden[_i], true), ENOSYS);
}
END_TEST

static int clone_from_nothing(void)
{
    return ioctl(open("home/m.zt", O_RDONLY), FICLONERANGE,
                 &(struct file_clone_range){.src_fd = -1});
}

START_TEST(only_a_writable_mount_may_ask_for_a_reflink)
{
    lay_out("home/m.zt", _i);
    ck_assert_int_eq(attempt(clone_from_nothing, true), _i ? ENOSYS : EBADF);
}
END_TEST

static void *wait_for_cancel(void *unused)
{
    while (poll(NULL, 0, 1000) <= 0)
        continue;
    return unused;
}

static int cancel_thread(void)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, wait_for_cancel, NULL);
    return errno || pthread_cancel(thread) || pthread_join(thread, NULL) ? -1 : 0;
}

START_TEST(threads_start_and_are_cancelled)
{
    lay_out("home/m.zt", true);
    ck_assert_int_eq(attempt(cancel_thread, true), 0);
}
END_TEST

static int read_subject(void)
{
    return open(subject, O_RDONLY);
}

static int write_subject(void)
{
    return open(subject, O_WRONLY | O_CREAT, 0600);
}

static bool has_landlock(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0;
}

/* seccomp alone stops all writing in a read-only mount. The rest is Landlock's doing. */
static const struct reach {
    const char *source, *overlay;
    int (*probe)(void);
    const char *subject;
    enum { RW, RO } mode;
    bool allowed;
} reaches[] = {
    {"home/m.zt", NULL, read_subject, "home/m.zt", RW, true},
    {"home/m.zt", NULL, read_subject, "home/shard", RW, true},
    {"home/m.zt", NULL, read_subject, "blobs/c", RW, false},
    {"home/m.zt", NULL, read_subject, "other/x", RW, false},
    {"home/m.zt", NULL, read_subject, "home/sub/data", RW, false},
    {"home/m.onnx", NULL, read_subject, "home/sub/data", RW, true},
    {"home", NULL, read_subject, "home/sub/data", RW, true},
    {"home", NULL, read_subject, "other/x", RW, false},
    {"home/m.zt", NULL, write_subject, "home/m.zt", RW, true},
    {"home/m.zt", NULL, write_subject, "home/new", RW, true},
    {"home/m.zt", NULL, write_subject, "home/shard", RW, false},
    {"home/m.zt", NULL, write_subject, "other/new", RW, false},
    {"home/shard", NULL, write_subject, "blobs/new", RW, false},
    {"home/m.zt", NULL, write_subject, "home/m.zt", RO, false},
    {"home/m.zt", NULL, write_subject, "home/new", RO, false},
    {"home/m.zt", "other/o.zt", write_subject, "other/o.zt", RW, true},
    {"home/m.zt", "other/o.zt", write_subject, "home/m.zt", RW, false},
    {"home/m.zt", "other/x", read_subject, "other/x", RO, true},
    {"home/m.zt", "other/x", write_subject, "other/x", RO, false},
};

START_TEST(only_the_model_is_in_reach)
{
    const struct reach *reach = &reaches[_i];
    lay_out(reach->source, reach->mode == RO);
    if (reach->overlay)
        here(plan.overlay, reach->overlay);
    subject = reach->subject;
    bool by_seccomp = !INSTRUMENTED && reach->mode == RO && reach->probe == write_subject;
    int expected = reach->allowed ? 0 : by_seccomp ? ENOSYS : has_landlock() ? EACCES : 0;
    ck_assert_int_eq(attempt(reach->probe, true), expected);
    ck_assert_int_eq(attempt(reach->probe, false), 0);
}
END_TEST

START_TEST(an_input_of_a_step_is_in_reach_for_reading)
{
    static char input[PATH_MAX];
    lay_out("other/x", false);
    here(input, "home");
    plan.inputs[plan.input_count++] = input;
    int withheld = has_landlock() ? EACCES : 0;
    subject = "home/sub/data";
    ck_assert_int_eq(attempt(read_subject, true), 0);
    subject = "blobs/c";
    ck_assert_int_eq(attempt(read_subject, true), withheld);
    subject = "home/m.zt";
    ck_assert_int_eq(attempt(write_subject, true), withheld);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_forbidden_call_fails, 0, COUNT_OF(forbidden) - 4 * INSTRUMENTED);
    tcase_add_loop_test(tests, only_a_writable_mount_may_ask_for_a_reflink, 0, 2);
    tcase_add_test(tests, threads_start_and_are_cancelled);
    tcase_add_loop_test(tests, only_the_model_is_in_reach, 0, COUNT_OF(reaches));
    tcase_add_test(tests, an_input_of_a_step_is_in_reach_for_reading);
}
