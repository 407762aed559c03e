/*
 * The journal is text. Its first line is "ztfs spool 1", and each other line is a record:
 *
 *     7 closed 5f0c31d2a9e44b17 644 1700000000 250000000 encoder/my%20weight
 *     |   |           |          |      |          |      `- the path under staging/
 *     |   |           |          |      `----------`- mtime: seconds, nanoseconds
 *     |   |           |          `- permissions, plus 1000 if it was refused
 *     |   |           `- the boot
 *     |   `- the state
 *     `- the file
 *
 * A file's last record counts. A line that a crash has torn or zeroed is passed over.
 */
#include "journal.h"

#include "arena.h"

#include <fcntl.h>
#include <stdio.h>

#define HEADER_START "ztfs spool "
#define HEADER HEADER_START "1\n"
#define DRAFT_NAME JOURNAL_NAME ".new"

enum { REFUSED_BIT = 01000 };

static const char *const state_names[] = {"spare", "open", "closed", "synced"};

static uint64_t this_boot; /* 0 if unknown */

void journal_note_boot(void)
{
    char uuid[18], digits[17] = "";
    AUTO_CLOSE int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && pread_all(fd, uuid, sizeof uuid, 0) == 0)
        snprintf(digits, sizeof digits, "%.8s%.4s%.4s", uuid, uuid + 9, uuid + 14);
    this_boot = strtoull(digits, NULL, 16);
}

file_name file_name_of(uint64_t file)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64, file);
    return name;
}

/* ---- Writing ------------------------------------------------------------------------------- */

void record_put(struct buffer *lines, const struct record *record)
{
    buffer_printf(lines, "%" PRIu64 " %s %" PRIx64 " %o %jd %ld ", record->file,
                  state_names[record->state], this_boot,
                  (unsigned)record->mode | (record->refused ? REFUSED_BIT : 0),
                  (intmax_t)record->mtime.tv_sec, record->mtime.tv_nsec);
    for (const char *at = record->path; at && *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte <= ' ' || byte == '%' || byte >= 0x7f)
            buffer_printf(lines, "%%%02X", byte);
        else
            buffer_put(lines, at, 1);
    }
    buffer_put(lines, "\n", 1);
}

int journal_append(struct journal *journal, const struct buffer *lines, ztfs_error *error)
{
    if (lines->failed)
        return fail_memory(error);
    uint64_t start = journal->size > 0 ? journal->size : strlen(HEADER);
    if ((journal->size == 0 && pwrite_all(journal->fd, HEADER, start, 0) != 0) ||
        pwrite_all(journal->fd, lines->data, lines->size, start) != 0) {
        error_from_errno(error, "cannot write the journal");
        if (ftruncate(journal->fd, (off_t)journal->size) != 0)
            ztfs_error_prefix(error, "part of a record may remain");
        return -1;
    }
    journal->size = start + lines->size;
    for (size_t i = 0; i < lines->size; i++)
        journal->lines += lines->data[i] == '\n';
    return 0;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static void unescape_in_place(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (text[0] == '%' && text[1] && text[2]) {
            *out++ = (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

/* Fills a record of zeros. Its path is left pointing into the line. */
static bool parse_record(struct record *record, char *line)
{
    char state[8];
    uint64_t boot;
    unsigned mode;
    int end = 0;
    /* NOLINTNEXTLINE(cert-err34-c): a number that is out of range does no harm */
    sscanf(line, "%" SCNu64 " %7s %" SCNx64 " %o %ld %9ld%n", &record->file, state, &boot, &mode,
           &record->mtime.tv_sec, &record->mtime.tv_nsec, &end);
    if (end == 0 || line[end] != ' ' || record->file == 0)
        return false;
    while (strcmp(state, state_names[record->state]) != 0)
        if (record->state++ == RECORD_SYNCED)
            return false;
    if (record->state == RECORD_CLOSED && (boot != this_boot || boot == 0))
        record->state = RECORD_OPEN;
    record->mode = mode & 0777;
    record->refused = mode & REFUSED_BIT;
    record->path = record->state == RECORD_SPARE ? NULL : line + end + 1;
    unescape_in_place(line + end + 1);
    return true;
}

static bool remember(struct history *history, const struct record *parsed)
{
    struct record *record = table_find(&history->by_file, key_of_number(parsed->file));
    if (record) {
        TAILQ_REMOVE(&history->in_order, record, in_order);
        table_remove(&history->by_file, &record->by_file);
    } else if (!(record = arena_alloc(&history->arena, sizeof *record))) {
        return false;
    }
    *record = *parsed;
    TAILQ_INSERT_TAIL(&history->in_order, record, in_order);
    table_add(&history->by_file, &record->by_file, key_of_number(record->file), record);
    return true;
}

void history_free(struct history *history)
{
    table_clear(&history->by_file, NULL);
    arena_free(history->arena);
    *history = (struct history){0};
    TAILQ_INIT(&history->in_order);
}

static int read_journal(struct journal *journal, struct history *history, ztfs_error *error)
{
    struct stat status;
    if (fstat(journal->fd, &status) != 0)
        return fail_errno(error, "cannot read the journal");
    if (!S_ISREG(status.st_mode))
        return fail(error, EPERM, "its journal is not a regular file");
    size_t size = (size_t)status.st_size;
    char *text = arena_alloc(&history->arena, size + 1);
    if (!text)
        return fail_memory(error);
    if (pread_all(journal->fd, text, size, 0) != 0)
        return fail_errno(error, "cannot read the journal");
    if (strchr(text, '\n') && strncmp(text, HEADER_START, strlen(HEADER_START)) == 0 &&
        strncmp(text, HEADER, strlen(HEADER)) != 0)
        return fail(error, EPROTO, "another version of ztfs made it; use that one to commit it");

    size_t start = 0, lines = 0;
    for (char *end; (end = memchr(text + start, '\n', size - start)); lines++) {
        *end = '\0';
        struct record record = {0};
        if (parse_record(&record, text + start) && !remember(history, &record))
            return fail_memory(error);
        start = (size_t)(end + 1 - text);
    }
    journal->size = start;
    journal->lines = lines;
    return 0;
}

static int open_journal(int directory, const char *name, int flags)
{
    return openat(directory, name, flags | O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int journal_load(struct journal *journal, struct history *history, int directory, ztfs_error *error)
{
    *journal = (struct journal){.fd = open_journal(directory, JOURNAL_NAME, O_NONBLOCK)};
    if (journal->fd < 0)
        return fail_errno(error, "cannot open the journal");
    if (read_journal(journal, history, error) != 0)
        return -1;
    unlinkat(directory, DRAFT_NAME, 0);
    return 0;
}

/* ---- Compacting ---------------------------------------------------------------------------- */

int journal_compact(struct journal *journal, int directory, ztfs_error *error)
{
    AUTO_HISTORY(history);
    if (read_journal(journal, &history, error) != 0)
        return -1;
    AUTO_BUFFER struct buffer lines = {0};
    const struct record *record;
    TAILQ_FOREACH (record, &history.in_order, in_order) {
        struct stat status;
        file_name name = file_name_of(record->file);
        if (fstatat(directory, name.text, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
            record_put(&lines, record);
    }

    struct journal fresh = {.fd = open_journal(directory, DRAFT_NAME, O_TRUNC)};
    int result = fresh.fd < 0 ? fail_errno(error, "cannot rewrite the journal")
                              : journal_append(&fresh, &lines, error);
    if (result == 0 &&
        (fdatasync(fresh.fd) != 0 || renameat(directory, DRAFT_NAME, directory, JOURNAL_NAME) != 0))
        result = fail_errno(error, "cannot rewrite the journal");
    cleanup_close(result == 0 ? &journal->fd : &fresh.fd);
    if (result == 0)
        *journal = fresh;
    else
        unlinkat(directory, DRAFT_NAME, 0);
    return result;
}
