/* Finding, starting and outliving ztfs-hdf5. The program confines itself. */
#include "lister.h"

#ifdef ZTFS_WITH_HDF5

#include "formats/hdf5/listing.h"
#include "programs.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#define PROGRAM "ztfs-hdf5"

/* The lister limits its own processor time. The deadline allows for a slow disk or busy machine. */
#define SECONDS_PER_PROCESSOR_SECOND 6

/* The rest of the environment may hold secrets, which a process that reads bad files must not. */
static int start(pid_t *pid, const char *program, const int streams[3], ztfs_error *error)
{
    static const char *const kept[] = {
        "LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=", "TSAN_OPTIONS="};
    char *variables[COUNT_OF(kept) + 1] = {0}, *arguments[] = {(char[]){PROGRAM}, NULL};
    size_t count = 0;
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(kept) && count < COUNT_OF(kept); i++)
            if (bytes_start_with(bytes_of(*variable), kept[i]))
                variables[count++] = *variable;
    return program_start(pid, program, arguments, variables, streams, error);
}

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

/* Its standard error closes when it ends. Keeps the first words, and is false at the deadline. */
static bool await_end(int messages, unsigned seconds, char *words, size_t size)
{
    int64_t deadline = milliseconds_now() + seconds * INT64_C(1000);
    for (int64_t left; (left = deadline - milliseconds_now()) > 0;) {
        char piece[512];
        if (poll(&(struct pollfd){.fd = messages, .events = POLLIN}, 1, left) <= 0)
            continue;
        ssize_t length = read(messages, piece, sizeof piece);
        if (length == 0)
            return true;
        size_t used = strlen(words);
        if (length > 0)
            snprintf(words + used, size - used, "%.*s", (int)length, piece);
    }
    return false;
}

static int judge_end(int status, const char *words, ztfs_error *error)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        return 0;
    if (WIFEXITED(status))
        return fail(error, EIO, PROGRAM " failed with status %d%s%.*s", WEXITSTATUS(status),
                    *words ? ": " : "", (int)strcspn(words, "\n"), words);
    if (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGXCPU)
        return fail(error, EINVAL,
                    "libhdf5 hung on it and was stopped; the file is likely damaged");
    return fail(error, EINVAL, "libhdf5 crashed on it (%s); the file is likely damaged",
                strsignal(WTERMSIG(status)));
}

int lister_run(const char *program, int source, int listing, unsigned seconds, ztfs_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot run %s", program);
    AUTO_CLOSE int messages = ends[0];
    pid_t pid;
    int result = start(&pid, program, (int[]){source, listing, ends[1]}, error);
    close(ends[1]);
    if (result != 0)
        return -1;

    char words[256] = "";
    bool ended = await_end(messages, seconds, words, sizeof words);
    if (!ended)
        kill(pid, SIGKILL);
    int status = 0; /* stays so if the caller ignores SIGCHLD; a crash leaves no whole listing */
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!ended)
        return fail(error, ETIMEDOUT, "libhdf5 had not listed it after %u seconds and was stopped",
                    seconds);
    return judge_end(status, words, error);
}

int ztfs_run_lister(int source, int listing, ztfs_error *error)
{
    char program[PATH_MAX];
    struct stat status;
    if (fstat(source, &status) != 0)
        return fail_errno(error, "cannot examine the HDF5 file");
    if (program_find(program, PROGRAM, "reading HDF5", error) != 0)
        return -1;
    return lister_run(program, source, listing,
                      SECONDS_PER_PROCESSOR_SECOND * listing_seconds(status.st_size), error);
}

#else

int ztfs_run_lister(int source, int listing, ztfs_error *error)
{
    (void)source, (void)listing;
    return fail(error, ENOTSUP, "this build leaves the format hdf5 out; add it to FORMATS");
}

#endif
