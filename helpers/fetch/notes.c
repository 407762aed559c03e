/*
 * Keeping what a service has said. The journal is for this fetcher's successor. The note is for a
 * later run that cannot reach the service, and holds only answers that were given in one run.
 */
#include "fetcher.h"
#include "remote/cache_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define NOTE_NAME_SIZE (KEY_DIGITS + sizeof NOTE_SUFFIX)

/* From malloc, with a NUL after it; or NULL. */
static char *read_text(int fd)
{
    struct stat status;
    char *text = fd >= 0 && fstat(fd, &status) == 0 ? calloc(status.st_size + 1, 1) : NULL;
    if (!text || pread_all(fd, text, status.st_size, 0) == 0)
        return text;
    free(text);
    return NULL;
}

/* A line that a kill has cut short is no JSON, and nothing was done on the strength of it. */
bool journal_add(const json_t *outcomes)
{
    AUTO_FREE char *text = json_dumps(outcomes, JSON_COMPACT);
    AUTO_FREE char *line = text ? text_format("\n%s", text) : NULL;
    off_t end = lseek(source.journal, 0, SEEK_END);
    return line && end >= 0 && pwrite_all(source.journal, line, strlen(line), end) == 0;
}

json_t *journal_read(void)
{
    AUTO_FREE char *text = read_text(source.journal);
    json_t *outcomes = text ? json_object() : NULL;
    for (char *rest = text, *line; outcomes && (line = strsep(&rest, "\n"));) {
        json_auto_t *more = json_loads(line, 0, NULL);
        json_object_update(outcomes, more);
    }
    return outcomes;
}

/* ---- The note ------------------------------------------------------------------------------ */

/* What is said of a commit holds for good, so all sources in a repository share one note. */
static bool name_note(char name[NOTE_NAME_SIZE])
{
    AUTO_FREE char *subject =
        text_format("%s\n%s", source.scope, source.service->has_commits ? "" : source.path);
    if (subject) {
        hash_text(name, subject);
        memcpy(name + KEY_DIGITS, NOTE_SUFFIX, sizeof NOTE_SUFFIX);
    }
    return subject != NULL;
}

static json_t *read_note(int cache, const char *name)
{
    AUTO_CLOSE int fd = openat(cache, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    AUTO_FREE char *text = read_text(fd);
    return text ? json_loads(text, 0, NULL) : NULL;
}

json_t *note_read(void)
{
    char name[NOTE_NAME_SIZE];
    ztfs_error ignored;
    AUTO_CLOSE int cache = cache_folder_open(source.cache_folder, false, &ignored);
    return cache >= 0 && name_note(name) ? read_note(cache, name) : NULL;
}

/* One run without a token, or with a server in a bad mood, must not end offline use. */
static bool hides_answer(const json_t *outcome, const json_t *earlier)
{
    return outcome_is_denial(outcome) && json_object_get(earlier, "answer");
}

/* Whether the note tells all that this run has learnt, and more. */
static bool tells_more(const json_t *note, json_t *outcomes)
{
    size_t ours = 0, theirs = 0;
    const char *key;
    json_t *outcome;
    json_object_foreach((json_t *)note, key, outcome) theirs += *key != CONFIRMATION;
    json_object_foreach(outcomes, key, outcome)
    {
        const json_t *earlier = json_object_get(note, key);
        const json_t *answer = json_object_get(outcome, "answer");
        const json_t *other = json_object_get(earlier, "answer");
        if (*key == CONFIRMATION || (outcome_is_denial(outcome) && !earlier) ||
            hides_answer(outcome, earlier))
            continue;
        if (!earlier || (answer != other && !json_equal(answer, other)))
            return false;
        ours++;
    }
    return ours < theirs;
}

/* What is to replace the note, or NULL. */
static json_t *revise(json_t *note, json_t *outcomes)
{
    if (!source.service->has_commits || !json_is_object(note))
        return tells_more(note, outcomes) ? NULL : outcomes;
    const char *key;
    json_t *outcome;
    json_object_foreach(outcomes, key,
                        outcome) if (!hides_answer(outcome, json_object_get(note, key)))
        json_object_set(note, key, outcome);
    return note;
}

/* Returns the bytes that it has written. */
static size_t replace_note(int cache, const char *name, json_t *outcomes)
{
    json_auto_t *note = read_note(cache, name);
    const json_t *revised = revise(note, outcomes);
    AUTO_FREE char *text = revised ? json_dumps(revised, JSON_COMPACT) : NULL;
    if (!text) {
        utimensat(cache, name, NULL, AT_SYMLINK_NOFOLLOW);
        return 0;
    }
    char draft[NOTE_NAME_SIZE + sizeof "~"];
    snprintf(draft, sizeof draft, "%s~", name);
    AUTO_CLOSE int fd =
        openat(cache, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0 || pwrite_all(fd, text, strlen(text), 0) || renameat(cache, draft, cache, name))
        unlinkat(cache, draft, 0);
    return strlen(text);
}

void note_write(json_t *outcomes)
{
    char name[NOTE_NAME_SIZE];
    ztfs_error ignored;
    int cache = name_note(name) ? room_lock(&ignored) : -1;
    size_t written = cache < 0 ? 0 : replace_note(cache, name, outcomes);
    cleanup_close(&cache);
    room_reserve(written);
}
