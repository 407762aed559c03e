#include "failures.h"

#include "util.h"

#include <time.h>

#define FAILURES_MAX 16
#define MESSAGE_SIZE 2048

/* One that recurs is counted, so that a program which tries again does not push the others out. */
static struct failure {
    char message[MESSAGE_SIZE];
    time_t latest;
    uint64_t count;
} failures[FAILURES_MAX];

static size_t failure_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards both */

void failures_add(const char *file, const ztfs_error *error)
{
    struct failure added = {.latest = time(NULL), .count = 1};
    ztfs_error whole = *error;
    if (file)
        ztfs_error_prefix(&whole, "reading '%s'", file);
    ztfs_printable(added.message, sizeof added.message, whole.message);

    pthread_mutex_lock(&lock);
    size_t gone = 0;
    while (gone < failure_count && strcmp(failures[gone].message, added.message) != 0)
        gone++;
    if (gone < failure_count)
        added.count += failures[gone].count;
    else if (failure_count == FAILURES_MAX)
        gone = 0;
    else
        failure_count++;
    memmove(failures + gone, failures + gone + 1, (failure_count - 1 - gone) * sizeof *failures);
    failures[failure_count - 1] = added;
    pthread_mutex_unlock(&lock);
}

json_t *failures_report(void)
{
    json_t *array = json_array();
    pthread_mutex_lock(&lock);
    for (const struct failure *at = failures; array && at < failures + failure_count; at++) {
        if (json_array_append_new(
                array, json_pack("{s:I, s:I, s:s}", "time", (json_int_t)at->latest, "count",
                                 (json_int_t)at->count, "message", at->message))) {
            json_decref(array);
            array = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return array;
}
