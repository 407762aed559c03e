#include "guard.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* The handler walks the list without a lock, so guards are reused and never freed. */
struct guard {
    _Atomic uintptr_t start;
    _Atomic size_t size; /* 0 while unused */
    atomic_bool tripped;
    struct guard *next, *next_unused;
};

static struct guard *_Atomic all_guards;
static struct guard *unused_guards;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for changes to both lists */
static struct sigaction previous_action;
static size_t page_size;

struct guard *guard_add(ztfs_bytes mapping)
{
    pthread_mutex_lock(&lock);
    struct guard *guard = unused_guards;
    if (guard) {
        unused_guards = guard->next_unused;
    } else if ((guard = calloc(1, sizeof *guard)) != NULL) {
        guard->next = all_guards;
        all_guards = guard;
    }
    pthread_mutex_unlock(&lock);
    if (guard) {
        guard->tripped = false;
        guard->start = (uintptr_t)mapping.data;
        guard->size = mapping.size;
    }
    return guard;
}

void guard_remove(struct guard *guard)
{
    guard->size = 0;
    pthread_mutex_lock(&lock);
    guard->next_unused = unused_guards;
    unused_guards = guard;
    pthread_mutex_unlock(&lock);
}

bool guard_tripped(const struct guard *guard)
{
    return guard->tripped;
}

/* Puts zeros from the faulting page to the end of its mapping, if that is guarded. */
static bool cover_with_zeros(char *address)
{
    char *page = address - (uintptr_t)address % page_size;
    for (struct guard *guard = all_guards; guard; guard = guard->next) {
        uintptr_t start = guard->start;
        size_t size = guard->size, offset = (uintptr_t)page - start;
        if (offset < size && start == guard->start) {
            guard->tripped = true;
            return mmap(page, size - offset, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                        0) != MAP_FAILED;
        }
    }
    return false;
}

static void on_sigbus(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    bool covered = info->si_code > 0 && cover_with_zeros(info->si_addr);
    errno = saved;
    if (covered)
        return;
    if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(number, info, context);
    } else {
        sigaction(SIGBUS, &previous_action, NULL);
        raise(SIGBUS);
    }
}

void ztfs_catch_sigbus(void)
{
    if (page_size)
        return;
    page_size = (size_t)getpagesize();
    struct sigaction action = {.sa_sigaction = on_sigbus, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &previous_action);
}
