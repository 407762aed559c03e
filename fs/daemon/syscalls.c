/* The system calls that the server may make. The rest fail with ENOSYS, so libc can fall back. */
#include "confine.h"

#include <linux/fs.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A name that this processor lacks is passed over. */
/* clang-format off */
static const char *const always[] = {
    /* descriptors that it holds */
    "read", "readv", "pread64", "preadv", "preadv2", "write", "writev", "pwrite64", "pwritev",
    "lseek", "close", "dup", "dup2", "dup3", "poll", "ppoll", "sendmsg", "recvmsg",
    "pipe", "pipe2", "splice", "vmsplice", "eventfd2", "signalfd4", "memfd_create", "flock",
    "fallocate",
    /* looking at files */
    "fstat", "stat", "lstat", "newfstatat", "statx", "statfs", "fstatfs", "access", "faccessat",
    "faccessat2", "readlink", "readlinkat", "getdents64", "getcwd", "fgetxattr", "getxattr",
    /* memory and the page cache */
    "brk", "munmap", "mremap", "madvise", "mincore", "fadvise64", "readahead",
    /* threads, signals, time and its session */
    "futex", "set_robust_list", "rseq", "sched_yield", "sched_getaffinity", "rt_sigaction",
    "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall", "clock_gettime",
    "gettimeofday", "time", "clock_nanosleep", "nanosleep", "exit", "exit_group", "setsid",
    /* facts about itself */
    "getpid", "gettid", "getuid", "geteuid", "getgid", "getegid", "getgroups", "getrandom",
    "getrusage", "sysinfo", NULL};

/* Landlock bounds those that take a path. */
static const char *const for_writing[] = {
    "mkdir", "mkdirat", "rmdir", "unlink", "unlinkat", "rename", "renameat", "renameat2", "link",
    "linkat", "ftruncate", "copy_file_range", "fsync", "fdatasync", "syncfs",
    "sync_file_range", "sync_file_range2", NULL};

static const char *const for_instruments[] = {
    "open", "openat", "mkdir", "ftruncate", "fcntl", "mmap", "mprotect", "clone", "ptrace", "prctl",
    "wait4", "getppid", "getrlimit", "getdents", "uname", NULL};
/* clang-format on */

static const int fcntl_commands[] = {F_GETFD,  F_SETFD,         F_GETFL,     F_SETFL,
                                     F_DUPFD,  F_DUPFD_CLOEXEC, F_OFD_GETLK, F_OFD_SETLK,
                                     F_SETLKW, F_OFD_SETLKW,    F_SETPIPE_SZ};

#define NAMESPACE_FLAGS                                                                            \
    (CLONE_NEWNS | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |     \
     CLONE_NEWCGROUP)

struct syscall_filter {
    scmp_filter_ctx context;
    int code; /* the first failure, as a negated errno */
};

/* Allows the call if the bits `mask` of that argument are `value`; always if `mask` is 0. */
static void allow_if(struct syscall_filter *filter, const char *name, unsigned argument,
                     uint64_t mask, uint64_t value)
{
    int number = seccomp_syscall_resolve_name(name);
    struct scmp_arg_cmp condition = {argument, SCMP_CMP_MASKED_EQ, mask, value};
    if (filter->code == 0 && number != __NR_SCMP_ERROR)
        filter->code =
            seccomp_rule_add_array(filter->context, SCMP_ACT_ALLOW, number, mask != 0, &condition);
}

static void allow_all(struct syscall_filter *filter, const char *const *names)
{
    for (; *names; names++)
        allow_if(filter, *names, 0, 0, 0);
}

/* Landlock does not cover modes and times. No mode is changed, and times go by descriptor. */
static void allow_writing(struct syscall_filter *filter)
{
    allow_all(filter, for_writing);
    allow_if(filter, "open", 2, S_ISUID | S_ISGID, 0);
    allow_if(filter, "openat", 3, S_ISUID | S_ISGID, 0);
    allow_if(filter, "ioctl", 1, UINT32_MAX, FICLONERANGE);
    allow_if(filter, "utimensat", 1, UINTPTR_MAX, 0);
}

static void add_rules(struct syscall_filter *filter, bool writable)
{
    if (INSTRUMENTED)
        allow_all(filter, for_instruments);
    allow_all(filter, always);
    if (writable) {
        allow_writing(filter);
    } else {
        allow_if(filter, "open", 1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
        allow_if(filter, "openat", 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
    }

    allow_if(filter, "mmap", 2, PROT_EXEC, 0);
    allow_if(filter, "mprotect", 2, PROT_EXEC, 0);
    /* A filter cannot see the flags of clone3(), so glibc is made to fall back on this. */
    allow_if(filter, "clone", 0, CLONE_THREAD | NAMESPACE_FLAGS, CLONE_THREAD);
    allow_if(filter, "tgkill", 0, UINT32_MAX, getpid());
    allow_if(filter, "prlimit64", 2, UINTPTR_MAX, 0);        /* to ask, not to set */
    allow_if(filter, "setfsuid", 0, UINT32_MAX, UINT32_MAX); /* likewise */
    /* F_SETOWN is not among them: it would aim signals at other processes. */
    for (size_t i = 0; i < COUNT_OF(fcntl_commands); i++)
        allow_if(filter, "fcntl", 1, UINT32_MAX, fcntl_commands[i]);
}

int confine_syscalls(bool writable, ztfs_error *error)
{
    if (prctl(PR_GET_SECCOMP) < 0 && errno == EINVAL)
        return 0;
    struct syscall_filter filter = {.context = seccomp_init(SCMP_ACT_ERRNO(ENOSYS))};
    if (!filter.context)
        return fail_memory(error);
    add_rules(&filter, writable);
    if (filter.code == 0)
        filter.code = seccomp_load(filter.context);
    seccomp_release(filter.context);
    if (filter.code < 0)
        return fail(error, -filter.code, "cannot install the seccomp filter: %s",
                    strerror(-filter.code));
    return 1;
}
