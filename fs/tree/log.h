/* The log of a mount. */
#pragma once

#include "ztfs.h"

/* Prints one line, made safe for a terminal, to stderr or to the system log. */
void log_line(const char *format, ...) ZTFS_PRINTF(1, 2);

/* From now on, log_line() goes to the system log. Call it before any thread. */
void log_to_system(void);
