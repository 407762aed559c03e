#include "workers.h"

size_t workers_for(uint64_t jobs)
{
    return min_u64(jobs, min_u64(processor_count(), MAX_WORKERS));
}

void workers_start(struct workers *workers, size_t wanted, worker_function *work, void *context)
{
    while (workers->count < min_u64(wanted, MAX_WORKERS) &&
           thread_start(&workers->threads[workers->count], work, context))
        workers->count++;
}

void workers_join(struct workers *workers)
{
    while (workers->count > 0)
        pthread_join(workers->threads[--workers->count], NULL);
}

void workers_run(size_t wanted, worker_function *work, void *context)
{
    struct workers others = {0};
    workers_start(&others, wanted - (wanted > 0), work, context);
    work(context);
    workers_join(&others);
}
