/* Least privilege for the server. docs/reference/safety.md says what it withholds. */
#pragma once

#include "daemon.h"

/* Sanitizers and gcov write reports, and a sanitizer traces the threads of its own process. */
#if defined(ZTFS_SANITIZED) || defined(ZTFS_COVERAGE)
#define INSTRUMENTED 1
#else
#define INSTRUMENTED 0
#endif

enum { CONFINEMENT_SIZE = 64 };

/*
 * Confines the calling process, which must have one thread, for good. `in_force` gets the words
 * for the status. What the kernel lacks is left out; any other failure is an error.
 */
int confine(char in_force[CONFINEMENT_SIZE], const struct plan *plan, ztfs_error *error);

/* Leaves the process able to read files, and to tell nothing but its exit status. */
bool confine_to_looking(const struct plan *plan);

/* Adds the fix to an error that the confinement may have caused. */
void confine_explain(ztfs_error *error);

/* Its steps. Each returns 1 once in force, 0 if the kernel lacks it, or -1. */
int confine_files(const struct plan *plan, ztfs_error *error);
int confine_syscalls(bool writable, ztfs_error *error);
