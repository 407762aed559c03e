/* The state machine of an item. All of these need staging's lock, and keep it. */
#pragma once

#include "shared.h"

/*
 * Makes the transition, if the event causes one in the item's state, and tells the journal. `cause`
 * says why for EVENT_FAIL, EVENT_REFUSE and EVENT_WAIT. Only EVENT_CHANGE can fail, and only it
 * needs `error`: the journal must call a file open before any byte of it changes.
 */
int state_change(struct staging *staging, struct item *item, enum event event,
                 const ztfs_error *cause, ztfs_error *error);

/* The same for the events that cannot fail. */
void state_note(struct staging *staging, struct item *item, enum event event,
                const ztfs_error *cause);

/* What the journal should say of a file that has a copy, but for its path. */
struct record state_record_of(const struct item *file);

/* Appends that, with the path. */
int state_record(struct staging *staging, const struct item *file, ztfs_error *error);
