/*
 * The journal is text. Its first line is "ztfs spool 1", and each other line is a record:
 *
 *     7 closed 5f0c31d2a9e44b17 644 1700000000 250000000 encoder/my%20weight
 *     |   |           |          |      |          |      `- the path under staging/
 *     |   |           |          |      `----------`- mtime: seconds, nanoseconds
 *     |   |           |          `- permissions
 *     |   |           `- the boot
 *     |   `- the state
 *     `- the file
 *
 * A file's last record counts. A line that a crash has torn or zeroed is passed over.
 */
#include "journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define HEADER_START "ztfs spool "
#define HEADER HEADER_START "1\n"
#define REWRITE_NAME JOURNAL_NAME ".new"

enum { RECORD_FIELDS_MAX = 128, STATE_COUNT = RECORD_SYNCED + 1 };

static const char *const state_names[STATE_COUNT] = {"spare", "open", "closed", "synced"};

file_name file_name_of(uint64_t file)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64, file);
    return name;
}

void records_free(struct record *records, size_t count)
{
    for (size_t i = 0; records && i < count; i++)
        free(records[i].path);
    free(records);
}

/* ---- Writing ------------------------------------------------------------------------------- */

static char *format_record(char *out, const struct record *record)
{
    out += snprintf(out, RECORD_FIELDS_MAX, "%" PRIu64 " %s %" PRIx64 " %o %jd %ld ", record->file,
                    state_names[record->state], record->boot, (unsigned)record->mode,
                    (intmax_t)record->mtime.tv_sec, record->mtime.tv_nsec);
    for (const char *at = record->path; at && *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte <= ' ' || byte == '%' || byte >= 0x7f)
            out += snprintf(out, 4, "%%%02X", byte);
        else
            *out++ = *at;
    }
    *out++ = '\n';
    return out;
}

int journal_append(struct journal *journal, const struct record *records, size_t count,
                   ztfs_error *error)
{
    size_t capacity = sizeof HEADER;
    for (size_t i = 0; i < count; i++)
        capacity += RECORD_FIELDS_MAX + (records[i].path ? 3 * strlen(records[i].path) : 0);
    AUTO_FREE char *text = malloc(capacity);
    if (!text)
        return fail_memory(error);
    char *end = journal->size == 0 ? stpcpy(text, HEADER) : text;
    for (size_t i = 0; i < count; i++)
        end = format_record(end, &records[i]);

    if (pwrite_all(journal->fd, text, (size_t)(end - text), journal->size) != 0) {
        error_from_errno(error, "cannot write the journal");
        if (ftruncate(journal->fd, (off_t)journal->size) != 0)
            ztfs_error_prefix(error, "part of a record may remain");
        return -1;
    }
    journal->size += (uint64_t)(end - text);
    journal->lines += count;
    return 0;
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* Takes a number and the space after it. On anything else, `*at` becomes NULL. */
static uint64_t take_number(char **at, int base)
{
    if (!*at)
        return 0;
    char *end;
    uint64_t number = strtoull(*at, &end, base);
    *at = end > *at && *end == ' ' ? end + 1 : NULL;
    return number;
}

static enum record_state take_state(char **at)
{
    for (int state = 0; *at && state < STATE_COUNT; state++) {
        size_t length = strlen(state_names[state]);
        if (strncmp(*at, state_names[state], length) == 0 && (*at)[length] == ' ') {
            *at += length + 1;
            return (enum record_state)state;
        }
    }
    *at = NULL;
    return RECORD_SPARE;
}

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

/* The path is left pointing into the line. */
static bool parse_record(struct record *record, char *line)
{
    record->file = take_number(&line, 10);
    record->state = take_state(&line);
    record->boot = take_number(&line, 16);
    record->mode = (mode_t)take_number(&line, 8) & 0777;
    record->mtime.tv_sec = (time_t)take_number(&line, 10);
    record->mtime.tv_nsec = (long)(take_number(&line, 10) % 1000000000);
    record->path = line;
    if (line)
        unescape_in_place(line);
    return line && record->file != 0;
}

static int compare_lines(const void *a, const void *b)
{
    const struct record *left = a, *right = b;
    return (left->line > right->line) - (left->line < right->line);
}

static int compare_files_then_lines(const void *a, const void *b)
{
    const struct record *left = a, *right = b;
    return left->file == right->file ? compare_lines(a, b) : left->file < right->file ? -1 : 1;
}

/* Keeps each file's last record, and gives it a path of its own. False without memory. */
static bool keep_newest(struct record *records, size_t *count)
{
    qsort(records, *count, sizeof *records, compare_files_then_lines);
    size_t all = *count;
    *count = 0;
    for (size_t i = 0; i < all; i++) {
        if (i + 1 < all && records[i + 1].file == records[i].file)
            continue;
        struct record record = records[i];
        record.path = record.state == RECORD_SPARE ? NULL : strdup(record.path);
        if (!record.path && record.state != RECORD_SPARE)
            return false;
        records[(*count)++] = record;
    }
    return true;
}

static int parse_journal(struct journal *journal, struct record **out, size_t *count, char *text,
                         size_t size, ztfs_error *error)
{
    while (size > 0 && text[size - 1] != '\n')
        size--;
    text[size] = '\0';
    if (strncmp(text, HEADER_START, strlen(HEADER_START)) == 0 &&
        strncmp(text, HEADER, strlen(HEADER)) != 0)
        return fail(error, EPROTO, "another version of ztfs made it; use that one to commit it");

    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    struct record *records = calloc(lines + 1, sizeof *records);
    if (!records)
        return fail_memory(error);
    size_t found = 0;
    for (size_t line = 0, start = 0; line < lines; line++) {
        char *end = memchr(text + start, '\n', size - start);
        *end = '\0';
        records[found].line = line;
        found += parse_record(&records[found], text + start);
        start = (size_t)(end + 1 - text);
    }
    if (!keep_newest(records, &found)) {
        records_free(records, found);
        return fail_memory(error);
    }
    journal->size = size;
    journal->lines = lines;
    *out = records;
    *count = found;
    return 0;
}

static int read_journal(struct journal *journal, struct record **records, size_t *count,
                        ztfs_error *error)
{
    struct stat status;
    if (fstat(journal->fd, &status) != 0)
        return fail_errno(error, "cannot read the journal");
    if (!S_ISREG(status.st_mode))
        return fail(error, EPERM, "its journal is not a regular file");
    AUTO_FREE char *text = malloc((size_t)status.st_size + 1);
    if (!text)
        return fail_memory(error);
    ssize_t size = read_at(journal->fd, text, (size_t)status.st_size, 0);
    if (size < 0)
        return fail_errno(error, "cannot read the journal");
    return parse_journal(journal, records, count, text, (size_t)size, error);
}

static int open_journal(int directory, const char *name, int flags)
{
    return openat(directory, name, flags | O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int journal_load(struct journal *journal, struct record **records, size_t *count, int directory,
                 ztfs_error *error)
{
    struct journal loaded = {.fd = open_journal(directory, JOURNAL_NAME, O_NONBLOCK)};
    if (loaded.fd < 0)
        return fail_errno(error, "cannot open the journal");
    if (read_journal(&loaded, records, count, error) != 0) {
        close(loaded.fd);
        return -1;
    }
    unlinkat(directory, REWRITE_NAME, 0);
    *journal = loaded;
    return 0;
}

/* ---- Compacting ---------------------------------------------------------------------------- */

static int rewrite(struct journal *journal, const struct record *records, size_t count,
                   int directory, ztfs_error *error)
{
    struct journal fresh = {.fd = open_journal(directory, REWRITE_NAME, O_TRUNC)};
    if (fresh.fd < 0)
        return fail_errno(error, "cannot rewrite the journal");
    int result = journal_append(&fresh, records, count, error);
    if (result == 0 && (fdatasync(fresh.fd) != 0 ||
                        renameat(directory, REWRITE_NAME, directory, JOURNAL_NAME) != 0))
        result = fail_errno(error, "cannot rewrite the journal");
    if (result != 0) {
        close(fresh.fd);
        unlinkat(directory, REWRITE_NAME, 0);
        return -1;
    }
    close(journal->fd);
    *journal = fresh;
    return 0;
}

int journal_compact(struct journal *journal, int directory, ztfs_error *error)
{
    struct record *records;
    size_t count, live = 0;
    if (read_journal(journal, &records, &count, error) != 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        file_name name = file_name_of(records[i].file);
        if (fstatat(directory, name.text, &status, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
            free(records[i].path);
        else
            records[live++] = records[i];
    }
    qsort(records, live, sizeof *records, compare_lines);
    int result = rewrite(journal, records, live, directory, error);
    records_free(records, live);
    return result;
}
