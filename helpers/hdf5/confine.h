/* What ztfs-hdf5 gives up before libhdf5 sees a byte of the file. None of it needs /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Its standard input and output: the only descriptors that it can use. */
#define LISTER_SOURCE 0
#define LISTER_LISTING 1

/*
 * Leaves the process able to pread the source, pwrite the listing, allocate a bounded amount of
 * memory and end. Every other call fails with EPERM. False, with errno, if that cannot be done.
 */
bool confine_lister(uint64_t file_size);

/* To be called at each step of the work. SIGPROF ends a process that stops calling it. */
void report_progress(void);
