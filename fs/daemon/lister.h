/*
 * The HDF5 lister, which the supervisor runs for the server. A damaged file can keep it busy for
 * long, so the outcome travels through a pipe of its own, and nothing else waits for it.
 */
#pragma once

#include "channel.h"

/* In the server. Fits open_options.run_lister, with the supervisor as its context. */
int lister_request(void *supervisor, int source, int listing, ztfs_error *error);

/* In the supervisor: serves a MESSAGE_LIST from a child, and is true, or else itself. */
bool lister_serve(const struct message *request, bool may_fork);
