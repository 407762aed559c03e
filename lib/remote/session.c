/* Starting a fetcher for each remote source. */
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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ztfs_store *_Atomic sessions; /* the oldest first */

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

/* ---- Talking ------------------------------------------------------------------------------- */

int session_tell(ztfs_store *store, const struct request *request, int fd, ztfs_error *error)
{
    size_t size = offsetof(struct request, text) + strlen(request->text) + 1;
    return send_with_fds(store->socket, request, size, &fd, fd >= 0) ? 0 : fail_fetcher_gone(error);
}

int session_ask(ztfs_store *store, enum request_kind kind, const char *text, struct answer *answer,
                ztfs_error *error)
{
    struct request request = {.kind = kind};
    int fds[MESSAGE_FDS], count = 0;
    if (strlen(text) >= sizeof request.text)
        return fail(error, ENAMETOOLONG, "longer than the limit of %d bytes", URL_SIZE - 1);
    memcpy(request.text, text, strlen(text));
    pthread_mutex_lock(&store->asking);
    bool answered =
        session_tell(store, &request, -1, error) == 0 &&
        receive_with_fds(store->socket, answer, sizeof *answer, fds, &count) == sizeof *answer;
    pthread_mutex_unlock(&store->asking);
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
static int start_fetcher(ztfs_store *store, const ztfs_remote_options *options, ztfs_error *error)
{
#ifndef ZTFS_WITH_REMOTE
    return fail(error, ENOTSUP,
                "remote sources were left out of this build; build it again without REMOTE=0");
#endif
    char program[PATH_MAX], folder[PATH_MAX], size[32], timeout[32];
    if (program_find(program, FETCHER_PROGRAM, "reading a URL", error))
        return -1;
    AUTO_FREE char *usual = user_cache_path("ztfs");
    snprintf(folder, sizeof folder, "%s",
             options->cache_folder ? options->cache_folder
             : usual               ? usual
                                   : "");
    snprintf(size, sizeof size, "%" PRIu64,
             options->cache_size ? options->cache_size : DEFAULT_CACHE_SIZE);
    snprintf(timeout, sizeof timeout, "%u", options->timeout ? options->timeout : DEFAULT_TIMEOUT);

    int pair[2];
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
        return fail_errno(error, "cannot run %s", program);
    store->socket = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    char *arguments[] = {(char[]){FETCHER_PROGRAM}, folder, size, timeout, NULL};
    pid_t pid;
    if (program_start(&pid, program, arguments, environ, (int[]){theirs, null, null}, error))
        return -1;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status ? fail(error, EIO, "%s cannot run; is libcurl installed?", program) : 0;
}

static void free_session(ztfs_store *store)
{
    if (store->counters)
        munmap((void *)store->counters, sizeof *store->counters);
    cleanup_close(&store->socket);
    pthread_mutex_destroy(&store->asking);
    free(store->name);
    free(store);
}

static int connect_session(ztfs_store *store, const char *url, const ztfs_remote_options *options,
                           ztfs_error *error)
{
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    if (start_fetcher(store, options, error) ||
        session_ask(store, REQUEST_CONNECT, url, &answer, error))
        return -1;
    void *counters = mmap(NULL, sizeof *store->counters, PROT_READ, MAP_SHARED, answer.file, 0);
    if (counters == MAP_FAILED)
        return fail_memory(error);
    store->counters = counters;
    clock_gettime(CLOCK_REALTIME, &store->opened);
    store->root_length = answer.root_length;
    store->offline = answer.offline;
    store->has_secret = strncasecmp(url, "http", 4) == 0 && strpbrk(url, "@?");
    return (store->name = strdup(answer.name)) ? 0 : fail_memory(error);
}

static ztfs_store *find_open(const ztfs_remote_options *options, const char *name)
{
    for (size_t i = 0; i < options->store_count; i++) {
        size_t length = strlen(options->stores[i]->name);
        if (strncmp(name, options->stores[i]->name, length) == 0 &&
            strspn(name + length, "/") == strlen(name + length))
            return options->stores[i];
    }
    return NULL;
}

/* URLs that differ only in a user or a query may be different files: http://2@host/ tells which. */
static int set_apart(ztfs_store *store, const ztfs_remote_options *options, ztfs_error *error)
{
    if (!find_open(options, store->name))
        return 0;
    const char *host = strstr(store->name, "://") + 3;
    char *name = text_format("%.*s%zu@%s", (int)(host - store->name), store->name,
                             options->store_count + 1, host);
    if (!name)
        return fail_memory(error);
    store->root_length += strlen(name) - strlen(store->name);
    free(store->name);
    store->name = name;
    return 0;
}

int ztfs_store_open(ztfs_store **out, const char *url, const ztfs_remote_options *options,
                    ztfs_error *error)
{
    static const ztfs_remote_options defaults;
    options = options ? options : &defaults;
    ztfs_store *store = find_open(options, url);
    if (store && !store->has_secret) {
        *out = store_retain(store);
        return 0;
    }
    if (!(store = calloc(1, sizeof *store)))
        return fail_memory(error);
    *store = (ztfs_store){.socket = -1, .asking = PTHREAD_MUTEX_INITIALIZER, .owners = 1};
    if (connect_session(store, url, options, error) || set_apart(store, options, error)) {
        free_session(store);
        return fail_within(error, "%s", url);
    }
    pthread_mutex_lock(&lock);
    store->next = sessions;
    sessions = store;
    pthread_mutex_unlock(&lock);
    *out = store;
    return 0;
}

int store_reach(ztfs_store **out, const char **path, const ztfs_remote_options *options,
                ztfs_error *error)
{
    *out = NULL;
    if (!ztfs_is_remote(*path))
        return 0;
    *out = options ? store_retain(find_open(options, *path)) : NULL;
    if (!*out && ztfs_store_open(out, *path, options, error))
        return -1;
    *path = (*out)->name;
    return 0;
}

ztfs_store *store_retain(ztfs_store *store)
{
    if (store)
        store->owners++;
    return store;
}

void ztfs_store_close(ztfs_store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&lock);
    bool last = --store->owners == 0;
    for (ztfs_store *other = sessions; last && other; other = other->next)
        if (other->next == store)
            other->next = store->next;
    if (last && sessions == store)
        sessions = store->next;
    pthread_mutex_unlock(&lock);
    if (last)
        free_session(store);
}

/* ---- Facts --------------------------------------------------------------------------------- */

const char *ztfs_store_name(const ztfs_store *store)
{
    return store->name;
}

int ztfs_store_descriptor(const ztfs_store *store)
{
    return store->socket;
}

bool store_is_offline(const ztfs_store *store)
{
    return store && store->offline;
}

void ztfs_store_add_statistics(ztfs_remote_stats *sum, const ztfs_store *store)
{
    const struct counters_shared *counters = store->counters;
    sum->bytes_fetched += counters->bytes_fetched;
    sum->requests += counters->requests;
    sum->retries += counters->retries;
    sum->cache_used = max_u64(sum->cache_used, counters->cache_used);
    sum->cache_capacity = counters->cache_capacity;
    sum->pid = sum->pid ? sum->pid : counters->pid;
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
    for (const ztfs_store *store = sessions; store; store = store->next) {
        done += store->counters->bytes_fetched;
        awaited += store->counters->bytes_awaited;
    }
    pthread_mutex_unlock(&lock);
    return progress_report(waiting, done, done + awaited, error);
}
