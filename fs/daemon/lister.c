#include "lister.h"

#include "daemon.h"
#include "requests.h"

#include <sys/prctl.h>

enum { SOURCE, LISTING, OUTCOME, DESCRIPTORS };

int lister_request(void *supervisor, int source, int listing, ztfs_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot ask for the HDF5 lister");
    AUTO_CLOSE int outcome = ends[0];
    struct message message = {
        .kind = MESSAGE_LIST, .fd_count = DESCRIPTORS, .fds = {source, listing, ends[1]}};
    channel_send(((struct supervisor *)supervisor)->channel, &message);
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(outcome, error, sizeof *error)) != sizeof *error)
        return fail(error, EIO, "the supervisor could not run the HDF5 lister");
    return error->code ? -1 : 0;
}

/* The outcome is an error, whose code is 0 on success. It is small enough to arrive whole. */
static void list(const int fds[DESCRIPTORS])
{
    ztfs_error outcome = {0};
    _Static_assert(sizeof outcome <= PIPE_BUF, "one write");
    if (ztfs_run_lister(fds[SOURCE], fds[LISTING], &outcome) == 0)
        outcome.code = 0;
    if (write(fds[OUTCOME], &outcome, sizeof outcome) < 0)
        return; /* the server has gone */
}

bool lister_serve(const struct message *request, bool may_fork)
{
    if (request->fd_count != DESCRIPTORS)
        return false;
    pid_t child = may_fork ? fork() : -1;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close_all_but(request->fds, DESCRIPTORS);
    }
    if (child <= 0)
        list(request->fds);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    return child > 0;
}
