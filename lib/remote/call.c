/* Sending requests to a store's fetcher, and waiting for its answers. */
#include "descriptors.h"
#include "store.h"

#include <fcntl.h>
#include <poll.h>

#define REPORT_INTERVAL_MS 100
#define HURRIED_REPORTS 20 /* for which a closing store still waits */
#define ATTEMPTS 3         /* each fails only if the fetcher dies meanwhile */

enum { DIED = 1 };

#define fail_fetcher_gone(error) fail(error, EIO, "the process " FETCHER_PROGRAM " has ended")

/* What follows the store's folder in the path. */
static const char *name_within(const ztfs_store *store, const char *path, ztfs_error *error)
{
    size_t length = store->root_length;
    if (strncmp(path, store->name, length) == 0 && (!path[length] || path[length] == '/'))
        return path + length;
    ztfs_error_set(error, EPERM, "it does not lie beneath the source");
    return NULL;
}

static int send_request(const struct call *call, int pipe, ztfs_error *error)
{
    const char *text =
        call->kind == REQUEST_CONNECT ? call->path : name_within(call->store, call->path, error);
    if (!text)
        return -1;
    size_t size = strlen(text) + 1;
    if (size > URL_SIZE)
        return fail(error, ENAMETOOLONG, "longer than the limit of %d bytes", URL_SIZE - 1);
    struct request request = {call->kind, call->offset, call->length, call->since, ""};
    memcpy(request.text, text, size);
    bool sent = send_with_fds(call->store->socket, &request, offsetof(struct request, text) + size,
                              &pipe, pipe >= 0);
    explicit_bzero(request.text, size);
    return sent ? 0 : fail_fetcher_gone(error);
}

void call_hint(const struct call *call)
{
    ztfs_error ignored;
    send_request(call, -1, &ignored);
}

static int start(struct call *call, ztfs_error *error)
{
    int ends[2];
    call->pipe = -1;
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "cannot fetch");
    int result = send_request(call, ends[1], error);
    close(ends[1]);
    if (result)
        close(ends[0]);
    else
        call->pipe = ends[0];
    return result;
}

/* ---- Waiting ------------------------------------------------------------------------------- */

static _Thread_local const ztfs_progress *waiting;

void ztfs_remote_on_wait(const ztfs_progress *progress)
{
    waiting = progress;
}

int store_report_wait(const ztfs_store *store, uint64_t identity, ztfs_error *error)
{
    const struct counters_shared *counters = store->counters;
    uint64_t done = counters ? counters->progress[identity % PROGRESS_SLOTS] : 0;
    return progress_report(waiting, done, done + (counters ? counters->bytes_awaited : 0), error);
}

static bool is_ready(int fd, int milliseconds)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, milliseconds) > 0;
}

static bool read_all(int fd, void *out, size_t size)
{
    ssize_t count = 1;
    for (size_t done = 0; done < size && count > 0; done += count)
        count = TEMP_FAILURE_RETRY(read(fd, (uint8_t *)out + done, size - done));
    return count > 0;
}

/* The fetcher bounds the wait: it answers in the end, and its death closes the pipe. */
static int await_answer(struct call *call, ztfs_error *error)
{
    AUTO_CLOSE int pipe = call->pipe;
    for (unsigned reports = 0; !is_ready(pipe, REPORT_INTERVAL_MS);) {
        if (store_report_wait(call->store, call->identity, error))
            return -1;
        if (++reports > HURRIED_REPORTS && call->store->closing)
            return fail(error, ECANCELED, "the server is too slow to wait for, at the mount's end");
    }
    struct answer *answer = &call->answer;
    if (!read_all(pipe, answer, sizeof *answer))
        return DIED;
    if (answer->error.code) {
        *error = answer->error;
        return -1;
    }
    if (answer->text_size == 0)
        return 0;
    uint8_t *room = buffer_extend(call->text, answer->text_size);
    if (!room)
        return fail_memory(error);
    if (read_all(pipe, room, answer->text_size))
        return 0;
    call->text->size -= answer->text_size;
    return DIED;
}

static int finish(struct call *call, ztfs_error *error)
{
    int result = await_answer(call, error);
    for (unsigned attempt = 1; result == DIED && attempt < ATTEMPTS; attempt++)
        result = start(call, error) ? -1 : await_answer(call, error);
    return result == DIED ? fail_fetcher_gone(error) : result;
}

/* Any but the last message were meant for a call that was given up, or repeated. */
static int receive_descriptors(struct call *call, ztfs_error *error)
{
    int socket = call->store->socket, fds[MESSAGE_FDS], count = 0;
    for (int latest[MESSAGE_FDS], latest_count;
         is_ready(socket, 0) &&
         receive_with_fds(socket, &(char){0}, 1, latest, &latest_count) > 0;) {
        while (count > 0)
            close(fds[--count]);
        count = latest_count;
        memcpy(fds, latest, count * sizeof *fds);
    }
    if (count == call->answer.fd_count) {
        memcpy(call->fds, fds, count * sizeof *fds);
        return 0;
    }
    while (count > 0)
        close(fds[--count]);
    return fail(error, EMFILE, "%s", strerror(EMFILE));
}

int call_start(struct call *call, ztfs_error *error)
{
    return start(call, error) ? fail_within(error, "%s", call->path) : 0;
}

int call_finish(struct call *call, ztfs_error *error)
{
    return finish(call, error) ? fail_within(error, "%s", call->path) : 0;
}

int call_make(struct call *call, ztfs_error *error)
{
    if (call->kind != REQUEST_CONNECT && call->kind != REQUEST_OPEN)
        return call_start(call, error) ? -1 : call_finish(call, error);
    pthread_mutex_lock(&call->store->receiving);
    bool failed = start(call, error) || finish(call, error) || receive_descriptors(call, error);
    pthread_mutex_unlock(&call->store->receiving);
    return failed ? fail_within(error, "%s", call->path) : 0;
}
