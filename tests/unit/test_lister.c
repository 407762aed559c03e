/* The HDF5 lister's confinement, and running a lister that never ends. */
#include "unit.h"

#include "source/lister.h"

#ifdef ZTFS_WITH_HDF5

#include "hdf5/confine.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define OTHER 9 /* a descriptor that the lister inherited */

enum { WORKED = 10, DENIED, FAILED_OTHERWISE, NOT_CONFINED };

enum attempt {
    READ_SOURCE,
    WRITE_LISTING,
    ALLOCATE,
    FIRST_FORBIDDEN,
    READ_OTHER = FIRST_FORBIDDEN,
    WRITE_OTHER,
    WRITE_SOURCE,
    MAP_SOURCE,
    MAP_CODE,
    UNLINK,
    SOCKET,
    EXECUTE,
    SIGNAL,
    OPEN,
    ATTEMPT_COUNT,
};

static bool succeeds(enum attempt attempt)
{
    char byte = 0;
    switch (attempt) {
    case READ_SOURCE:
    case READ_OTHER:
        return pread(attempt == READ_SOURCE ? LISTER_SOURCE : OTHER, &byte, 1, 0) == 1;
    case WRITE_LISTING:
        return pwrite(LISTER_LISTING, &byte, 1, 0) == 1;
    case WRITE_SOURCE:
    case WRITE_OTHER:
        return pwrite(attempt == WRITE_SOURCE ? LISTER_SOURCE : OTHER, &byte, 1, 0) == 1;
    case ALLOCATE:
    case MAP_CODE:
        return mmap(NULL, MIB, attempt == MAP_CODE ? PROT_EXEC : PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    case MAP_SOURCE:
        return mmap(NULL, 1, PROT_WRITE, MAP_SHARED, LISTER_SOURCE, 0) != MAP_FAILED;
    case UNLINK:
        return unlink("file") == 0;
    case SOCKET:
        return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
    case EXECUTE:
        return execl("./absent", "absent", NULL) != 0 && errno == ENOENT;
    case SIGNAL:
        return kill(getpid(), 0) == 0;
    default:
        return open("file", O_RDONLY) >= 0;
    }
}

/* How the attempt ends in a new process, whose descriptors all lead to one writable file. */
static int outcome(enum attempt attempt, bool confined)
{
    write_file("file", "x", 1);
    pid_t pid = fork();
    if (pid == 0) {
        int fd = open("file", O_RDWR), status = NOT_CONFINED;
        if (fd >= 0 && dup2(fd, LISTER_SOURCE) >= 0 && dup2(fd, LISTER_LISTING) >= 0 &&
            dup2(fd, OTHER) >= 0 && (!confined || confine_lister(1)))
            status = succeeds(attempt) ? WORKED : errno == EPERM ? DENIED : FAILED_OTHERWISE;
        syscall(SYS_exit_group, status);
    }
    int status;
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

START_TEST(only_listing_is_allowed)
{
    ck_assert_int_eq(outcome(_i, false), WORKED);
    ck_assert_int_eq(outcome(_i, true), _i < FIRST_FORBIDDEN ? WORKED : DENIED);
}
END_TEST

START_TEST(a_lister_that_sleeps_is_ended_at_the_deadline)
{
    static const char script[] = "#!/bin/sh\nexec /bin/sleep 600\n";
    ztfs_error error;
    write_file("lister", script, strlen(script));
    ck_assert_int_eq(chmod("lister", 0700), 0);
    AUTO_CLOSE int listing = memfd_create("listing", 0);
    assert_fails(lister_run("./lister", listing, listing, 1, &error), "after 1 seconds");
    ck_assert_int_eq(error.code, ETIMEDOUT);
    ck_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}
END_TEST

START_TEST(the_descriptors_may_be_the_standard_ones_crossed)
{
    static const char script[] = "#!/bin/sh\nexec /bin/cat\n";
    ztfs_error error;
    char copy[8] = "";
    write_file("lister", script, strlen(script));
    write_file("source", "content", 7);
    ck_assert_int_eq(chmod("lister", 0700), 0);
    AUTO_CLOSE int source = open("source", O_RDONLY), listing = memfd_create("listing", 0);
    AUTO_CLOSE int input = dup(0), output = dup(1);
    ck_assert(dup2(source, 1) == 1 && dup2(listing, 0) == 0);
    int result = lister_run("./lister", 1, 0, 60, &error);
    ck_assert(dup2(input, 0) == 0 && dup2(output, 1) == 1);
    assert_ok(result);
    ck_assert_int_eq(pread_all(listing, copy, 7, 0), 0);
    ck_assert_str_eq(copy, "content");
}
END_TEST

START_TEST(a_program_that_cannot_run_is_named)
{
    ztfs_error error;
    assert_fails(lister_run("./absent", 0, 1, 60, &error), "cannot run ./absent");
}
END_TEST

void add_tests(TCase *tests)
{
#ifdef ZTFS_COVERAGE /* such a build must open files, for its counts */
    tcase_add_loop_test(tests, only_listing_is_allowed, 0, OPEN);
#else
    tcase_add_loop_test(tests, only_listing_is_allowed, 0, ATTEMPT_COUNT);
#endif
    tcase_add_test(tests, a_lister_that_sleeps_is_ended_at_the_deadline);
    tcase_add_test(tests, the_descriptors_may_be_the_standard_ones_crossed);
    tcase_add_test(tests, a_program_that_cannot_run_is_named);
}

#else

START_TEST(hdf5_is_refused_by_name)
{
    ztfs_error error;
    assert_fails(ztfs_run_lister(0, 1, &error), "hdf5");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, hdf5_is_refused_by_name);
}

#endif
