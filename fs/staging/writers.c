/*
 * A FLUSH arrives while its caller is inside close(), exit or exec, and after the kernel has taken
 * the descriptor out of the caller's table. So the close is the last one if no table or address
 * space still has the file open for writing. We look at the caller, the opener, and each process
 * that is young enough to have inherited the descriptor.
 *
 * Files are compared by device and inode, which bind mounts and mount namespaces do not change.
 */
#include "writers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

enum {
    PROC_PATH_MAX = 48,
    EXIT_CODE_FIELD = 52, /* of /proc/PID/stat */
    EXEC_WAIT_MS = 200,   /* an exec takes a millisecond, unless it is itself waiting for us */
    HISTORY_LENGTH = 64,  /* inspections remembered; an older open is compared with its opener */
};

struct sought {
    dev_t device;
    uint64_t inode;
    bool mappable;
};

enum phase { GONE, RUNNING, IN_EXEC, EXITING };
enum finding { ABSENT, PRESENT, HIDDEN };

uint64_t writers_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static const char *proc_path(char out[PROC_PATH_MAX], pid_t pid, const char *file)
{
    snprintf(out, PROC_PATH_MAX, "/proc/%d/%s", pid, file);
    return out;
}

static bool read_text(char *out, size_t size, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, out, size - 1);
    close(fd);
    out[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The number that follows `count` spaces, or -1. */
static long number_after_spaces(const char *text, int count)
{
    for (; text && count > 0; count--) {
        text = strchr(text, ' ');
        text = text ? text + 1 : NULL;
    }
    return text ? strtol(text, NULL, 10) : -1;
}

/* ---- One process --------------------------------------------------------------------------- */

/*
 * Exec closes descriptors while it holds a lock that stat, maps and fd/ may need, but statm does
 * not. There an exiting process has no memory at all, and one in exec has no code yet.
 */
static enum phase phase_of(pid_t pid)
{
    char path[PROC_PATH_MAX], statm[160];
    if (!read_text(statm, sizeof statm, proc_path(path, pid, "statm")))
        return GONE;
    if (number_after_spaces(statm, 0) == 0)
        return EXITING;
    return number_after_spaces(statm, 3) == 0 ? IN_EXEC : RUNNING;
}

static enum finding finding_after_failure(void)
{
    return errno == ENOENT || errno == ESRCH ? ABSENT : HIDDEN;
}

static enum finding inspect_descriptor(int table, const char *number, const struct sought *file)
{
    /* Asking for no field, unsynchronized, is answered from the kernel's own inode. */
    struct statx target;
    if (statx(table, number, AT_STATX_DONT_SYNC, 0, &target) != 0)
        return errno == EACCES || errno == EPERM || errno == ENOSYS ? HIDDEN : ABSENT;
    if (makedev(target.stx_dev_major, target.stx_dev_minor) != file->device)
        return ABSENT;
    if (!(target.stx_mask & STATX_INO))
        return HIDDEN;
    if (target.stx_ino != file->inode)
        return ABSENT;

    struct stat link; /* its mode tells how the descriptor was opened */
    if (fstatat(table, number, &link, AT_SYMLINK_NOFOLLOW) != 0)
        return finding_after_failure();
    return link.st_mode & S_IWUSR ? PRESENT : ABSENT;
}

static enum finding find_descriptor(pid_t pid, const struct sought *file)
{
    char path[PROC_PATH_MAX];
    DIR *table = opendir(proc_path(path, pid, "fd"));
    if (!table)
        return finding_after_failure();
    enum finding finding = ABSENT;
    for (const struct dirent *entry; finding == ABSENT && (entry = readdir(table));)
        if (entry->d_name[0] != '.')
            finding = inspect_descriptor(dirfd(table), entry->d_name, file);
    closedir(table);
    return finding;
}

/* A line of maps is "START-END rw-s OFFSET MAJOR:MINOR INODE PATH". */
static bool is_writable_mapping(const char *line, const struct sought *file)
{
    const char *access = strchr(line, ' ');
    if (!access || strlen(access) < 6 || access[2] != 'w' || access[4] != 's')
        return false;
    char *at = strchr(access + 6, ' ');
    if (!at)
        return false;
    unsigned long device_major = strtoul(at, &at, 16);
    unsigned long device_minor = *at == ':' ? strtoul(at + 1, &at, 16) : 0;
    return makedev(device_major, device_minor) == file->device &&
           strtoull(at, NULL, 10) == file->inode;
}

static enum finding find_mapping(pid_t pid, const struct sought *file)
{
    char path[PROC_PATH_MAX];
    FILE *maps = fopen(proc_path(path, pid, "maps"), "re");
    if (!maps)
        return finding_after_failure();
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, maps) > 0)
        found = is_writable_mapping(line, file);
    bool whole = feof(maps);
    free(line);
    fclose(maps);
    return found ? PRESENT : whole ? ABSENT : HIDDEN;
}

static enum finding find_in_running(pid_t pid, const struct sought *file)
{
    enum finding finding = find_descriptor(pid, file);
    return finding == ABSENT && file->mappable ? find_mapping(pid, file) : finding;
}

/* For any process but the caller, whose exec could not end before we answer. */
static enum finding find_in_other(pid_t pid, const struct sought *file)
{
    enum phase phase = phase_of(pid);
    for (int waited = 0; phase == IN_EXEC && waited < EXEC_WAIT_MS; waited++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        phase = phase_of(pid);
    }
    if (phase == RUNNING)
        return find_in_running(pid, file);
    return phase == IN_EXEC ? HIDDEN : ABSENT;
}

static enum writer_state verdict_on_exit(pid_t pid)
{
    /* To those who may not look, stat shows a status of 0, but a link tells them so. */
    char path[PROC_PATH_MAX], text[1400];
    if (readlink(proc_path(path, pid, "cwd"), text, sizeof text) < 0 && errno == EACCES)
        return WRITER_UNKNOWN;
    if (!read_text(text, sizeof text, proc_path(path, pid, "stat")))
        return WRITER_UNKNOWN;
    /* Field 2 is the command's name in parentheses, and may hold anything. */
    long status = number_after_spaces(strrchr(text, ')'), EXIT_CODE_FIELD - 2);
    return status < 0 ? WRITER_UNKNOWN : status == 0 ? WRITER_FINISHED : WRITER_DIED;
}

/* ---- Heirs --------------------------------------------------------------------------------- */

/* The process ids above `after`, up to `last`. They wrap around. */
struct id_range {
    pid_t after, last;
};

static bool in_range(struct id_range range, long pid)
{
    return range.after <= range.last ? range.after < pid && pid <= range.last
                                     : range.after < pid || pid <= range.last;
}

/*
 * The ids that may have been given out since the open. Each inspection notes the newest id, so
 * that in a run of closes, as from cp -r, there is rarely anybody to look at.
 */
static struct id_range ids_since_open(const struct writer_query *query)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sample {
        uint64_t time;
        pid_t newest;
    } history[HISTORY_LENGTH];
    static size_t count;

    char loadavg[128];
    long newest = -1;
    if (read_text(loadavg, sizeof loadavg, "/proc/loadavg"))
        newest = number_after_spaces(loadavg, 4);
    if (newest <= 0)
        return (struct id_range){0};

    struct id_range range = {query->opener, (pid_t)newest};
    pthread_mutex_lock(&lock);
    for (size_t age = 1; age <= count && age <= HISTORY_LENGTH; age++) {
        const struct sample *sample = &history[(count - age) % HISTORY_LENGTH];
        if (sample->time < query->opened_at) {
            if (in_range(range, sample->newest))
                range.after = sample->newest;
            break;
        }
    }
    history[count++ % HISTORY_LENGTH] = (struct sample){writers_clock(), range.last};
    pthread_mutex_unlock(&lock);
    return range;
}

/* Most of these are strangers, so one that we may not look at is taken to be one. */
static bool an_heir_holds(const struct writer_query *query, const struct sought *file)
{
    struct id_range range = ids_since_open(query);
    DIR *processes = range.after == range.last ? NULL : opendir("/proc");
    if (!processes)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != query->caller && in_range(range, pid))
            found = find_in_other((pid_t)pid, file) == PRESENT;
    }
    closedir(processes);
    return found;
}

/* ---- The verdict --------------------------------------------------------------------------- */

enum writer_state writers_inspect(const struct writer_query *query, dev_t device)
{
    if (query->caller <= 0 || query->opener <= 0 || device == 0)
        return WRITER_UNKNOWN;
    const struct sought file = {device, query->inode, query->mappable != 0};

    enum phase phase = phase_of(query->caller);
    enum finding in_caller = phase == RUNNING   ? find_in_running(query->caller, &file)
                             : phase == EXITING ? ABSENT
                                                : HIDDEN;
    if (in_caller == PRESENT)
        return WRITER_STILL_OPEN;
    enum finding in_opener =
        query->opener == query->caller ? ABSENT : find_in_other(query->opener, &file);
    if (in_opener == PRESENT || an_heir_holds(query, &file))
        return WRITER_STILL_OPEN;

    enum writer_state verdict = phase == EXITING ? verdict_on_exit(query->caller) : WRITER_FINISHED;
    if (verdict == WRITER_FINISHED && (in_caller == HIDDEN || in_opener == HIDDEN))
        return WRITER_UNKNOWN;
    return verdict;
}
