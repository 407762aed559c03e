/*
 * Asking each question once is what pins a source: a file stays the version that was first seen.
 * Either the service answers them all, or the note of one earlier run does.
 */
#include "fetcher.h"
#include "remote/entry.h"

#define DOWN_SECONDS 5
#define DENIAL_SECONDS 2 /* after which a denied question is asked again */
#define SAVED_AT_ONCE 64 /* outcomes; a longer note is written once a second */

/*
 * By the hash of its question, each outcome: {"answer": ..., "at": SECONDS}, the same with "code"
 * and "message" in place of the answer, or null while a thread is asking.
 */
static json_t *outcomes;
static bool unsaved;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards those and the journal */
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;

int recall_start(ztfs_error *error)
{
    return (outcomes = journal_read()) ? 0 : fail_memory(error);
}

static int code_of(const json_t *outcome)
{
    return (int)json_integer_value(json_object_get(outcome, "code"));
}

static double time_of(const json_t *outcome)
{
    return json_number_value(json_object_get(outcome, "at"));
}

bool outcome_is_denial(const json_t *outcome)
{
    return code_of(outcome) == EACCES || code_of(outcome) == ENOTSUP;
}

/* Needs the lock. Takes `outcome` over. */
static bool remember(const char *key, json_t *outcome)
{
    json_auto_t *one = json_pack("{s:o}", key, outcome);
    unsaved = true;
    return one && journal_add(one) && json_object_update(outcomes, one) == 0;
}

static void save(size_t most)
{
    static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER; /* keeps the notes in order */
    pthread_mutex_lock(&saving);
    pthread_mutex_lock(&lock);
    bool due = unsaved && !source.kept->offline && json_object_size(outcomes) <= most;
    json_auto_t *settled = due ? json_object() : NULL;
    const char *key;
    json_t *outcome;
    json_object_foreach(settled ? outcomes : NULL, key, outcome) if (!json_is_null(outcome))
        json_object_set_new(settled, key, json_deep_copy(outcome));
    unsaved &= !due;
    pthread_mutex_unlock(&lock);
    if (settled)
        note_write(settled);
    pthread_mutex_unlock(&saving);
}

void recall_save(void)
{
    save(SIZE_MAX);
}

void recall_save_if_short(void)
{
    save(SAVED_AT_ONCE);
}

/* ---- Finding out --------------------------------------------------------------------------- */

#define fail_offline(error)                                                                        \
    fail(error, UNREACHABLE,                                                                       \
         "the service cannot be reached, and the cache's version of the source does not tell of "  \
         "it")

/* While the network is down, each question would wait for it in turn. */
static int ask_unless_down(json_t **answer, const char *subject, question *ask, ztfs_error *error)
{
    static ztfs_error latest; /* these two are guarded by the lock */
    static double down_until;
    pthread_mutex_lock(&lock);
    bool down = source.kept->offline && seconds_now() < down_until;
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

/* What was said of a commit still holds, whenever it was said. */
static json_t *fall_back_on_commit(const char *key, const char *subject, last_resort *guess)
{
    json_auto_t *note = note_read();
    json_t *outcome = json_incref(json_object_get(note, key));
    if (!outcome && guess)
        outcome = json_pack("{s:o}", "answer", guess(subject));
    return outcome;
}

/* Only the first question can, since the note may be of another version than any answer. */
static json_t *go_offline(const char *key)
{
    json_auto_t *note = note_read();
    json_t *outcome = json_object_get(note, key);
    pthread_mutex_lock(&lock);
    bool adopted = outcome && !source.kept->connected && json_object_size(outcomes) == 1 &&
                   journal_add(note) && json_object_update(outcomes, note) == 0;
    pthread_mutex_unlock(&lock);
    return adopted ? json_incref(outcome) : NULL;
}

static bool is_final(int code)
{
    return code == ENOENT || code == EACCES || code == ENOTSUP || code == E2BIG || code == ELOOP;
}

/* NULL, with the error, if asking again might help. */
static json_t *find_out(const char *key, const char *subject, question *ask, last_resort *guess,
                        ztfs_error *error)
{
    bool has_commits = source.service->has_commits;
    json_t *outcome = NULL, *answer = NULL;
    if (source.kept->offline && !has_commits) {
        (void)fail_offline(error);
        return NULL;
    }
    if (source.kept->offline && (outcome = fall_back_on_commit(key, subject, NULL)))
        return outcome;
    if (ask_unless_down(&answer, subject, ask, error) == 0) {
        outcome = json_pack("{s:o, s:f}", "answer", answer, "at", seconds_now());
    } else if (is_final(error->code)) {
        outcome = json_pack("{s:i, s:s, s:f}", "code", error->code, "message", error->message, "at",
                            seconds_now());
    } else {
        if (error->code == UNREACHABLE)
            outcome = has_commits ? fall_back_on_commit(key, subject, guess) : go_offline(key);
        if (outcome)
            source.kept->offline = true;
        return outcome;
    }
    if (!outcome)
        (void)fail_memory(error);
    return outcome;
}

static bool has_lapsed(const json_t *outcome)
{
    return outcome_is_denial(outcome) && !source.kept->offline &&
           seconds_now() > time_of(outcome) + DENIAL_SECONDS;
}

/* Needs the lock, which it lets go of while it asks. */
static json_t *outcome_of(const char *key, const char *subject, question *ask, last_resort *guess,
                          ztfs_error *error)
{
    json_t *outcome;
    while ((outcome = json_object_get(outcomes, key)) == json_null())
        pthread_cond_wait(&answered, &lock);
    if (outcome && !has_lapsed(outcome))
        return outcome;
    if (json_object_set_new(outcomes, key, json_null())) {
        (void)fail_memory(error);
        return NULL;
    }
    pthread_mutex_unlock(&lock);
    outcome = find_out(key, subject, ask, guess, error);
    pthread_mutex_lock(&lock);
    if (outcome && !remember(key, outcome)) {
        (void)fail_memory(error);
        outcome = NULL;
    }
    if (!outcome)
        json_object_del(outcomes, key);
    pthread_cond_broadcast(&answered);
    return outcome;
}

static bool key_of(char key[KEY_DIGITS + 1], const char *kind, const char *subject)
{
    AUTO_FREE char *asked =
        text_format("%s\n%s\n%s", source.snapshot ? source.snapshot : "", kind, subject);
    if (asked)
        hash_text(key, asked);
    return asked != NULL;
}

json_t *recall(double *seen, const char *kind, const char *subject, question *ask,
               last_resort *guess, ztfs_error *error)
{
    char key[KEY_DIGITS + 1];
    if (!key_of(key, kind, subject)) {
        (void)fail_memory(error);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    json_t *outcome = outcome_of(key, subject, ask, guess, error);
    json_t *answer = json_object_get(outcome, "answer");
    const char *message = "a note in the cache is damaged; run `ztfs cache --clear`";
    int code = EIO;
    if (outcome && !answer) {
        json_unpack(outcome, "{s:i, s:s}", "code", &code, "message", &message);
        ztfs_error_set(error, code, "%s", message);
    }
    if (seen) /* all that is said of one commit is as good as one answer */
        *seen = source.service->has_commits ? 0 : time_of(outcome);
    pthread_mutex_unlock(&lock);
    return answer;
}

int recall_confirm(const char *path, double since, confirmer *confirm, ztfs_error *error)
{
    char key[1 + KEY_DIGITS + 1] = {CONFIRMATION};
    if (!key_of(key + 1, "file", path))
        return fail_memory(error);
    pthread_mutex_lock(&lock);
    bool confirmed = time_of(json_object_get(outcomes, key)) >= since;
    pthread_mutex_unlock(&lock);
    if (confirmed)
        return 0;
    double asked = seconds_now();
    if (source.kept->offline ? fail_offline(error) : confirm(path, error))
        return -1;
    pthread_mutex_lock(&lock);
    bool remembered = remember(key, json_pack("{s:f}", "at", asked));
    pthread_mutex_unlock(&lock);
    return remembered ? 0 : fail_memory(error);
}
