/*
 * ztfs-fetch CACHE SIZE TIMEOUT, with the library's socket as its standard input. It ends when that
 * closes. The process at the other end parses strangers' files, so no request of it is trusted.
 */
#include "descriptors.h"
#include "http.h"
#include "object.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/stat.h>

#define LIBRARY STDIN_FILENO
#define PREPARED_BYTES (128 * KIB) /* holds the header of most shards */
#define HINT_THREADS_MAX 16
#define HINTS_MAX 16384

struct source source;

static const char *cache_folder;
static int counters_file;
static atomic_bool connected;

/* Names that will soon be opened, which a few threads look up in turn. */
struct hint {
    STAILQ_ENTRY(hint) link;
    char name[];
};

static struct {
    pthread_mutex_t lock; /* guards the rest */
    STAILQ_HEAD(, hint) waiting;
    unsigned count, threads;
} hints = {.lock = PTHREAD_MUTEX_INITIALIZER, .waiting = STAILQ_HEAD_INITIALIZER(hints.waiting)};

/* ---- Connecting ---------------------------------------------------------------------------- */

static bool strip_slashes(char *text)
{
    bool any = text_ends_with(text, "/");
    while (text_ends_with(text, "/"))
        text[strlen(text) - 1] = '\0';
    return any;
}

/* The root is the source if that is a folder, and otherwise the folder that holds it. */
static int find_root(ztfs_error *error)
{
    strip_slashes(source.name);
    bool is_folder = strip_slashes(source.path) || !*source.path;
    source.root = text_format("%s%s", source.path, *source.path ? "/" : "");
    source.root_length = strlen(source.name);
    if (!source.root)
        return fail_memory(error);
    const json_t *record = is_folder ? NULL : lookup_record(source.path, false, error);
    if (record && !record_says(record, "folder")) {
        const char *leaf = strrchr(source.name, '/');
        source.root_length = leaf - source.name;
        source.root[strlen(source.path) - strlen(leaf + 1)] = '\0';
        return 0;
    }
    if (is_folder || record) {
        const json_t *listing = lookup_folder(source.root, error);
        if (listing && json_object_size(listing) == 0)
            return fail(error, ENOENT, "there is no such folder, or it is empty");
        return listing ? 0 : -1;
    }
    /* One may be allowed to list a folder but not the one above it. */
    ztfs_error ignored;
    bool may_be_folder =
        source.service->lists_all && (error->code == EACCES || error->code == ENOENT);
    return may_be_folder && json_object_size(lookup_folder(source.root, &ignored)) > 0 ? 0 : -1;
}

static int answer_connect(struct answer *answer, const char *url, ztfs_error *error)
{
    static const struct service *const services[] = {&web_service, &s3_service, &hub_service};
    for (size_t i = 0; i < COUNT_OF(services); i++)
        if (strncasecmp(url, services[i]->scheme, strlen(services[i]->scheme)) == 0)
            source.service = services[i];
    if (!source.service || !strstr(url, "://"))
        return fail(error, EINVAL, "not a URL that starts with https://, http://, s3:// or hf://");
    if ((source.store = store_open(cache_folder, true, error)) < 0 || http_start(error) ||
        source.service->connect(url, error))
        return -1;
    if (!source.name || !source.path || !source.scope)
        return fail_memory(error);
    if (strlen(source.name) >= sizeof answer->name)
        return fail(error, ENAMETOOLONG, "%s", strerror(ENAMETOOLONG));
    pthread_t keeper;
    if (find_root(error))
        return -1;
    if (chdir("/") || !thread_start(&keeper, objects_keep, NULL))
        return fail_errno(error, "cannot start to fetch");
    memcpy(answer->name, source.name, strlen(source.name) + 1);
    answer->root_length = source.root_length;
    answer->offline = source.offline;
    connected = true;
    return counters_file;
}

/* ---- Names --------------------------------------------------------------------------------- */

/* The path of a name beneath the root, ending with a slash. No name can lead out of the root. */
static char *path_of(const char *name, ztfs_error *error)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s", source.root);
    for (size_t length; *(name += strspn(name, "/")); name += length) {
        length = strcspn(name, "/");
        ztfs_bytes part = {(const uint8_t *)name, length};
        /* Some servers take a backslash for a slash, or drop what follows a semicolon. */
        if (bytes_are(part, "..") || bytes_start_with(part, "..;") || memchr(name, '\\', length)) {
            buffer_free(&path);
            ztfs_error_set(error, EPERM, "it does not lie beneath the source");
            return NULL;
        }
        if (!bytes_are(part, "."))
            buffer_printf(&path, "%.*s/", (int)length, name);
    }
    if (path.failed)
        (void)fail_memory(error);
    return take_text_of(&path);
}

static int answer_list(struct answer *answer, const char *folder, ztfs_error *error)
{
    json_t *listing = lookup_folder(folder, error);
    if (!listing)
        return -1;
    AUTO_BUFFER struct buffer names = {0};
    for (void *at = json_object_iter(listing); at; at = json_object_iter_next(listing, at))
        buffer_put(&names, json_object_iter_key(at), strlen(json_object_iter_key(at)) + 1);
    int fd = memory_file("listing");
    answer->size = names.size;
    if (fd >= 0 && !names.failed && pwrite_all(fd, names.data, names.size, 0) == 0)
        return fd;
    cleanup_close(&fd);
    return fail_memory(error);
}

static int open_copy(const char *path, const json_t *record)
{
    int fd =
        source.service->open_copy ? source.service->open_copy(path, record_version(record)) : -1;
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size == record_size(record))
        return fd;
    cleanup_close(&fd);
    return -1;
}

static int answer_name(struct answer *answer, enum request_kind kind, const char *name,
                       ztfs_error *error)
{
    AUTO_FREE char *path = path_of(name, error);
    if (!path)
        return -1;
    if (kind == REQUEST_LIST)
        return (answer->file = answer_list(answer, path, error)) < 0 ? -1 : 0;
    bool is_root = strcmp(path, source.root) == 0;
    strip_slashes(path);
    const json_t *record = is_root ? NULL : lookup_record(path, kind == REQUEST_GLANCE, error);
    char key[KEY_DIGITS + 1];
    if (!is_root && !record)
        return -1;
    if (!record_key(key, path, record))
        return fail_memory(error);
    key[16] = '\0';
    answer->identity = strtoull(key, NULL, 16);
    answer->is_folder = is_root || record_says(record, "folder");
    answer->size = record_size(record);
    if (kind == REQUEST_LOOK || kind == REQUEST_GLANCE)
        return 0;
    if (answer->is_folder)
        return fail(error, EISDIR, "is a directory");
    if ((answer->file = open_copy(path, record)) >= 0)
        return 0;

    struct object *object = object_open(path, record, error);
    if (!object)
        return -1;
    if (kind == REQUEST_PREPARE && !source.offline)
        schedule_ahead(object, 0, min_u64(object->size, PREPARED_BYTES));
    answer->handle = object->handle;
    if (kind == REQUEST_OPEN && (answer->file = dup(object->copy.reader)) >= 0 &&
        (answer->entry = dup(object->entry.reader)) >= 0) {
        object->openings++;
        return 0;
    }
    object->uses--;
    return kind == REQUEST_OPEN ? fail_errno(error, "cannot open the cache") : 0;
}

/* ---- Requests ------------------------------------------------------------------------------ */

/* Runs on a thread of its own, since it may wait for the network. */
static void *answer_request(void *given)
{
    AUTO_FREE struct request *request = given;
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    ztfs_error error;
    if (request->kind == REQUEST_CONNECT
            ? (answer.file = answer_connect(&answer, request->text, &error)) < 0
            : answer_name(&answer, request->kind, request->text, &error))
        ztfs_error_set(&answer.error, error.code, "%s", error.message);
    send_with_fds(LIBRARY, &answer, sizeof answer, (int[]){answer.file, answer.entry},
                  answer_fd_count(&answer));
    return NULL;
}

static void *follow_hints(void *unused)
{
    pthread_mutex_lock(&hints.lock);
    for (struct hint *hint; (hint = STAILQ_FIRST(&hints.waiting)); free(hint)) {
        STAILQ_REMOVE_HEAD(&hints.waiting, link);
        hints.count--;
        pthread_mutex_unlock(&hints.lock);
        AUTO_ANSWER struct answer answer = NO_ANSWER;
        ztfs_error ignored; /* opening it will tell */
        answer_name(&answer, REQUEST_PREPARE, hint->name, &ignored);
        pthread_mutex_lock(&hints.lock);
    }
    hints.threads--;
    pthread_mutex_unlock(&hints.lock);
    return unused;
}

static void take_hint(const char *name)
{
    pthread_mutex_lock(&hints.lock);
    struct hint *hint = hints.count < HINTS_MAX ? malloc(sizeof *hint + strlen(name) + 1) : NULL;
    if (hint) {
        memcpy(hint->name, name, strlen(name) + 1);
        STAILQ_INSERT_TAIL(&hints.waiting, hint, link);
        hints.count++;
    }
    pthread_t thread;
    if (hints.threads < HINT_THREADS_MAX && thread_start(&thread, follow_hints, NULL)) {
        pthread_detach(thread);
        hints.threads++;
    }
    pthread_mutex_unlock(&hints.lock);
}

/* Takes `outcome` over. False if the request breaks the protocol. */
static bool take_range(const struct request *request, int outcome)
{
    struct object *object = object_of(request->handle);
    if (!object || !range_within(request->offset, request->length, object->size))
        return false;
    if (request->kind == REQUEST_AHEAD)
        schedule_ahead(object, request->offset, request->length);
    else if (outcome >= 0 && fcntl(outcome, F_SETFL, O_NONBLOCK) == 0)
        schedule_demand(object, request->offset, request->length, outcome);
    return true;
}

static void take_close(uint32_t handle)
{
    struct object *object = object_of(handle);
    if (object) {
        object->openings--;
        object->uses--;
    }
}

static bool take_name(const struct request *request)
{
    struct request *copy = malloc(sizeof *copy);
    pthread_t thread;
    if (copy && thread_start(&thread, answer_request, memcpy(copy, request, sizeof *copy)))
        return pthread_detach(thread) == 0;
    free(copy);
    return false;
}

static void serve(void)
{
    for (bool first = true;; first = false) {
        struct request request;
        int fds[MESSAGE_FDS], count;
        int size = receive_with_fds(LIBRARY, &request, sizeof request, fds, &count);
        if (size <= (int)offsetof(struct request, text) || ((char *)&request)[size - 1] ||
            count > (request.kind == REQUEST_FETCH) || request.kind > REQUEST_CLOSE ||
            (request.kind == REQUEST_CONNECT ? !first : !connected))
            return;
        bool is_range = request.kind == REQUEST_FETCH || request.kind == REQUEST_AHEAD;
        if (request.kind == REQUEST_PREPARE)
            take_hint(request.text);
        else if (request.kind == REQUEST_CLOSE)
            take_close(request.handle);
        else if (!(is_range ? take_range(&request, count ? fds[0] : -1) : take_name(&request)))
            return;
    }
}

static bool share_counters(void)
{
    counters_file = memory_file("counters");
    if (counters_file < 0 || ftruncate(counters_file, sizeof *source.counters))
        return false;
    source.counters =
        mmap(NULL, sizeof *source.counters, PROT_READ | PROT_WRITE, MAP_SHARED, counters_file, 0);
    return source.counters != MAP_FAILED;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs(FETCHER_PROGRAM " is started by ztfs, and has no use of its own\n", stderr);
        return 2;
    }
    closefrom(STDERR_FILENO + 1);
    pid_t child = share_counters() ? fork() : -1;
    if (child != 0)
        _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

    /* It outlives a signal to its caller, so as to keep what was fetched. */
    setsid();
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_DUMPABLE, 0);
    umask(077);
    cache_folder = *argv[1] ? argv[1] : NULL;
    source.counters->cache_capacity = strtoull(argv[2], NULL, 10);
    source.counters->pid = getpid();
    source.timeout = strtoul(argv[3], NULL, 10);

    serve();
    if (connected)
        objects_release();
    _exit(EXIT_SUCCESS); /* other threads may be in the middle of a request */
}
