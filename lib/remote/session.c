/* Starting a fetcher for each remote source, and finding the one that a path belongs to. */
#include "session.h"

#include "descriptors.h"
#include "programs.h"
#include "remote.h"
#include "store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define DEFAULT_CACHE_SIZE (UINT64_C(64) << 30)
#define DEFAULT_TIMEOUT 15

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these three */
static ztfs_remote *_Atomic sessions;                    /* the oldest first */
static ztfs_remote_options settings;
static char cache_folder[PATH_MAX];

bool ztfs_is_remote(const char *source)
{
    static const char *const schemes[] = {"https://", "http://", "s3://", "hf://"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncasecmp(source, schemes[i], strlen(schemes[i])) == 0)
            return true;
    return false;
}

bool remote_in_use(void)
{
    return sessions != NULL;
}

void ztfs_remote_configure(const ztfs_remote_options *options)
{
    pthread_mutex_lock(&lock);
    settings = *options;
    snprintf(cache_folder, sizeof cache_folder, "%s",
             options->cache_folder ? options->cache_folder : "");
    pthread_mutex_unlock(&lock);
}

/* ---- Talking ------------------------------------------------------------------------------- */

int session_tell(ztfs_remote *remote, const struct request *request, int fd, ztfs_error *error)
{
    size_t size = offsetof(struct request, text) + strlen(request->text) + 1;
    return send_with_fds(remote->socket, request, size, &fd, fd >= 0) ? 0
                                                                      : fail_fetcher_gone(error);
}

int session_ask(ztfs_remote *remote, enum request_kind kind, const char *text,
                struct answer *answer, ztfs_error *error)
{
    struct request request = {.kind = kind};
    int fds[MESSAGE_FDS], count = 0;
    if (strlen(text) >= sizeof request.text)
        return fail(error, ENAMETOOLONG, "longer than the limit of %d bytes", URL_SIZE - 1);
    memcpy(request.text, text, strlen(text));
    pthread_mutex_lock(&remote->asking);
    bool answered =
        session_tell(remote, &request, -1, error) == 0 &&
        receive_with_fds(remote->socket, answer, sizeof *answer, fds, &count) == sizeof *answer;
    pthread_mutex_unlock(&remote->asking);
    explicit_bzero(request.text, sizeof request.text);
    int sent = answer_fd_count(answer);
    answer->file = count > 0 ? fds[0] : -1;
    answer->entry = count > 1 ? fds[1] : -1;
    if (!answered)
        return fail_fetcher_gone(error);
    if (answer->error.code) {
        *error = answer->error;
        return -1;
    }
    return count == sent ? 0 : fail(error, EMFILE, "%s", strerror(EMFILE));
}

/* ---- Starting ------------------------------------------------------------------------------ */

/* The program leaves a child to do the work, so that no caller has a process to reap later. */
static int start_fetcher(ztfs_remote *remote, ztfs_error *error)
{
#ifndef ZTFS_WITH_REMOTE
    return fail(error, ENOTSUP,
                "remote sources were left out of this build; build it again without REMOTE=0");
#endif
    char program[PATH_MAX], folder[PATH_MAX], size[32], timeout[32];
    if (program_find(program, FETCHER_PROGRAM, "reading a URL", error))
        return -1;
    AUTO_FREE char *usual = user_cache_path("ztfs");
    pthread_mutex_lock(&lock);
    snprintf(folder, sizeof folder, "%s", *cache_folder || !usual ? cache_folder : usual);
    snprintf(size, sizeof size, "%" PRIu64,
             settings.cache_size ? settings.cache_size : DEFAULT_CACHE_SIZE);
    snprintf(timeout, sizeof timeout, "%u", settings.timeout ? settings.timeout : DEFAULT_TIMEOUT);
    pthread_mutex_unlock(&lock);

    int pair[2];
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
        return fail_errno(error, "cannot run %s", program);
    remote->socket = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    char *arguments[] = {(char[]){FETCHER_PROGRAM}, folder, size, timeout, NULL};
    pid_t pid;
    if (program_start(&pid, program, arguments, environ, (int[]){theirs, null, null}, error))
        return -1;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status ? fail(error, EIO, "%s cannot run; is libcurl installed?", program) : 0;
}

static void free_session(ztfs_remote *remote)
{
    if (remote->counters)
        munmap((void *)remote->counters, sizeof *remote->counters);
    cleanup_close(&remote->socket);
    pthread_mutex_destroy(&remote->asking);
    free(remote->name);
    free(remote);
}

static int connect_session(ztfs_remote *remote, const char *url, ztfs_error *error)
{
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    if (start_fetcher(remote, error) || session_ask(remote, REQUEST_CONNECT, url, &answer, error))
        return -1;
    void *counters = mmap(NULL, sizeof *remote->counters, PROT_READ, MAP_SHARED, answer.file, 0);
    if (counters == MAP_FAILED)
        return fail_memory(error);
    remote->counters = counters;
    clock_gettime(CLOCK_REALTIME, &remote->opened);
    remote->root_length = answer.root_length;
    remote->offline = answer.offline;
    remote->has_secret = strncasecmp(url, "http", 4) == 0 && strpbrk(url, "@?");
    return (remote->name = strdup(answer.name)) ? 0 : fail_memory(error);
}

/* URLs that differ only in a user or a query may be different files: http://2@host/ tells which. */
static bool set_apart(ztfs_remote *remote)
{
    static unsigned latest = 1;
    size_t host_at = strstr(remote->name, "://") + 3 - remote->name;
    size_t host_end = host_at + strcspn(remote->name + host_at, "/");
    const ztfs_remote *other = sessions;
    while (other && !((other->has_secret || remote->has_secret) &&
                      strncmp(other->name, remote->name, host_end) == 0))
        other = other->next;
    if (!other)
        return true;
    char *name =
        text_format("%.*s%u@%s", (int)host_at, remote->name, ++latest, remote->name + host_at);
    if (!name)
        return false;
    remote->root_length += strlen(name) - strlen(remote->name);
    free(remote->name);
    remote->name = name;
    return true;
}

static bool enlist(ztfs_remote *remote)
{
    pthread_mutex_lock(&lock);
    bool named = set_apart(remote);
    ztfs_remote *last = sessions;
    while (last && last->next)
        last = last->next;
    if (named && last)
        last->next = remote;
    else if (named)
        sessions = remote;
    pthread_mutex_unlock(&lock);
    return named;
}

static bool lies_beneath(const char *path, const ztfs_remote *remote)
{
    size_t length = remote->root_length;
    return strncmp(path, remote->name, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_name_of(const char *path, const ztfs_remote *remote)
{
    size_t length = strlen(remote->name);
    return strncmp(path, remote->name, length) == 0 &&
           strspn(path + length, "/") == strlen(path + length);
}

/* Retains the source of that very name or else, if `beneath`, the first that holds the path. */
static ztfs_remote *find(const char *path, bool beneath)
{
    ztfs_remote *found = NULL;
    pthread_mutex_lock(&lock);
    for (ztfs_remote *remote = sessions; remote; remote = remote->next)
        if (is_name_of(path, remote) || (beneath && !found && lies_beneath(path, remote)))
            found = remote;
    if (found)
        found->owners++;
    pthread_mutex_unlock(&lock);
    return found;
}

int ztfs_remote_open(ztfs_remote **out, const char *url, ztfs_error *error)
{
    ztfs_remote *remote = calloc(1, sizeof *remote);
    if (!remote)
        return fail_memory(error);
    *remote = (ztfs_remote){.socket = -1, .asking = PTHREAD_MUTEX_INITIALIZER, .owners = 1};
    if (connect_session(remote, url, error) || (!enlist(remote) && fail_memory(error))) {
        free_session(remote);
        return fail_within(error, "%s", url);
    }
    *out = remote;
    return 0;
}

int remote_reach(ztfs_remote **out, const char **path, ztfs_error *error)
{
    *out = NULL;
    if (!ztfs_is_remote(*path))
        return 0;
    if (!(*out = find(*path, false)) && ztfs_remote_open(out, *path, error))
        return -1;
    *path = (*out)->name;
    return 0;
}

ztfs_remote *session_of(const char *path, const char **rest, ztfs_error *error)
{
    ztfs_remote *remote = find(path, true);
    if (remote)
        *rest = path + remote->root_length;
    else
        ztfs_error_set(error, EPERM, "it does not lie beneath a source that was named");
    return remote;
}

void ztfs_remote_close(ztfs_remote *remote)
{
    if (!remote)
        return;
    pthread_mutex_lock(&lock);
    bool last = --remote->owners == 0;
    for (ztfs_remote *other = sessions; last && other; other = other->next)
        if (other->next == remote)
            other->next = remote->next;
    if (last && sessions == remote)
        sessions = remote->next;
    pthread_mutex_unlock(&lock);
    if (last)
        free_session(remote);
}

/* ---- Facts --------------------------------------------------------------------------------- */

const char *ztfs_remote_name(const ztfs_remote *remote)
{
    return remote->name;
}

int ztfs_remote_descriptor(const ztfs_remote *remote)
{
    return remote->socket;
}

bool remote_is_offline(const ztfs_remote *remote)
{
    return remote && remote->offline;
}

bool ztfs_remote_statistics(ztfs_remote_stats *out)
{
    *out = (ztfs_remote_stats){0};
    pthread_mutex_lock(&lock);
    for (const ztfs_remote *remote = sessions; remote; remote = remote->next) {
        const struct counters_shared *counters = remote->counters;
        out->bytes_fetched += counters->bytes_fetched;
        out->requests += counters->requests;
        out->retries += counters->retries;
        out->cache_used = max_u64(out->cache_used, counters->cache_used);
        out->cache_capacity = counters->cache_capacity;
        out->pid = out->pid ? out->pid : counters->pid;
    }
    pthread_mutex_unlock(&lock);
    return out->pid != 0;
}

static _Thread_local const ztfs_progress *waiting;

void ztfs_remote_on_wait(const ztfs_progress *progress)
{
    waiting = progress;
}

int remote_report_wait(ztfs_error *error)
{
    uint64_t done = 0, awaited = 0;
    pthread_mutex_lock(&lock);
    for (const ztfs_remote *remote = sessions; remote; remote = remote->next) {
        done += remote->counters->bytes_fetched;
        awaited += remote->counters->bytes_awaited;
    }
    pthread_mutex_unlock(&lock);
    return progress_report(waiting, done, done + awaited, error);
}
