#include "unit.h"
#include "workers.h"

#include <signal.h>
#include <stdatomic.h>

struct census {
    atomic_uint ran, deaf;
};

static void *count_thread(void *context)
{
    struct census *census = context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    census->ran++;
    census->deaf += sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGTERM) &&
                    !sigismember(&blocked, SIGBUS);
    return NULL;
}

START_TEST(only_the_caller_takes_signals)
{
    struct census census = {0};
    workers_run(3, count_thread, &census);
    ck_assert_uint_eq(census.ran, 3);
    ck_assert_uint_eq(census.deaf, 2);
}
END_TEST

START_TEST(no_more_start_than_a_pool_holds)
{
    struct census census = {0};
    struct workers workers = {0};
    workers_start(&workers, 1000, count_thread, &census);
    workers_join(&workers);
    ck_assert_uint_eq(census.deaf, MAX_WORKERS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_caller_takes_signals);
    tcase_add_test(tests, no_more_start_than_a_pool_holds);
}
