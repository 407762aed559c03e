/* What the confined server asks of its supervisor. Any thread may ask. */
#pragma once

#include "staging/writers.h"

struct supervisor;

/* Runs writers_inspect() in the supervisor. WRITER_UNKNOWN if that cannot be reached. */
enum writer_state supervisor_inspect(struct supervisor *supervisor,
                                     const struct writer_query *query);
