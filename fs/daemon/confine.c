#include "confine.h"

#include "scratch.h"

#include <execinfo.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int keep_only(uint32_t capabilities)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = capabilities, .permitted = capabilities}};
    return syscall(SYS_capset, &header, sets) < 0 ? -1 : 0;
}

/*
 * What root writes beside a model must belong to the model's owner, who could otherwise no longer
 * open it. Root stays itself where that would lose it the model, as on some network filesystems.
 */
static void act_as_owner(const char *source, uint32_t capabilities)
{
    struct stat status;
    if (geteuid() != 0 || stat(source, &status) < 0)
        return;
    int dumpable = prctl(PR_GET_DUMPABLE);
    setfsgid(status.st_gid);
    setfsuid(status.st_uid);
    if (keep_only(capabilities) < 0 || faccessat(AT_FDCWD, source, R_OK, AT_EACCESS) < 0) {
        setfsuid(geteuid());
        setfsgid(getegid());
    }
    prctl(PR_SET_DUMPABLE, dumpable); /* which a change of identity resets */
}

/* Root must still read a model that another user owns, and write beside it. */
static int drop_capabilities(const char *source, bool writable)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) < 0)
        return -1;
    uint32_t kept = held[0].effective & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    if (writable || !kept) /* Containers usually grant only the stronger of the two. */
        kept = held[0].effective & CAP_TO_MASK(CAP_DAC_OVERRIDE);

    /* This takes a capability of its own; without that, no_new_privs has the same effect. */
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
        capability++;

    if (writable && kept)
        act_as_owner(source, kept);
    return keep_only(kept);
}

/* libfuse cancels its threads, for which glibc loads a library. Later it could not open that. */
static void load_unwinder(void)
{
    void *frame;
    backtrace(&frame, 1);
}

int confine(char in_force[CONFINEMENT_SIZE], const struct plan *plan, ztfs_error *error)
{
    bool writable = !plan->options.read_only;
    load_unwinder();
    scratch_prepare();
    memory_limit();
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || drop_capabilities(plan->source, writable) < 0)
        return fail_errno(error, "%s: cannot give up privileges", plan->source);

    int landlock = confine_files(plan, error);
    int seccomp = landlock < 0 ? -1 : confine_syscalls(writable, error);
    if (seccomp < 0) {
        ztfs_error_prefix(error, "%s", plan->source);
        return -1;
    }
    snprintf(in_force, CONFINEMENT_SIZE, "no_new_privs capabilities%s%s", seccomp ? " seccomp" : "",
             landlock ? " landlock" : "");
    return 0;
}

bool confine_to_looking(const struct plan *plan)
{
    ztfs_error ignored;
    redirect_standard(open("/dev/null", O_RDWR), STDERR_FILENO);
    close_all_but_plan(plan, -1, -1);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           drop_capabilities(plan->source, false) == 0 && confine_syscalls(false, &ignored) >= 0;
}
