/*
 * An open, mapped source file. Its bytes need not all be there: each call that gives some
 * fetches them first. Ask only for what will be read. What a parser is given of a remote file stays
 * in memory until the file is closed, so bulk goes through file_read() or file_view().
 *
 * With ztfs_catch_sigbus(), a page that has vanished reads as zeros and marks the file as cut
 * short. So whoever reads mapped bytes calls file_check() before trusting the result; the reader
 * and ztfs_open() do so on behalf of storages and parsers.
 */
#pragma once

#include "cursor.h"

#include <sys/stat.h>

struct file {
    char *path;         /* as the user would write it, for messages */
    ztfs_store *store;  /* where it lies, and its siblings too; NULL for the local disk */
    uint64_t size;      /* at open */
    struct stat status; /* at open */

    /*
     * In a window, which is a range of another file: its bytes as a raw storage. Storages are cut
     * from that, so only parsers ever see a window. It is neither retained nor closed.
     */
    ztfs_storage *window;
    unsigned uses; /* how often a parser has opened it beside its own */

    /* Private to file.c: the file is `size` bytes of the mapping, from `start` on. */
    struct mapping *mapping;
    uint64_t start;
    _Atomic unsigned owners;
};

/* Takes regular files only. `store` is NULL for the local disk. Errors name the path. */
int file_open(struct file **out, ztfs_store *store, const char *path, ztfs_error *error);
int file_open_fd(struct file **out, int fd, const char *name, ztfs_error *error);

/* Makes `window` a range of `outer`, which must hold that range and outlive it. */
void file_narrow(struct file *window, const struct file *outer, uint64_t offset, uint64_t size);

/* Counts one more owner, who must close it. */
struct file *file_retain(struct file *file);
void file_close(struct file *file);

/* Writes the range into the file unless it is there. Any number of threads may call it at once. */
typedef int file_fetcher(void *context, uint64_t offset, uint64_t length, ztfs_error *error);

/* Declares a file that was just opened to be sparse. Its being written to is then no damage. */
void file_set_fetcher(struct file *file, file_fetcher *fetch, void *context);

/* Each says what will be needed soon, so that waits for a server overlap. */
void file_expect_sibling(const struct file *anchor, const char *name);
void file_expect_range(const struct file *file, uint64_t offset, uint64_t length);

bool file_is_sparse(const struct file *file);

/* Whether nothing of it is left to fetch. */
bool file_is_whole(const struct file *file);

/* NULL for a local file. */
struct remote_file *file_remote(const struct file *file);

/* How far ahead of a reader a sparse file may be fetched. */
uint64_t file_window(const struct file *file);

/* For a thread that waits on another that may be fetching it. Fails if its caller has given up. */
int file_report_wait(const struct file *file, ztfs_error *error);

/* ---- For storages. A range must lie within the file, and a failure may pass. --------------- */

/* The mapped bytes, which last as long as the file; or NULL after filling the error. */
const uint8_t *file_range(const struct file *file, uint64_t offset, uint64_t length,
                          ztfs_error *error);

/* The same for a moment. A remote file's are copied to `*spare`, which is NULL or from malloc. */
const uint8_t *file_view(const struct file *file, void **spare, uint64_t offset, uint64_t length,
                         ztfs_error *error);

/* Copies without the mapping, where a fault would read megabytes around a small range. */
int file_read(const struct file *file, void *out, uint64_t offset, size_t length,
              ztfs_error *error);

/* The bytes in a second mapping, to hand out, where they never turn to zeros. May give NULL. */
int file_lend(const struct file *file, const void **out, uint64_t offset, uint64_t length,
              ztfs_error *error);

/* Ends a loan, after which a remote file's cache may drop the range. */
void file_return(const struct file *file, uint64_t offset, uint64_t length);

/*
 * For a system call on the range: the file's own descriptor, or -1. Moves `*offset` into that. A
 * remote file's cache keeps the range from then on.
 */
int file_descriptor(const struct file *file, uint64_t *offset, uint64_t length, ztfs_error *error);

void file_advise(const struct file *file, uint64_t offset, uint64_t length, ztfs_advice advice);

/* ---- For parsers. Here a failure to fetch counts as a vanished page: see file_check(). ----- */

/* A cursor over all of the file, which makes present what it takes, and not what it skips. */
struct cursor file_cursor(const struct file *file);

/* The same over bytes that such a cursor has skipped. */
struct cursor file_cursor_over(const struct file *file, ztfs_bytes skipped);

/* As much of the range as the file has. */
ztfs_bytes file_peek(const struct file *file, uint64_t offset, uint64_t length);

/* Whether the bytes, taken or skipped, lie in the file's mapping, and where. */
bool file_holds(const struct file *file, ztfs_bytes bytes);
uint64_t file_offset_of(const struct file *file, ztfs_bytes bytes);

/* Makes skipped bytes present after all. Returns them, as it does any that lie elsewhere. */
ztfs_bytes file_present(const struct file *file, ztfs_bytes bytes);

static inline bool file_starts_with(const struct file *file, const char *text)
{
    return bytes_are(file_peek(file, 0, strlen(text)), text);
}

/* ---- Changes ------------------------------------------------------------------------------- */

/* Fails from then on, once the file was cut short or rewritten, or a parser lacked bytes of it. */
int file_check(const struct file *file, ztfs_error *error);

/*
 * Declares a file that writers append to, of which only the first `used` bytes matter. `settled`
 * is false if an append may be under way. A writer holds an F_OFD_SETLK write lock on all of it.
 */
void file_allow_appends(struct file *file, uint64_t used, bool settled);

/* Whether it has been written to at all since it was opened. */
bool file_touched(const struct file *file);

/* From now on a fault reads megabytes, which would slow a parser that hops between headers. */
void file_expect_streaming(struct file *file);

static inline bool file_same(const struct file *a, const struct file *b)
{
    return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino &&
           a->start == b->start;
}
