#include "requests.h"

#include "util.h"

#include <poll.h>
#include <unistd.h>

/* Parts of /proc block while their process is in exec, which may be waiting for this FLUSH. */
enum { INSPECT_TIMEOUT_MS = 3000, NO_TIMEOUT = -1 };

/* Passes over late answers to requests that were given up. */
static bool await_answer(const struct supervisor *supervisor, struct message *message, int timeout)
{
    struct pollfd channel = {.fd = supervisor->channel, .events = POLLIN};
    while (TEMP_FAILURE_RETRY(poll(&channel, 1, timeout)) > 0 &&
           channel_receive(supervisor->channel, message)) {
        if (message->serial == supervisor->serial)
            return true;
        message_close_fds(message);
    }
    return false;
}

static int ask(struct supervisor *supervisor, struct message *message, ztfs_error *error)
{
    int timeout = message->kind == MESSAGE_INSPECT || message->kind == MESSAGE_SIGINT ||
                          message->kind == MESSAGE_ACCESS || message->kind == MESSAGE_AHEAD
                      ? INSPECT_TIMEOUT_MS
                      : NO_TIMEOUT;
    pthread_mutex_lock(&supervisor->lock);
    message->serial = ++supervisor->serial;
    bool answered =
        channel_send(supervisor->channel, message) && await_answer(supervisor, message, timeout);
    pthread_mutex_unlock(&supervisor->lock);
    if (!answered)
        return fail(error, EIO, "the supervisor has gone");
    if (message->kind != MESSAGE_FAILED)
        return 0;
    *error = message->error;
    return -1;
}

/* A second descriptor, if one comes, is meant to stay open until the process ends. */
int supervisor_attach(struct supervisor *supervisor, ztfs_error *error)
{
    struct message message = {.kind = MESSAGE_ATTACH};
    if (ask(supervisor, &message, error) < 0)
        return -1;
    supervisor->device = message.fds[0];
    return message.fd_count > 0 ? message.fds[0]
                                : fail(error, EMFILE, "no descriptor left for /dev/fuse");
}

static int open_backing(void *context, int fd, ztfs_error *error)
{
    struct supervisor *supervisor = context;
    struct message message = {
        .kind = MESSAGE_BACK, .fd_count = fd < 0 ? 1 : 2, .fds = {supervisor->device, fd}};
    return ask(supervisor, &message, error) < 0 ? -1 : message.number;
}

static void close_backing(void *context, int id)
{
    struct supervisor *supervisor = context;
    struct message message = {
        .kind = MESSAGE_UNBACK, .fd_count = 1, .fds = {supervisor->device}, .number = id};
    ztfs_error ignored;
    ask(supervisor, &message, &ignored);
}

struct backer supervisor_backer(struct supervisor *supervisor)
{
    return (struct backer){open_backing, close_backing, supervisor};
}

int supervisor_read_ahead(struct supervisor *supervisor)
{
    struct message message = {.kind = MESSAGE_AHEAD};
    ztfs_error ignored;
    return ask(supervisor, &message, &ignored) < 0 ? -1 : message.number;
}

enum writer_state supervisor_inspect(void *supervisor, const struct writer_query *query, int opener,
                                     int *process)
{
    struct message message = {
        .kind = MESSAGE_INSPECT, .fd_count = opener >= 0, .fds = {opener}, .query = *query};
    ztfs_error ignored;
    if (ask(supervisor, &message, &ignored) < 0) {
        struct pollfd channel = {((struct supervisor *)supervisor)->channel, .events = POLLRDHUP};
        return poll(&channel, 1, 0) > 0 ? WRITER_NO_INSPECTOR : WRITER_UNKNOWN;
    }
    if (message.fd_count > 0)
        *process = message.fds[--message.fd_count];
    message_close_fds(&message);
    return message.state;
}

bool supervisor_died_of_sigint(void *supervisor, pid_t thread, int process)
{
    struct message message = {
        .kind = MESSAGE_SIGINT, .fd_count = 1, .fds = {process}, .number = thread};
    ztfs_error ignored;
    return ask(supervisor, &message, &ignored) == 0 && message.number == 1;
}

int supervisor_copy_access(void *supervisor, int to, int from, bool replaces, ztfs_error *error)
{
    struct message message = {
        .kind = MESSAGE_ACCESS, .fd_count = 2, .fds = {to, from}, .replaces = replaces};
    return ask(supervisor, &message, error);
}
