/* Mappings in which SIGBUS leaves zeros and a mark instead of ending the process. */
#pragma once

#include "util.h"

struct guard;

/* NULL without memory. */
struct guard *guard_add(ztfs_bytes mapping);
void guard_remove(struct guard *guard);
bool guard_tripped(const struct guard *guard);
