/* The spool's journal, which gives each numbered file its path and state. It has no lock. */
#pragma once

#include "buffer.h"
#include "table.h"

#include <sys/queue.h>
#include <sys/stat.h>

#define JOURNAL_NAME "journal"

enum record_state {
    RECORD_SPARE,  /* committed or removed: its bytes are of no further use */
    RECORD_OPEN,   /* a writer has not finished with it */
    RECORD_CLOSED, /* finished, but only the page cache is known to hold all of it */
    RECORD_SYNCED, /* finished, and on the disk */
};

struct record {
    uint64_t file;
    enum record_state state;
    bool refused;
    mode_t mode;
    struct timespec mtime;
    char *path; /* NULL in a spare record, and for a file that the journal has lost */

    /* In a history. */
    uint64_t size; /* set by spool_recover() */
    TAILQ_ENTRY(record) in_order;
    struct table_link by_file;
};

/* The newest record of each file, oldest first. */
struct history {
    TAILQ_HEAD(records, record) in_order;
    struct table by_file;
    struct arena *arena;
};

/* Leaves it empty. */
void history_free(struct history *history);

/* Declares an empty history that is freed at scope exit. */
#define AUTO_HISTORY(name)                                                                         \
    __attribute__((cleanup(history_free))) struct history name = {                                 \
        .in_order = TAILQ_HEAD_INITIALIZER((name).in_order)}

struct journal {
    int fd;
    uint64_t size; /* up to the end of the last whole line */
    size_t lines;
};

/* Notes which start of the machine this is. Needs /proc. */
void journal_note_boot(void);

/*
 * Opens the journal in `directory`, making it if need be. A closed file that a power cut may have
 * damaged is given as open. Fails with EPROTO on another version of the format.
 */
int journal_load(struct journal *journal, struct history *history, int directory,
                 ztfs_error *error);

void record_put(struct buffer *lines, const struct record *record);

/* Appends all the lines, or none of them. Does not sync. */
int journal_append(struct journal *journal, const struct buffer *lines, ztfs_error *error);

/*
 * Replaces the journal by one without the records that have been overtaken or whose file is gone.
 * The directory must be synced before what is appended afterwards can be durable.
 */
int journal_compact(struct journal *journal, int directory, ztfs_error *error);

/* A file's name in the spool is its number. */
typedef struct {
    char text[24];
} file_name;

file_name file_name_of(uint64_t file);
