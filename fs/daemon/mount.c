/* The mount command's own process: it checks what it can, starts the daemon and waits for it. */
#include "channel.h"
#include "confine.h"
#include "mountpoint.h"

#include <fuse_lowlevel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUSE_DEVICE makedev(10, 229)

/* The descriptor that a path such as /dev/fd/N stands for, or -1. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < 2; i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) != 0)
            continue;
        const char *digits = path + strlen(folders[i]);
        size_t length = strspn(digits, "0123456789");
        if (length > 0 && length < 10 && !digits[length])
            return (int)strtol(digits, NULL, 10);
    }
    return -1;
}

static int adopt_fuse_fd(struct plan *plan, const char *name, ztfs_error *error)
{
    struct stat status;
    if (fstat(plan->fuse_fd, &status) < 0 || !S_ISCHR(status.st_mode) ||
        status.st_rdev != FUSE_DEVICE)
        return fail(error, EBADF, "%s: not an open descriptor of /dev/fuse", name);
    /* It may be a standard descriptor, which is going to be redirected. */
    int moved = fcntl(plan->fuse_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        return fail_errno(error, "%s", name);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, plan->fuse_fd);
        close(null);
    }
    plan->fuse_fd = moved;
    return path_absolute(plan->mountpoint, name, error);
}

static int plan_source(struct plan *plan, char out[PATH_MAX], const char *path, ztfs_error *error)
{
    return ztfs_is_remote(path) ? plan_remote(plan, out, path, error)
                                : path_absolute(out, path, error);
}

/* Gives each step the name by which the confined server can open its input. */
static int plan_steps(struct plan *plan, ztfs_error *error)
{
    const struct open_options *model = &plan->options.model;
    for (size_t i = 0; i < model->step_count; i++) {
        struct planned_step *step = &model->steps[i];
        char name[PATH_MAX];
        if (!step->input)
            continue;
        if (plan_source(plan, name, step->input, error) < 0)
            return -1;
        explicit_bzero((char *)step->input, strlen(step->input));
        if (!(step->input = plan->inputs[plan->input_count++] = strdup(name)))
            return fail_memory(error);
    }
    return 0;
}

/* This settles how the server is confined. The first bytes of files tell, so a child looks. */
static bool holds_many(const struct plan *plan)
{
    enum { MANY = 10 };
    struct stat status;
    if (ztfs_stat(plan->options.store, plan->source, &status) < 0 || !S_ISDIR(status.st_mode))
        return false;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        _exit(confine_to_looking(plan) && ztfs_holds_many(plan->options.store, plan->source) ? MANY
                                                                                             : 0);
    int end;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &end, 0)) == child && WIFEXITED(end) &&
           WEXITSTATUS(end) == MANY;
}

static int make_plan(struct plan *plan, const struct fs_options *options, ztfs_error *error)
{
    *plan = (struct plan){.options = *options};
    plan->options.source = plan->source;
    plan->options.mountpoint = plan->mountpoint;
    /* When the first process of a container returns, the rest are killed. */
    plan->options.foreground |= getpid() == 1;

    char mountpoint[PATH_MAX];
    if (plan_source(plan, plan->source, options->source, error) < 0 ||
        path_absolute(mountpoint, options->mountpoint, error) < 0 || plan_steps(plan, error) < 0)
        return -1;
    plan->options.store = ztfs_is_remote(plan->source) ? plan->stores[0] : NULL;
    forget_secrets(options);
    plan->source_fd = descriptor_named(plan->source);
    plan->options.mirror = options->all || holds_many(plan);
    plan->options.read_only |= plan->options.mirror;
    plan->options.read_only |= ztfs_is_remote(plan->source) && !options->model.overlay;
    if (options->model.overlay && ztfs_is_remote(options->model.overlay))
        return fail(error, EINVAL, "%s: -o overlay= takes a local path", options->model.overlay);
    if (options->model.overlay) {
        plan->options.model.overlay = plan->overlay;
        if (path_absolute(plan->overlay, options->model.overlay, error) < 0)
            return -1;
    }
    plan->fuse_fd = descriptor_named(mountpoint);
    if (plan->fuse_fd >= 0)
        return adopt_fuse_fd(plan, mountpoint, error);
    if (path_resolve(plan->mountpoint, mountpoint, error) < 0)
        return -1;
    return mountpoint_check(plan, error);
}

static _Noreturn void become_daemon(const struct plan *plan, int caller)
{
    close_all_but_plan(plan, caller, plan->fuse_fd);
    ztfs_error error;
    exit(supervise(plan, caller, &error) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int mount_in_background(const struct plan *plan, ztfs_error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_errno(error, "%s: cannot start the daemon", plan->source);
    pid_t supervisor = fork();
    if (supervisor == 0)
        become_daemon(plan, pair[1]);
    int code = errno;
    close(pair[1]);
    struct message outcome;
    bool answered = channel_receive(pair[0], &outcome);
    close(pair[0]);

    if (supervisor < 0)
        return fail(error, code, "%s: cannot start the daemon: %s", plan->source, strerror(code));
    if (answered && outcome.kind == MESSAGE_READY)
        return 0;
    waitpid(supervisor, NULL, 0);
    if (!answered)
        return fail(error, EIO, "%s: the daemon ended before the mount answered", plan->source);
    *error = outcome.error;
    return -1;
}

int fs_mount(const struct fs_options *options, ztfs_error *error)
{
    struct plan plan;
    int result = make_plan(&plan, options, error);
    if (result == 0)
        result = plan.options.foreground ? supervise(&plan, -1, error)
                                         : mount_in_background(&plan, error);
    if (result < 0)
        service_notify("STATUS=%s\nERRNO=%d", error->message, error->code);
    for (size_t i = 0; i < plan.input_count; i++)
        free(plan.inputs[i]);
    for (size_t i = 0; i < plan.options.model.remote.store_count; i++)
        ztfs_store_close(plan.stores[i]);
    return result;
}

const char *fs_fuse_version(void)
{
    return fuse_pkgversion();
}
