/* Counting the names that one note is about, so that a thousand of them still make one line. */
#pragma once

#include "builder.h"

/* Names of which the same is to be said. Start from zero. */
struct tally {
    const char *first;
    size_t count;
};

static inline void tally_add(struct tally *tally, const char *name)
{
    if (tally->count++ == 0)
        tally->first = name;
}

/* The same for a name that is no C string, of which the model keeps a copy. */
void tally_add_bytes(struct tally *tally, ztfs_model *model, ztfs_bytes name);

/* Notes "`what`: 'FIRST' and N more", unless there are none. */
int tally_note(const struct tally *tally, ztfs_model *model, ztfs_error *error, const char *what,
               ...) ZTFS_PRINTF(4, 5);
