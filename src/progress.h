/* A progress bar with rate and time left, on stderr, if that is a terminal. One at a time. */
#pragma once

#include "ztfs.h"

/* The result is for the library's long functions. Nothing is drawn for quick work. */
const ztfs_progress *progress_begin(const char *label);

/* The same for this thread's waits on remote sources, until progress_end(). */
void progress_of_fetches(void);

/* Clears the bar. Call it before printing anything. */
void progress_end(void);

/* Clears a bar that a child process may have drawn since progress_begin(). */
void progress_erase(void);
