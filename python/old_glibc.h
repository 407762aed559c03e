/* What ztfs uses of glibc 2.34 and the wheel's 2.28 lacks. That build includes it everywhere. */
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define gettid() ((pid_t)syscall(SYS_gettid))
#define tgkill(process, thread, signal) ((int)syscall(SYS_tgkill, process, thread, signal))

static inline void closefrom(int first)
{
    if (syscall(__NR_close_range, first, ~0U, 0) < 0) /* before Linux 5.9 */
        for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end; fd++)
            close((int)fd);
}

/* For a condition with the default clock. If that is set meanwhile, the wait is off by as much. */
static inline int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                         clockid_t clock, const struct timespec *deadline)
{
    const long long second = 1000000000;
    struct timespec now, wall;
    clock_gettime(clock, &now);
    clock_gettime(CLOCK_REALTIME, &wall);
    long long end = (wall.tv_sec + deadline->tv_sec - now.tv_sec) * second + wall.tv_nsec +
                    deadline->tv_nsec - now.tv_nsec;
    return pthread_cond_timedwait(condition, lock, &(struct timespec){end / second, end % second});
}
