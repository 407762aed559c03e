/*
 * Which of a file's pages this process brought into the page cache, so that it can drop those, and
 * only those, once its reader has a copy of its own. Any number of threads may use a ledger.
 */
#pragma once

#include "util.h"

/* `mapped` is a mapping of the whole of `fd`. Both outlive the ledger. NULL without memory. */
struct ledger *ledger_new(int fd, ztfs_bytes mapped);
void ledger_free(struct ledger *ledger);

/* Call it before the range is read. */
void ledger_survey(struct ledger *ledger, uint64_t offset, uint64_t length);

typedef void ledger_dropper(const void *context, uint64_t start, uint64_t length);

/* Counts the range as copied, and calls `drop` for each range that can go now. */
void ledger_settle(struct ledger *ledger, uint64_t offset, uint64_t length, ledger_dropper *drop,
                   const void *context);
