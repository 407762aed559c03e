/* Showing again the files that an earlier mount left pending. */
#pragma once

#include "state.h"

/* Does nothing if there are none, or if we have them already. Needs staging's lock. */
int recover_pending(struct staging *staging, ztfs_error *error);
