#include "confine.h"

#include "formats/hdf5/listing.h"

#include <linux/capability.h>
#include <linux/futex.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

/* For libhdf5, its libraries and its caches; one dataset's record comes on top, while it grows. */
#define BASE_MEMORY (512 * MIB)

/* Of processor time. The longest honest step is one pass over the index of a dataset. */
#define STEP_SECONDS 5

static bool lower_limit(int resource, uint64_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_max = min_u64(limit.rlim_max, value + (resource == RLIMIT_CPU));
    limit.rlim_cur = min_u64(limit.rlim_cur, value);
    return setrlimit(resource, &limit) == 0;
}

/* The hard limit on time is a second later, so that the signal is SIGXCPU, which names the cause.
 */
static bool limit_resources(uint64_t file_size)
{
#ifndef ZTFS_SANITIZED /* a sanitizer has reserved terabytes already */
    if (!lower_limit(RLIMIT_AS, BASE_MEMORY + listing_limit(file_size)))
        return false;
#endif
    return lower_limit(RLIMIT_CPU, listing_seconds(file_size)) &&
           lower_limit(RLIMIT_FSIZE, listing_limit(file_size)) && lower_limit(RLIMIT_CORE, 0);
}

static bool drop_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, none) == 0 &&
           prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}

/* A call is allowed if, in each condition, the argument's bits under the mask have the value. */
struct syscall_rule {
    int call;
    struct {
        unsigned argument;
        uint32_t mask, value;
    } conditions[2];
};

static const struct syscall_rule rules[] = {
    {SCMP_SYS(pread64), {{0, UINT32_MAX, LISTER_SOURCE}}},
    {SCMP_SYS(pwrite64), {{0, UINT32_MAX, LISTER_LISTING}}},
    {SCMP_SYS(mmap), {{2, PROT_EXEC, 0}, {3, MAP_ANONYMOUS, MAP_ANONYMOUS}}},
    {SCMP_SYS(mmap2), {{2, PROT_EXEC, 0}, {3, MAP_ANONYMOUS, MAP_ANONYMOUS}}},
    {SCMP_SYS(setitimer), {{0, UINT32_MAX, ITIMER_PROF}}},
    {SCMP_SYS(futex), {{1, UINT32_MAX, FUTEX_WAKE_PRIVATE}}}, /* pthread_once */
    {.call = SCMP_SYS(mremap)},
    {.call = SCMP_SYS(munmap)},
    {.call = SCMP_SYS(brk)},
    {.call = SCMP_SYS(exit_group)},
#ifdef ZTFS_SANITIZED /* for its allocator and its reports */
    {SCMP_SYS(write), {{0, UINT32_MAX, STDERR_FILENO}}},
    {SCMP_SYS(mprotect), {{2, PROT_EXEC, 0}}},
    {.call = SCMP_SYS(madvise)},
    {.call = SCMP_SYS(sigaltstack)},
    {.call = SCMP_SYS(clock_gettime)},
    {.call = SCMP_SYS(getpid)},
    {.call = SCMP_SYS(gettid)},
#endif
#ifdef ZTFS_COVERAGE /* for writing the counts at the end */
    {.call = SCMP_SYS(openat)},
    {.call = SCMP_SYS(fcntl)},
    {.call = SCMP_SYS(read)},
    {.call = SCMP_SYS(write)},
    {.call = SCMP_SYS(lseek)},
    {.call = SCMP_SYS(close)},
#endif
};

static int allow(scmp_filter_ctx filter, const struct syscall_rule *rule)
{
    struct scmp_arg_cmp comparisons[COUNT_OF(rule->conditions)] = {0};
    unsigned count = 0;
    for (; count < COUNT_OF(comparisons) && rule->conditions[count].mask; count++)
        comparisons[count] = SCMP_CMP(rule->conditions[count].argument, SCMP_CMP_MASKED_EQ,
                                      rule->conditions[count].mask, rule->conditions[count].value);
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rule->call, count, comparisons);
}

/* Denied calls fail and do not kill: libc makes some on its own, such as for the time zone. */
static bool filter_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < COUNT_OF(rules); i++)
        result = allow(filter, &rules[i]);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0;
}

void report_progress(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = STEP_SECONDS}, NULL);
}

bool confine_lister(uint64_t file_size)
{
    report_progress();
    return limit_resources(file_size) && drop_privileges() && filter_calls();
}
