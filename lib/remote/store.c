/* Starting the fetcher of a remote store. */
#include "store.h"

#include "cache_folder.h"
#include "programs.h"
#include "remote.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define DEFAULT_TIMEOUT 15

bool ztfs_is_remote(const char *source)
{
    static const char *const schemes[] = {"https://", "http://", "s3://", "hf://"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncasecmp(source, schemes[i], strlen(schemes[i])) == 0)
            return true;
    return false;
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
    snprintf(size, sizeof size, "%" PRIu64, options->cache_size);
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

static void free_store(ztfs_store *store)
{
    if (store->counters)
        munmap((void *)store->counters, sizeof *store->counters);
    cleanup_close(&store->socket);
    pthread_mutex_destroy(&store->receiving);
    free(store->name);
    free(store);
}

static int connect_store(ztfs_store *store, const char *url, const ztfs_remote_options *options,
                         ztfs_error *error)
{
    if (start_fetcher(store, options, error))
        return fail_within(error, "%s", url);
    AUTO_BUFFER struct buffer name = {0};
    struct call call = {.store = store, .kind = REQUEST_CONNECT, .path = url, .text = &name};
    if (call_make(&call, error))
        return -1;
    AUTO_CLOSE int shared = call.fds[0];
    void *counters = mmap(NULL, sizeof *store->counters, PROT_READ, MAP_SHARED, shared, 0);
    if (counters == MAP_FAILED)
        return fail_memory(error);
    store->counters = counters;
    clock_gettime(CLOCK_REALTIME, &store->opened);
    store->root_length = call.answer.root_length;
    store->offline = call.answer.offline;
    store->has_secret = strncasecmp(url, "http", 4) == 0 && strpbrk(url, "@?");
    return (store->name = strndup((const char *)name.data, name.size)) ? 0 : fail_memory(error);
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
    *store = (ztfs_store){.socket = -1, .receiving = PTHREAD_MUTEX_INITIALIZER, .owners = 1};
    if (connect_store(store, url, options, error) || set_apart(store, options, error)) {
        free_store(store);
        return -1;
    }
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

void ztfs_store_hurry(ztfs_store *store)
{
    store->closing = true;
}

void ztfs_store_close(ztfs_store *store)
{
    if (store && --store->owners == 0)
        free_store(store);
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

uint64_t store_capacity(const ztfs_store *store)
{
    return store->counters->cache_capacity;
}

uint64_t store_window(const ztfs_store *store)
{
    return store->counters->window;
}
