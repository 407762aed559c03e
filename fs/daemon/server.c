/* The server's process: it confines itself, opens the model, has it mounted and serves it. */
#include "confine.h"
#include "filesystem.h"
#include "lister.h"
#include "requests.h"

#include <linux/fuse.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/uio.h>
#include <unistd.h>

/*
 * A writer's close keeps its thread until the commit is done, and the commit needs other requests
 * answered, so writers must never be able to take them all. Threads start only when needed.
 */
enum { THREADS_MAX = 4096, IDLE_THREADS_MAX = 64 };

/* Interrupts the wait in libfuse's loop. It is sent again in case it came just before that. */
enum { WAKE_SIGNAL = SIGUSR1, WAKE_INTERVAL_MS = 10, UNMOUNT_CHECK_MS = 1000 };

enum { TIDY_SECONDS_MAX = 15 };

struct server {
    struct fs_options options;
    struct supervisor supervisor;
    struct filesystem fs;
    char confinement[CONFINEMENT_SIZE];
    struct fuse_session *session;
    pthread_t loop_thread;
    int signals;    /* a signalfd */
    int loop_ended; /* an eventfd */
    int null, log;
};

static int create_source(const char *path, ztfs_error *error)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return 0;
    ztfs_writer *writer;
    int result =
        ztfs_writer_create(&writer, path, &(ztfs_create_options){.exclusive = true}, error);
    if (result == 0) {
        result = ztfs_writer_commit(writer, NULL, error);
        ztfs_writer_free(writer);
    }
    return result < 0 && error->code != EEXIST ? -1 : 0;
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* A thread that ends the loop on a signal, or when the supervisor goes. It also tidies. */
static void *await_stop(void *context)
{
    struct server *server = context;
    struct pollfd causes[] = {
        {.fd = server->loop_ended, .events = POLLIN},
        {.fd = server->signals, .events = POLLIN},
        {.fd = server->supervisor.channel, .events = POLLRDHUP},
    };
    struct mirror *mirror = server->fs.mount.mirror;
    int tidy_ms = 1000 * (int)min_u64(server->options.idle / 4 + 1, TIDY_SECONDS_MAX);
    /* After an unmount, the loop ends only when the workers that wait for a server give up. */
    bool fetches = server->options.model.remote.store_count > 0;
    while (poll(causes, 3, fetches ? UNMOUNT_CHECK_MS : mirror ? tidy_ms : -1) <= 0) {
        if (fuse_session_exited(server->session))
            filesystem_hurry(&server->fs);
        if (mirror)
            mirror_tidy(mirror);
    }
    filesystem_hurry(&server->fs);
    if (causes[0].revents)
        return NULL;
    filesystem_quiesce(&server->fs);
    fuse_session_exit(server->session);
    do
        pthread_kill(server->loop_thread, WAKE_SIGNAL);
    while (poll(causes, 1, WAKE_INTERVAL_MS) <= 0);
    return NULL;
}

/* Returns 0 or a negated errno. */
static int run_workers(struct fuse_session *session)
{
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_max_threads(config, THREADS_MAX);
    fuse_loop_cfg_set_idle_threads(config, IDLE_THREADS_MAX);
    int result = fuse_session_loop_mt(session, config);
    fuse_loop_cfg_destroy(config);
    return result;
}

static int run_loop(struct server *server, ztfs_error *error)
{
    server->loop_thread = pthread_self();
    pthread_t stopper;
    int code = pthread_create(&stopper, NULL, await_stop, server);
    if (code == 0) {
        code = -run_workers(server->session);
        eventfd_write(server->loop_ended, 1);
        pthread_join(stopper, NULL);
    }
    /* The kernel says ECONNABORTED to a read that an unmount overtakes. */
    if (code <= 0 || code == ECONNABORTED)
        return 0;
    return fail(error, code, "%s: cannot serve: %s%s", server->options.mountpoint, strerror(code),
                code == EPERM ? "; the descriptor must be mounted before ztfs starts" : "");
}

/* From here on a signal asks for an orderly end. Every later thread inherits the mask. */
static int prepare_to_stop(struct server *server, ztfs_error *error)
{
    sigset_t stops = stop_signals();
    pthread_sigmask(SIG_SETMASK, &stops, NULL);
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    server->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    server->loop_ended = eventfd(0, EFD_CLOEXEC);
    if (server->signals < 0 || server->loop_ended < 0)
        return fail_errno(error, "%s", server->options.source);
    return 0;
}

/*
 * libfuse 3.18, if it was built without statx, never answers that request, and its caller hangs.
 * As an unknown one it gets ENOSYS from every libfuse, and the kernel then uses getattr.
 */
static ssize_t read_request(int fd, void *buffer, size_t size, void *unused)
{
    enum { OPCODE_STATX = 52, OPCODE_UNKNOWN = 0 };
    (void)unused;
    struct fuse_in_header *header = buffer;
    ssize_t length = read(fd, buffer, size);
    if (length >= (ssize_t)sizeof *header && header->opcode == OPCODE_STATX)
        header->opcode = OPCODE_UNKNOWN;
    return length;
}

static ssize_t write_reply(int fd, struct iovec *pieces, int count, void *unused)
{
    (void)unused;
    return writev(fd, pieces, count);
}

static int start_session(struct server *server, ztfs_error *error)
{
    char program[] = "ztfs";
    struct fuse_args arguments = FUSE_ARGS_INIT(1, ((char *[]){program, NULL}));
    struct fuse_lowlevel_ops ops = server->options.mirror ? mirror_ops : filesystem_ops;
    ops.init = filesystem_ops.init;
    server->session = fuse_session_new(&arguments, &ops, sizeof ops, &server->fs.mount);
    fuse_opt_free_args(&arguments);
    if (!server->session)
        return fail(error, ENOMEM, "%s: cannot start a FUSE session", server->options.source);

    int fd = supervisor_attach(&server->supervisor, error);
    if (fd < 0)
        return -1;
    static const struct fuse_custom_io io = {.read = read_request, .writev = write_reply};
    if (fuse_session_custom_io(server->session, &io, fd) != 0)
        return fail(error, EIO, "%s: libfuse refused the descriptor", server->options.mountpoint);
    return filesystem_start(&server->fs, server->session, error);
}

static void leave_caller(const struct server *server)
{
    if (!server->options.foreground)
        setsid();
    redirect_standard(server->null, STDOUT_FILENO);
    close(server->null);
    if (server->log >= 0) {
        dup2(server->log, STDERR_FILENO);
        close(server->log);
    }
}

/* Takes over the model, so that its generation can go once a commit has replaced it. */
static int serve(struct server *server, ztfs_model *model, ztfs_error *error)
{
    if (prepare_to_stop(server, error) < 0 || filesystem_open(&server->fs, model, error) < 0) {
        ztfs_close(model);
        return -1;
    }
    int result = start_session(server, error);
    if (result == 0 && model && server->options.announce)
        server->options.announce(model);
    ztfs_close(model);
    if (result == 0) {
        leave_caller(server);
        result = run_loop(server, error);
    }
    filesystem_close(&server->fs);
    if (server->session)
        fuse_session_destroy(server->session);
    return result;
}

static int open_and_serve(struct server *server, const struct plan *plan, ztfs_error *error)
{
    /* The caller's umask says who else may read a new model. It decides nothing else. */
    umask(umask(0) & 077);
    if (plan->options.create && !plan->options.mirror && create_source(plan->source, error) < 0)
        return -1;
    umask(022);

    staging_prepare();
    if (confine(server->confinement, plan, error) < 0)
        return -1;
    if (server->options.mirror)
        return serve(server, NULL, error);
    ztfs_model *model;
    if (ztfs_open_with(&model, plan->source, &server->options.model, error) < 0) {
        confine_explain(error);
        return -1;
    }
    return serve(server, model, error);
}

void server_main(const struct plan *plan, int channel, int log)
{
    close_all_but_plan(plan, channel, log);
    /* Until it mounts there is nothing to finish, so a signal may simply end it. */
    sigset_t none;
    sigemptyset(&none);
    signal(SIGTERM, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);

    struct server server = {
        .options = plan->options,
        .supervisor = {.channel = channel, .lock = PTHREAD_MUTEX_INITIALIZER},
        .fs = {.mount.options = &server.options,
               .supervisor = &server.supervisor,
               .confinement = server.confinement},
        .null = open("/dev/null", O_RDWR | O_CLOEXEC),
        .log = log,
    };
    server.options.model.run_lister = lister_request;
    server.options.model.copy_access = supervisor_copy_access;
    server.options.model.lister_context = &server.supervisor;

    struct message failure = {.kind = MESSAGE_FAILED};
    if (open_and_serve(&server, plan, &failure.error) == 0)
        exit(EXIT_SUCCESS);
    channel_send(channel, &failure);
    exit(EXIT_FAILURE);
}
