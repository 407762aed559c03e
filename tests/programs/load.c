/*
 * usage: load FILE...
 *
 * 64 threads read and fault the files at random, until they are told to stop with SIGTERM. Word
 * i of a file must be i plus a constant, which a commit may change, but not within one open.
 * Says "wrong bytes" and exits with 1 if not. Says "failed" for each thread that meets an error.
 */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS 64
#define RUN_WORDS 16384

static char **paths;
static size_t path_count;
static atomic_bool stopping;
static atomic_ulong rounds;
static _Thread_local sigjmp_buf on_fault;

static void leave_fault(int number)
{
    siglongjmp(on_fault, number);
}

static void check(const uint32_t *words, size_t first, uint32_t constant)
{
    for (size_t i = 0; i < RUN_WORDS; i++) {
        if (words[i] != (uint32_t)(first + i + constant)) {
            puts("wrong bytes");
            exit(EXIT_FAILURE);
        }
    }
}

static bool read_once(int fd, unsigned *seed)
{
    uint32_t run[RUN_WORDS], constant;
    struct stat status;
    if (fstat(fd, &status) || pread(fd, &constant, sizeof constant, 0) != sizeof constant)
        return false;
    size_t size = status.st_size, last = size / sizeof *run - RUN_WORDS;
    size_t first = rand_r(seed) % 4 ? rand_r(seed) % last : last;
    if (rand_r(seed) % 2) {
        if (pread(fd, run, sizeof run, first * sizeof *run) != sizeof run)
            return false;
        check(run, first, constant);
        return true;
    }
    uint32_t *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    check(mapping + first, first, constant);
    return munmap(mapping, size) == 0;
}

static void *read_until_stopped(void *seed)
{
    if (sigsetjmp(on_fault, 1) == 0) {
        for (bool healthy = true; healthy; rounds++) {
            if (stopping)
                return NULL;
            int fd = open(paths[rand_r(seed) % path_count], O_RDONLY);
            healthy = fd >= 0 && read_once(fd, seed) && close(fd) == 0;
        }
    }
    puts("failed");
    return NULL;
}

int main(int argc, char **argv)
{
    static unsigned seeds[THREADS];
    pthread_t threads[THREADS];
    paths = argv + 1;
    path_count = argc - 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGBUS, leave_fault);

    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, read_until_stopped, &seeds[i]))
            return EXIT_FAILURE;
    }
    puts("started");
    sigwaitinfo(&term, NULL);
    stopping = true;
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%lu rounds\n", (unsigned long)rounds);
    return EXIT_SUCCESS;
}
