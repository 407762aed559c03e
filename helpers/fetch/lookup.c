/* Asking each question once is what pins a source: a file stays the version that was first seen. */
#include "http.h"
#include "remote/store.h"

#include <fcntl.h>
#include <stdio.h>

#define DOWN_SECONDS 5
#define NOTE_NAME_SIZE (KEY_DIGITS + sizeof NOTE_SUFFIX)

/*
 * By the name of its note, each outcome: {"answer": ...}, {"code": 2, "message": "..."}, or null
 * while a thread is asking.
 */
static json_t *outcomes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;

static json_t *read_note(const char *name)
{
    AUTO_CLOSE int fd = openat(source.store, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return NULL;
    fd = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): the cleanup reads it */
    json_t *note = json_loadf(file, 0, NULL);
    fclose(file);
    return note;
}

/* A note that a crash cuts short is no JSON, and so counts as absent. */
static void write_note(const char *name, const json_t *outcome, bool replace)
{
    char draft[NOTE_NAME_SIZE + 32];
    snprintf(draft, sizeof draft, "%s.%d", name, (int)gettid());
    AUTO_FREE char *text = json_dumps(outcome, JSON_COMPACT);
    AUTO_CLOSE int fd = openat(source.store, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 &&
        (!text || pwrite_all(fd, text, strlen(text), 0) ||
         renameat2(source.store, draft, source.store, name, replace ? 0 : RENAME_NOREPLACE)))
        unlinkat(source.store, draft, 0);
}

/* While the network is down, each question would wait for it in turn. */
static int ask_unless_down(json_t **answer, const char *subject, question *ask, ztfs_error *error)
{
    static ztfs_error latest; /* these two are guarded by the lock */
    static double down_until;
    pthread_mutex_lock(&lock);
    bool down = seconds_now() < down_until;
    if (down)
        *error = latest;
    pthread_mutex_unlock(&lock);
    if (down)
        return -1;
    int result = ask(answer, subject, error);
    if (result && error->code == EAGAIN)
        result = ask(answer, subject, error);
    if (result && error->code == UNREACHABLE) {
        pthread_mutex_lock(&lock);
        latest = *error;
        down_until = seconds_now() + DOWN_SECONDS;
        pthread_mutex_unlock(&lock);
    }
    return result;
}

static bool is_final(int code)
{
    return code == ENOENT || code == EACCES || code == ENOTSUP || code == E2BIG;
}

/* NULL, with the error, if asking again might help. */
static json_t *find_out(const char *note, const char *subject, question *ask, last_resort *guess,
                        ztfs_error *error)
{
    json_t *outcome = source.offline ? read_note(note) : NULL, *answer = NULL;
    if (outcome)
        return outcome;
    int result = ask_unless_down(&answer, subject, ask, error);
    if (result && !is_final(error->code)) {
        if (error->code != UNREACHABLE)
            return NULL;
        if (!(outcome = read_note(note)) && guess && (answer = guess(subject)))
            outcome = json_pack("{s:o}", "answer", answer);
        if (outcome)
            source.offline = true;
        return outcome;
    }
    outcome = result ? json_pack("{s:i, s:s}", "code", error->code, "message", error->message)
                     : json_pack("{s:o}", "answer", answer);
    if (!outcome)
        (void)fail_memory(error);
    else /* One run without the token must not end offline use. */
        write_note(note, outcome, result == 0 || error->code != EACCES);
    return outcome;
}

json_t *recall(const char *kind, const char *subject, question *ask, last_resort *guess,
               ztfs_error *error)
{
    char note[NOTE_NAME_SIZE];
    AUTO_FREE char *asked = text_format("%s\n%s\n%s\n%s", source.scope,
                                        source.snapshot ? source.snapshot : "", kind, subject);
    if (!asked) {
        (void)fail_memory(error);
        return NULL;
    }
    hash_text(note, asked);
    memcpy(note + KEY_DIGITS, NOTE_SUFFIX, sizeof NOTE_SUFFIX);

    pthread_mutex_lock(&lock);
    outcomes = outcomes ? outcomes : json_object();
    json_t *outcome;
    while ((outcome = json_object_get(outcomes, note)) == json_null())
        pthread_cond_wait(&answered, &lock);
    if (!outcome && json_object_set_new(outcomes, note, json_null()) == 0) {
        pthread_mutex_unlock(&lock);
        outcome = find_out(note, subject, ask, guess, error);
        pthread_mutex_lock(&lock);
        if (outcome)
            json_object_set_new(outcomes, note, outcome); /* which needs no memory by now */
        else
            json_object_del(outcomes, note);
        pthread_cond_broadcast(&answered);
    } else if (!outcome) {
        (void)fail_memory(error);
    }
    pthread_mutex_unlock(&lock);

    json_t *answer = json_object_get(outcome, "answer");
    const char *message = "a note in the cache is damaged; run `ztfs cache --clear`";
    int code = EIO;
    if (outcome && !answer) {
        json_unpack(outcome, "{s:i, s:s}", "code", &code, "message", &message);
        ztfs_error_set(error, code, "%s", message);
    }
    return answer;
}

/* ---- Folders and files --------------------------------------------------------------------- */

static int ask_listing(json_t **answer, const char *folder, ztfs_error *error)
{
    json_t *listing = json_object();
    if (!listing)
        return fail_memory(error);
    int result = source.service->list(listing, folder, error);
    if (result == 0 && json_object_size(listing) > LISTING_MAX)
        result = fail(error, E2BIG, "the folder has more than the limit of %d names", LISTING_MAX);
    if (result)
        json_decref(listing);
    else
        *answer = listing;
    return result;
}

json_t *lookup_folder(const char *folder, ztfs_error *error)
{
    return recall("folder", folder, ask_listing, source.service->list_copies, error);
}

/* Reading the one byte keeps the connection. */
static int accept_probe(struct exchange *exchange, ztfs_error *error)
{
    (void)error;
    return exchange->reply.length <= 1 ? 0 : SKIP_BODY;
}

static bool led_to_folder(const struct exchange *exchange)
{
    size_t length = exchange->url ? strcspn(exchange->url, "?#") : 0;
    return length > 0 && exchange->url[length - 1] == '/' && !exchange->elsewhere;
}

/* With GET, since a signed URL is good for one method only. */
static int ask_record(json_t **answer, const char *path, ztfs_error *error)
{
    AUTO_EXCHANGE struct exchange exchange = {.range = "0-0", .accept = accept_probe};
    const struct reply *reply = &exchange.reply;
    AUTO_FREE char *url = source.service->locate(path);
    bool failed = http_get(&exchange, url, error), is_empty = failed && reply->status == 416;
    if (led_to_folder(&exchange) && (!failed || error->code == EACCES)) {
        *answer = json_pack("{s:b}", "folder", true);
        return 0;
    }
    /* Many servers deny what they lack, and a signed URL opens only its own file. */
    if (failed && error->code == EACCES && strcmp(path, source.path) != 0)
        error->code = ENOENT;
    if (failed && !is_empty)
        return -1;
    uint64_t size = is_empty ? 0 : reply->status == 206 ? reply->total : reply->length;
    if (size == UNSTATED || (reply->is_encoded && !is_empty))
        return fail(error, ENOTSUP, "the server %s, so no range of it can be read",
                    reply->is_encoded ? "compresses it" : "does not tell its size");
    *answer =
        json_pack("{s:I, s:s, s:b, s:b}", "size", (json_int_t)size, "version", reply_version(reply),
                  "redirects", exchange.elsewhere, "no_ranges", reply->status != 206);
    return 0;
}

json_t *lookup_record(const char *path, bool glance, ztfs_error *error)
{
    if (source.service->lists_all || (glance && strcmp(path, source.path) != 0)) {
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
        AUTO_FREE char *folder = strndup(path, name - path);
        if (!folder) {
            (void)fail_memory(error);
            return NULL;
        }
        json_t *listing = lookup_folder(folder, error), *record = json_object_get(listing, name);
        if (listing && !record)
            ztfs_error_set(error, ENOENT, "there is no such file or folder");
        /* One may be allowed to read a file but not to list its folder. */
        if (listing || (error->code != EACCES && error->code != E2BIG && error->code != ENOTSUP))
            return record;
    }
    return recall("file", path, ask_record, NULL, error);
}
