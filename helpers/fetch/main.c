/*
 * ztfs-fetch CACHE SIZE TIMEOUT, with the library's socket as its standard input. It ends when that
 * closes. A confined server can start no program, so a small parent keeps the socket, and starts a
 * successor if the process that does the work is killed.
 */
#include "descriptors.h"
#include "fetcher.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define HINT_THREADS_MAX 16
#define HINTS_MAX 16384
#define RESTART_PAUSE_US 100000

struct source source;

/* A request that may wait for the network, and so is answered on another thread. */
struct task {
    STAILQ_ENTRY(task) link;
    int asker;
    size_t size;
    char request[];
};

/* Names that will soon be opened, which a few threads look up in turn. */
static struct {
    pthread_mutex_t lock; /* guards the rest */
    STAILQ_HEAD(, task) waiting;
    unsigned count, threads;
} hints = {.lock = PTHREAD_MUTEX_INITIALIZER, .waiting = STAILQ_HEAD_INITIALIZER(hints.waiting)};

static void *do_task(void *given)
{
    AUTO_FREE struct task *task = given;
    struct request request;
    answer_request(memcpy(&request, task->request, task->size), task->asker);
    return NULL;
}

static void *follow_hints(void *unused)
{
    pthread_mutex_lock(&hints.lock);
    for (struct task *hint; (hint = STAILQ_FIRST(&hints.waiting));) {
        STAILQ_REMOVE_HEAD(&hints.waiting, link);
        hints.count--;
        pthread_mutex_unlock(&hints.lock);
        do_task(hint);
        pthread_mutex_lock(&hints.lock);
    }
    hints.threads--;
    pthread_mutex_unlock(&hints.lock);
    return unused;
}

static bool start_detached(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    return thread_start(&thread, run, argument) && pthread_detach(thread) == 0;
}

static bool queue_hint(struct task *hint)
{
    pthread_mutex_lock(&hints.lock);
    bool has_room = hints.count < HINTS_MAX;
    if (has_room) {
        STAILQ_INSERT_TAIL(&hints.waiting, hint, link);
        hints.count++;
    }
    if (hints.threads < HINT_THREADS_MAX && start_detached(follow_hints, NULL))
        hints.threads++;
    pthread_mutex_unlock(&hints.lock);
    return has_room;
}

static void start_task(const struct request *request, size_t size, int asker)
{
    struct task *task = malloc(sizeof *task + size);
    if (task) {
        *task = (struct task){.asker = asker, .size = size};
        memcpy(task->request, request, size);
        if (asker < 0 ? queue_hint(task) : start_detached(do_task, task))
            return;
    }
    free(task);
    if (asker >= 0)
        answer_with(asker, &(ztfs_error){ENOMEM, "out of memory"});
}

/* Returns when the library has gone, or breaks the protocol. */
static void serve(void)
{
    for (bool first = true;; first = false) {
        struct request request;
        int fds[MESSAGE_FDS], count;
        int size = receive_with_fds(LIBRARY, &request, sizeof request, fds, &count);
        if (size <= (int)offsetof(struct request, text) || ((char *)&request)[size - 1])
            return;
        enum request_kind kind = request.kind;
        bool is_answered = kind < REQUEST_PREPARE;
        if (kind > REQUEST_USED || count > is_answered ||
            (kind == REQUEST_CONNECT ? !first : !source.kept->connected))
            return;
        int asker = count > 0 ? fds[0] : -1;
        if (is_answered && (asker < 0 || fcntl(asker, F_SETFL, O_NONBLOCK)))
            cleanup_close(&asker);
        else if (kind <= REQUEST_CONFIRM || kind == REQUEST_CHECK || kind == REQUEST_PREPARE)
            start_task(&request, size, asker);
        else
            answer_request(&request, asker);
    }
}

static _Noreturn void work(void)
{
    ztfs_error error;
    source.counters->pid = getpid();
    source.counters->bytes_awaited = 0;
    if (source.kept->connected && source_connect(&error))
        _exit(EXIT_FAILURE);
    serve();
    if (source.kept->connected) {
        recall_save();
        room_trim();
    }
    _exit(EXIT_SUCCESS); /* other threads may be in the middle of a request */
}

static _Noreturn void supervise(void)
{
    for (int status;; usleep(RESTART_PAUSE_US)) {
        pid_t worker = fork();
        if (worker == 0)
            work();
        if (worker < 0 || TEMP_FAILURE_RETRY(waitpid(worker, &status, 0)) < 0 ||
            !WIFSIGNALED(status))
            _exit(EXIT_SUCCESS);
    }
}

/* Makes what a successor inherits. */
static bool share_memory(void)
{
    int protection = PROT_READ | PROT_WRITE;
    source.journal = memory_file("journal");
    source.counters_file = memory_file("counters");
    if (source.journal < 0 || source.counters_file < 0 ||
        ftruncate(source.counters_file, sizeof *source.counters))
        return false;
    source.counters =
        mmap(NULL, sizeof *source.counters, protection, MAP_SHARED, source.counters_file, 0);
    source.kept = mmap(NULL, sizeof *source.kept, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return source.counters != MAP_FAILED && source.kept != MAP_FAILED &&
           getentropy(&source.unique, sizeof source.unique) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs(FETCHER_PROGRAM " is started by ztfs, and has no use of its own\n", stderr);
        return 2;
    }
    closefrom(STDERR_FILENO + 1);
    pid_t child = share_memory() ? fork() : -1;
    if (child != 0)
        _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

    /* It outlives a signal to its caller, so as to leave the cache within its bound. */
    setsid();
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_DUMPABLE, 0);
    umask(077);
    source.directory = getcwd(NULL, 0);
    source.cache_folder = *argv[1] ? settle_path(argv[1]) : NULL;
    source.cache_size = strtoull(argv[2], NULL, 10);
    source.timeout = strtoul(argv[3], NULL, 10);
    if (chdir("/"))
        _exit(EXIT_FAILURE);
    supervise();
}
