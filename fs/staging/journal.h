/* The spool's journal, which gives each numbered file its path and state. It has no lock. */
#pragma once

#include "io.h"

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
    uint64_t boot; /* which start of the machine wrote the record; 0 if unknown */
    mode_t mode;
    struct timespec mtime;
    char *path;  /* from malloc; NULL in a spare record */
    size_t line; /* set by journal_load() */
};

struct journal {
    int fd;
    uint64_t size; /* up to the end of the last whole line */
    size_t lines;
};

/*
 * Opens the journal in `directory`, making it if need be, and gives the newest record of each
 * file, in order of file. Fails with EPROTO on another version of the format.
 */
int journal_load(struct journal *journal, struct record **records, size_t *count, int directory,
                 ztfs_error *error);

/* Appends all the records with one write, or none of them. Does not sync. */
int journal_append(struct journal *journal, const struct record *records, size_t count,
                   ztfs_error *error);

/*
 * Replaces the journal by one without the records that have been overtaken or whose file is gone.
 * The directory must be synced before what is appended afterwards can be durable.
 */
int journal_compact(struct journal *journal, int directory, ztfs_error *error);

void records_free(struct record *records, size_t count);

/* A file's name in the spool is its number. */
typedef struct {
    char text[24];
} file_name;

file_name file_name_of(uint64_t file);
