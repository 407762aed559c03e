/* The library's one kind of thread pool: a few threads that run one function, and take no signal.
 */
#pragma once

#include "util.h"

#define MAX_WORKERS 8 /* more would only wait for memory or the disk */

/* Start from zero. */
struct workers {
    pthread_t threads[MAX_WORKERS];
    size_t count;
};

typedef void *worker_function(void *context);

/* How many threads are worth running for so many jobs, on the processors that this process has. */
size_t workers_for(uint64_t jobs);

/* Starts up to `wanted` threads. `count` is less, or even 0, if the system has no more to give. */
void workers_start(struct workers *workers, size_t wanted, worker_function *work, void *context);

/* Waits until each has returned. */
void workers_join(struct workers *workers);

/* Runs `work` on up to `wanted` threads, of which the caller's is one, and waits for them all. */
void workers_run(size_t wanted, worker_function *work, void *context);
