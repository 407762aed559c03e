/*
 * A FLUSH arrives while its caller is inside close(), exit or exec, and after the kernel has taken
 * the descriptor out of the caller's table. So the close is the last one if no table or address
 * space still has the file open for writing. We look at the caller, the opener, and each process
 * that is young enough to have inherited the descriptor.
 *
 * Files are compared by device and inode, which bind mounts and mount namespaces do not change.
 * The supervisor has one thread, so what is remembered here needs no lock.
 */
#include "writers.h"

#include "util.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <time.h>

enum {
    PROC_PATH_MAX = 48,
    EXIT_CODE_FIELD = 52, /* of /proc/PID/stat */
    EXEC_WAIT_MS = 200,   /* an exec takes a millisecond, unless it is itself waiting for us */
    MAX_ANCESTORS = 64,   /* a bound, in case ids are reused while they are followed */
    HISTORY_LENGTH = 64,  /* inspections remembered; an older open is compared with its opener */
};

struct sought {
    dev_t device;
    uint64_t inode;
    bool mappable;
    pid_t server; /* which is no heir, and has a descriptor for every open file */
};

enum phase { GONE, RUNNING, IN_EXEC, EXITING };
enum finding { ABSENT, PRESENT, HIDDEN };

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

/* What a descriptor is: one of these, or the inode of a staged file that it can write. */
enum { SLOT_FREE, SLOT_HIDDEN, SLOT_OTHER };

static uint64_t inspect_descriptor(int table, size_t number, dev_t device)
{
    /* Asking for no field, unsynchronized, is answered from the kernel's own inode. */
    char name[24];
    snprintf(name, sizeof name, "%zu", number);
    struct statx target;
    if (statx(table, name, AT_STATX_DONT_SYNC, 0, &target) != 0)
        return errno == EACCES || errno == EPERM || errno == ENOSYS ? SLOT_HIDDEN
               : errno == ENOENT                                    ? SLOT_FREE
                                                                    : SLOT_OTHER;
    if (makedev(target.stx_dev_major, target.stx_dev_minor) != device)
        return SLOT_OTHER;
    if (!(target.stx_mask & STATX_INO))
        return SLOT_HIDDEN;

    struct stat link; /* its mode tells how the descriptor was opened */
    if (fstatat(table, name, &link, AT_SYMLINK_NOFOLLOW) != 0)
        return finding_after_failure() == HIDDEN ? SLOT_HIDDEN : SLOT_FREE;
    return link.st_mode & S_IWUSR ? target.stx_ino : SLOT_OTHER;
}

static enum finding finding_in(uint64_t slot, const struct sought *file)
{
    return slot == file->inode ? PRESENT : slot == SLOT_HIDDEN ? HIDDEN : ABSENT;
}

/*
 * The descriptors of the last caller. One that writes a staged file cannot be closed without a
 * query about that file, so it is not looked at again until then. Otherwise a process with
 * thousands of staged files open would pay for all of them at each close.
 */
static struct {
    pid_t pid;
    uint64_t *slots;
    size_t count, capacity;
} known;

static void remember_descriptor(size_t number, uint64_t slot)
{
    while (known.count <= number &&
           array_grow(&known.slots, &known.capacity, known.count, sizeof *known.slots))
        known.slots[known.count++] = SLOT_FREE;
    if (number < known.count)
        known.slots[number] = slot;
}

/* Sets `*is_all` if the table has no others, which its size tells from Linux 6.2 on. */
static enum finding find_among_known(bool *is_all, int table, const struct sought *file)
{
    off_t open = 0;
    for (size_t number = 0; number < known.count; number++) {
        uint64_t *slot = &known.slots[number];
        if (*slot == SLOT_HIDDEN || *slot == SLOT_OTHER)
            *slot = inspect_descriptor(table, number, file->device);
        if (finding_in(*slot, file) != ABSENT)
            return finding_in(*slot, file);
        open += *slot != SLOT_FREE;
    }
    struct stat status;
    off_t size = fstat(table, &status) == 0 ? status.st_size : 0;
    *is_all = size > 0 && size == open;
    if (size < open) /* a close went unseen, or the kernel does not count */
        known.count = 0;
    return ABSENT;
}

static enum finding find_descriptor(pid_t pid, const struct sought *file)
{
    char path[PROC_PATH_MAX];
    DIR *table = opendir(proc_path(path, pid, "fd"));
    if (!table)
        return finding_after_failure();
    bool is_known = pid == known.pid, is_all = false;
    enum finding finding = is_known ? find_among_known(&is_all, dirfd(table), file) : ABSENT;
    for (const struct dirent *entry; finding == ABSENT && !is_all && (entry = readdir(table));) {
        size_t number = strtoul(entry->d_name, NULL, 10);
        if (entry->d_name[0] == '.' ||
            (is_known && number < known.count && known.slots[number] != SLOT_FREE))
            continue;
        uint64_t slot = inspect_descriptor(dirfd(table), number, file->device);
        if (is_known)
            remember_descriptor(number, slot);
        finding = finding_in(slot, file);
    }
    closedir(table);
    return finding;
}

static void note_close(const struct writer_query *query)
{
    if (known.pid != query->caller)
        known.count = 0;
    known.pid = query->caller;
    for (size_t number = 0; number < known.count; number++)
        if (known.slots[number] == query->inode)
            known.slots[number] = SLOT_OTHER;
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

/* ---- How a process ended ------------------------------------------------------------------- */

/* The status of a process that is exiting or a zombie, as wait() gives it; or -1. */
static int status_in_proc(pid_t pid)
{
    /* To those who may not look, stat shows a status of 0, but a link tells them so. */
    char path[PROC_PATH_MAX], text[1400];
    if ((readlink(proc_path(path, pid, "cwd"), text, sizeof text) < 0 && errno == EACCES) ||
        !read_text(text, sizeof text, proc_path(path, pid, "stat")))
        return -1;
    /* Field 2 is the command's name in parentheses, and may hold anything. */
    return (int)number_after_spaces(strrchr(text, ')'), EXIT_CODE_FIELD - 2);
}

/* PIDFD_GET_INFO, which the headers at build time may lack. Linux 6.15 added the exit status. */
struct process_info {
    uint64_t mask, cgroup;
    uint32_t pid, other_ids[10];
    int32_t status;
};

#define GET_PROCESS_INFO _IOWR(0xFF, 11, struct process_info)
#define INFO_HAS_STATUS (UINT64_C(1) << 3)

static struct process_info info_of(int pidfd)
{
    struct process_info info = {.mask = INFO_HAS_STATUS};
    return pidfd >= 0 && ioctl(pidfd, GET_PROCESS_INFO, &info) == 0 ? info
                                                                    : (struct process_info){0};
}

/* /proc knows until the process is reaped, and the pidfd from then on, so they are asked so. */
static int status_of_process(pid_t thread, int pidfd)
{
    uint32_t process = info_of(pidfd).pid;
    pid_t pid = process != 0 ? (pid_t)process : thread;
    int status = phase_of(pid) == EXITING ? status_in_proc(pid) : -1;
    struct process_info info = info_of(pidfd);
    return info.mask & INFO_HAS_STATUS ? info.status : status;
}

/* The id that follows `label` in the thread's status, or 0. */
static pid_t related_id(pid_t thread, const char *label)
{
    char path[PROC_PATH_MAX], text[512];
    const char *line = read_text(text, sizeof text, proc_path(path, thread, "status"))
                           ? strstr(text, label)
                           : NULL;
    return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
}

/* A pidfd for the process that the thread belongs to, or -1. */
static int open_process(pid_t thread)
{
    pid_t process = related_id(thread, "\nTgid:");
    return process > 0 ? (int)syscall(SYS_pidfd_open, process, 0) : -1;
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
    for (size_t age = 1; age <= count; age++) {
        const struct sample *sample = &history[count - age];
        if (sample->time < query->opened_at) {
            if (in_range(range, sample->newest))
                range.after = sample->newest;
            break;
        }
    }
    if (count == HISTORY_LENGTH) /* a file may stay open for long, so old ones are only thinned */
        for (count = 0; count < HISTORY_LENGTH / 2; count++)
            history[count] = history[2 * count];
    history[count++] = (struct sample){writers_clock(), range.last};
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
        if (pid > 0 && pid != query->caller && pid != file->server && in_range(range, pid))
            found = find_in_other((pid_t)pid, file) == PRESENT;
    }
    closedir(processes);
    return found;
}

/* ---- The opener ---------------------------------------------------------------------------- */

/*
 * The thread that opened the file may have ended while its process goes on. That process is too old
 * to be found among the heirs, but it is the eldest of the caller's ancestors that has the file.
 */
static pid_t find_opener(const struct writer_query *query, const struct sought *file)
{
    pid_t opener = query->opener;
    if (opener == query->caller || phase_of(opener) != GONE)
        return opener;
    pid_t pid = query->caller;
    for (int age = 0; age < MAX_ANCESTORS && (pid = related_id(pid, "\nPPid:")) > 0; age++)
        if (pid != file->server && find_in_other(pid, file) == PRESENT)
            opener = pid;
    return opener;
}

/* ---- The verdict --------------------------------------------------------------------------- */

static enum writer_state judge_close(const struct writer_query *query, const struct sought *file,
                                     pid_t opener, enum phase phase)
{
    enum finding in_caller = phase == RUNNING   ? find_in_running(query->caller, file)
                             : phase == EXITING ? ABSENT
                                                : HIDDEN;
    if (in_caller == PRESENT)
        return WRITER_STILL_OPEN;
    enum finding in_opener = opener == query->caller ? ABSENT : find_in_other(opener, file);
    if (in_opener == PRESENT || an_heir_holds(query, file))
        return WRITER_STILL_OPEN;

    int status = phase == EXITING ? status_in_proc(query->caller) : 0;
    if (status > 0)
        return WRITER_DIED;
    return status < 0 || in_caller == HIDDEN || in_opener == HIDDEN ? WRITER_UNKNOWN
                                                                    : WRITER_FINISHED;
}

enum writer_state writers_inspect(const struct writer_query *query, dev_t device, pid_t server,
                                  int opener, int *process)
{
    if (query->caller <= 0 || query->opener <= 0 || device == 0)
        return WRITER_UNKNOWN;
    const struct sought file = {device, query->inode, query->mappable != 0, server};
    note_close(query);
    enum phase phase = phase_of(query->caller);
    pid_t thread = find_opener(query, &file);
    enum writer_state verdict = judge_close(query, &file, thread, phase);
    if (verdict == WRITER_FINISHED && phase == RUNNING)
        *process = open_process(query->caller);
    if (verdict == WRITER_DIED ||
        (verdict == WRITER_FINISHED && query->caller == query->opener && opener < 0))
        return verdict;

    /*
     * No process ends without closing its descriptors, so its first close is early enough to start
     * watching it. An opener that has gone before then was a thread, most likely the caller's.
     */
    if (verdict == WRITER_STILL_OPEN && opener < 0) {
        opener = open_process(thread);
        *process = opener = opener < 0 ? open_process(query->caller) : opener;
    }
    int status = status_of_process(thread, opener);
    /* A RELEASE may be judged after the process that kept only a mapping has been reaped. */
    bool was_last = verdict == WRITER_UNKNOWN && (phase == GONE || phase == EXITING);
    return status > 0 && (WIFSIGNALED(status) || was_last) ? WRITER_DIED : verdict;
}

bool writers_died_of_sigint(pid_t thread, int process)
{
    int status = status_of_process(thread, process);
    return status > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
}
