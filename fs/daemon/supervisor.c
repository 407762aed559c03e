/* The supervisor's process: it starts the server, answers its requests and cleans up after it. */
#include "attach.h"
#include "backing.h"
#include "channel.h"
#include "lister.h"
#include "mountpoint.h"
#include "writers.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The descriptors that it waits on. Each is -1 once closed, or if there is no such thing. */
enum { SIGNALS, CHANNEL, SERVER_LOG, CALLER, WATCHED };

enum { LISTERS_MAX = 32 }; /* at once; further ones wait for each other */

struct supervision {
    const struct plan *plan;
    struct pollfd fds[WATCHED];
    pid_t server; /* 0 once it has ended, with `server_status` */
    int server_status;
    int null;    /* /dev/null */
    int created; /* directories made for the mount point */
    int listers; /* children that run one */
    dev_t device;
    bool asked_to_attach, attached, can_inspect, ready, stopping, failed;
    ztfs_error *error; /* set if `failed` */
};

static void stop_watching(struct supervision *watch, int which)
{
    if (watch->fds[which].fd >= 0)
        close(watch->fds[which].fd);
    watch->fds[which].fd = -1;
}

static void stop_server(struct supervision *watch)
{
    if (watch->ready && !watch->stopping)
        service_notify("STOPPING=1");
    watch->stopping = true;
    if (watch->server)
        kill(watch->server, SIGTERM);
}

/* FUSE numbers processes as the mounter's PID namespace does, and /proc may be another's. */
static bool proc_is_ours(void)
{
    char number[16] = "";
    return readlink("/proc/self", number, sizeof number - 1) > 0 &&
           strtol(number, NULL, 10) == getpid();
}

static int answer_attach(struct supervision *watch, struct message *reply)
{
    const struct plan *plan = watch->plan;
    if (watch->asked_to_attach)
        return fail(&reply->error, EPERM, "%s: mounted once already", plan->mountpoint);
    watch->asked_to_attach = true;
    if (plan->fuse_fd >= 0) {
        reply->fds[reply->fd_count++] = plan->fuse_fd;
        return 0;
    }

    if (mountpoint_create(&watch->created, plan->mountpoint, &reply->error) < 0)
        return -1;
    reply->fds[0] = attach(&reply->fds[1], plan, &reply->error);
    if (reply->fds[0] < 0)
        return -1;
    reply->fd_count = reply->fds[1] >= 0 ? 2 : 1;
    watch->attached = true;
    watch->device = mountpoint_device(plan->mountpoint);
    watch->can_inspect = watch->device && proc_is_ours();
    mountpoint_claim(plan->mountpoint, watch->device);
    return 0;
}

static void become_ready(struct supervision *watch)
{
    const struct plan *plan = watch->plan;
    if (watch->ready || !watch->asked_to_attach)
        return;
    if (watch->attached) {
        /* The kernel holds this question back until it has the answer to INIT. */
        if (mountpoint_is_stale(plan->mountpoint))
            return;
        read_ahead_set(watch->device, plan->options.read_ahead);
    }
    watch->ready = true;

    ztfs_error status;
    ztfs_error_set(&status, 0, "serving %s on %s", plan->source, plan->mountpoint);
    service_notify("READY=1\nSTATUS=%s", status.message);
    if (!plan->options.foreground) {
        /* Not before now: autofs lets only the caller's process group past a pending mount. */
        setsid();
        log_to_system();
        redirect_standard(watch->null, STDERR_FILENO);
        if (!channel_send(watch->fds[CALLER].fd, &(struct message){.kind = MESSAGE_READY}))
            stop_server(watch);
        stop_watching(watch, CALLER);
    }
}

static void answer_inspect(const struct supervision *watch, const struct message *request,
                           struct message *reply)
{
    int opener = request->fd_count > 0 ? request->fds[0] : -1, process = -1;
    reply->state = watch->can_inspect ? writers_inspect(&request->query, watch->device,
                                                        watch->server, opener, &process)
                                      : WRITER_UNKNOWN;
    if (process >= 0)
        reply->fds[reply->fd_count++] = process;
}

/* The server may change no file's mode, except through this that of an empty one that it writes. */
static int answer_access(const struct message *request, ztfs_error *error)
{
    if (request->fd_count != 2)
        return fail(error, EMFILE, "no descriptors left for setting permissions");
    int to = request->fds[0], from = request->fds[1];
    struct stat status;
    if (fstat(to, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > 0 ||
        (fcntl(to, F_GETFL) & O_ACCMODE) != O_RDWR || (fcntl(from, F_GETFL) & O_PATH))
        return fail(error, EPERM, "only a new file can be given permissions");
    return ztfs_copy_access(to, from, request->replaces, error);
}

static int answer_passthrough(const struct supervision *watch, const struct message *request,
                              struct message *reply)
{
    const int *fds = request->fds;
    if (!watch->plan->options.passthrough || request->fd_count == 0)
        return fail(&reply->error, EPERM, "passthrough was not asked for, or has no descriptor");
    if (request->kind == MESSAGE_UNBACK) {
        backing_close(fds[0], request->number);
        return 0;
    }
    return reply->number = backing_open(fds[0], request->fd_count > 1 ? fds[1] : -1, &reply->error);
}

static void answer(struct supervision *watch, const struct message *request)
{
    struct message reply = {.kind = request->kind, .serial = request->serial};
    int result = 0;
    switch (request->kind) {
    case MESSAGE_ATTACH:
        result = answer_attach(watch, &reply);
        break;
    case MESSAGE_INSPECT:
        answer_inspect(watch, request, &reply);
        break;
    case MESSAGE_SIGINT:
        reply.number =
            request->fd_count > 0 && writers_died_of_sigint(request->number, request->fds[0]);
        break;
    case MESSAGE_LIST:
        watch->listers += lister_serve(request, watch->listers < LISTERS_MAX);
        return;
    case MESSAGE_ACCESS:
        result = answer_access(request, &reply.error);
        break;
    case MESSAGE_BACK:
    case MESSAGE_UNBACK:
        result = answer_passthrough(watch, request, &reply);
        break;
    case MESSAGE_AHEAD:
        reply.number = read_ahead_get(watch->device);
        break;
    case MESSAGE_READY:
        become_ready(watch);
        return;
    default:
        watch->failed = true;
        ztfs_error_set(watch->error, request->error.code, "%s", request->error.message);
        return;
    }
    if (result < 0)
        reply.kind = MESSAGE_FAILED;
    channel_send(watch->fds[CHANNEL].fd, &reply);
    message_close_fds(&reply);
}

static void take_request(struct supervision *watch)
{
    struct message request;
    if (channel_receive(watch->fds[CHANNEL].fd, &request)) {
        answer(watch, &request);
        message_close_fds(&request);
    } else {
        stop_watching(watch, CHANNEL);
    }
}

static void take_log_line(struct supervision *watch)
{
    static const char prefix[] = "ztfs: ";
    char line[4096];
    ssize_t length = read(watch->fds[SERVER_LOG].fd, line, sizeof line - 1);
    if (length <= 0) {
        stop_watching(watch, SERVER_LOG);
        return;
    }
    line[length - (line[length - 1] == '\n')] = '\0';
    size_t skipped = strncmp(line, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    log_line("%s: %s", watch->plan->mountpoint, line + skipped);
}

/* As the first process of a container, it is also handed the orphans of others. */
static void take_signal(struct supervision *watch)
{
    struct signalfd_siginfo received;
    if (read(watch->fds[SIGNALS].fd, &received, sizeof received) == sizeof received &&
        received.ssi_signo != SIGCHLD)
        stop_server(watch);
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == watch->server) {
            watch->server = 0;
            watch->server_status = status;
        } else if (watch->listers > 0) {
            watch->listers--;
        }
    }
}

/* Goes on after the server has ended, until its last words are read. */
static void watch_server(struct supervision *watch)
{
    for (;;) {
        int events = poll(watch->fds, WATCHED, watch->server ? -1 : 0);
        if (events <= 0 && !watch->server)
            return;
        if (events <= 0)
            continue;
        if (watch->fds[CALLER].revents) { /* the command was interrupted */
            stop_watching(watch, CALLER);
            stop_server(watch);
        }
        if (watch->fds[CHANNEL].revents)
            take_request(watch);
        if (watch->fds[SERVER_LOG].revents)
            take_log_line(watch);
        if (watch->fds[SIGNALS].revents)
            take_signal(watch);
    }
}

/* Leaves errno set. What it opened goes with the process. */
static bool prepare(struct supervision *watch)
{
    sigset_t handled = stop_signals();
    sigaddset(&handled, SIGCHLD);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);

    return chdir("/") == 0 && (watch->null = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 &&
           (watch->fds[SIGNALS].fd = signalfd(-1, &handled, SFD_CLOEXEC)) >= 0;
}

/* Likewise. Returns once the server has ended. */
static bool run_server(struct supervision *watch)
{
    int channel[2], log[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
        return false;
    if (!watch->plan->options.foreground &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, log) < 0)
        return false;

    watch->server = fork();
    if (watch->server < 0)
        return false;
    if (watch->server == 0)
        server_main(watch->plan, channel[1], log[1]);
    umask(022);
    close(channel[1]);
    if (log[1] >= 0)
        close(log[1]);
    watch->fds[CHANNEL].fd = channel[0];
    watch->fds[SERVER_LOG].fd = log[0];
    watch_server(watch);
    return true;
}

/* Device numbers are reused at once, so only a mount that is also dead can be this one. */
static void clean_up(const struct supervision *watch)
{
    const char *path = watch->plan->mountpoint;
    ztfs_error error;
    if (watch->attached && mountpoint_device(path) == watch->device && mountpoint_is_stale(path) &&
        detach(path, true, &error) < 0 && mountpoint_is_stale(path))
        log_line("%s", error.message);
    mountpoint_remove(path, watch->created);
}

static int outcome(const struct supervision *watch, ztfs_error *error)
{
    const char *source = watch->plan->source;
    int status = watch->server_status;
    if (watch->failed)
        return -1;
    if (watch->stopping && !watch->ready && watch->plan->options.foreground)
        return 0;
    if (WIFSIGNALED(status))
        return fail(error, EIO, "%s: the server died: %s", source, strsignal(WTERMSIG(status)));
    if (status != 0)
        return fail(error, EIO, "%s: the server ended with status %d", source, WEXITSTATUS(status));
    if (!watch->ready)
        return fail(error, EIO, "%s: the server ended before the mount answered", source);
    return 0;
}

int supervise(const struct plan *plan, int caller, ztfs_error *error)
{
    struct supervision watch = {.plan = plan, .error = error};
    for (int i = 0; i < WATCHED; i++)
        watch.fds[i] = (struct pollfd){.fd = i == CALLER ? caller : -1, .events = POLLIN};

    int result;
    if (prepare(&watch) && run_server(&watch)) {
        clean_up(&watch);
        result = outcome(&watch, error);
    } else {
        result = fail_errno(error, "%s: cannot start the server", plan->source);
    }

    if (result < 0 && watch.fds[CALLER].fd >= 0)
        channel_send(caller, &(struct message){.kind = MESSAGE_FAILED, .error = *error});
    else if (result < 0 && watch.ready && !plan->options.foreground)
        log_line("%s", error->message);
    return result;
}
