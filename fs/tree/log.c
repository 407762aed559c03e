/* In the background, the server's stderr leads to the supervisor, which has the system log. */
#include "log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

static bool to_system;

void log_to_system(void)
{
    openlog("ztfs", LOG_PID, LOG_DAEMON);
    to_system = true;
}

void log_line(const char *format, ...)
{
    int saved = errno;
    char text[4096], safe[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ztfs_printable(safe, sizeof safe, text);
    if (to_system)
        syslog(LOG_WARNING, "%s", safe);
    else
        fprintf(stderr, "ztfs: %s\n", safe);
    errno = saved;
}
