/* The supervisor's side of struct inspector, which looks in /proc. */
#pragma once

#include "../staging/inspector.h"

/*
 * Never touches the mount, which is `device` (0 if that is not known): the server is waiting. It
 * can block on a process that enters exec at that very moment, which may in turn be waiting for the
 * server, so whoever asks must give up after a while.
 */
enum writer_state writers_inspect(const struct writer_query *query, dev_t device, pid_t server,
                                  int opener, int *process);

bool writers_died_of_sigint(pid_t thread, int process);
