/* The files that have been found, each once, and the thread that looks after their entries. */
#include "object.h"

#include <stdio.h>
#include <sys/resource.h>

#define OBJECTS_MAX 65536     /* more than a model has shards and other files */
#define DESCRIPTORS_EACH 2    /* of an index and a copy */
#define DESCRIPTORS_SPARE 384 /* for connections and for readers that wait */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these, and opening an entry */
static struct table by_path;
static size_t object_count, entry_count;
static struct object *_Atomic newest;

const char *record_version(const json_t *record)
{
    const char *version = json_string_value(json_object_get(record, "version"));
    return version ? version : "";
}

uint64_t record_size(const json_t *record)
{
    return json_integer_value(json_object_get(record, "size"));
}

bool record_says(const json_t *record, const char *flag)
{
    return json_is_true(json_object_get(record, flag));
}

bool record_facts(struct file_facts *out, char key[KEY_DIGITS + 1], const char *path,
                  const json_t *record)
{
    const char *version = record_version(record);
    *out = (struct file_facts){.size = record_size(record),
                               .is_folder = !record || record_says(record, "folder"),
                               .comes_whole = !*version || record_says(record, "no_ranges"),
                               .has_version = *version};
    const char *sha256 = json_string_value(json_object_get(record, "sha256"));
    char digest[DIGEST_TEXT_SIZE];
    snprintf(digest, sizeof digest, "sha256:%s", sha256 ? sha256 : "");
    out->has_digest = digest_parse(&out->digest, bytes_of(digest));

    /* Without a version, it is not the same file as any that another store has seen. */
    AUTO_FREE char *text = text_format("%s\n%s\n%s\n%" PRIu64 "\n%" PRIu64, source.scope, path,
                                       version, out->size, *version ? 0 : source.unique);
    if (!text)
        return false;
    hash_text(key, text);
    out->identity = xxh3_of(bytes_of(key));
    return true;
}

static int describe(struct object *object, const char *path, const json_t *record,
                    ztfs_error *error)
{
    *object = (struct object){.version = record_version(record),
                              .redirects = record_says(record, "redirects"),
                              .writing = PTHREAD_MUTEX_INITIALIZER,
                              .hashing = PTHREAD_MUTEX_INITIALIZER,
                              .locating = PTHREAD_MUTEX_INITIALIZER};
    uint64_t size = record_size(record);
    if (size > ENTRY_SIZE_MAX)
        return fail(error, EFBIG, "it is larger than the limit of 8 TiB");
    if (object_count == OBJECTS_MAX)
        return fail(error, EMFILE, "more than the limit of %d files are open", OBJECTS_MAX);
    object->path = strdup(path);
    object->claimed = calloc(entry_blocks(size) + 1, 1);
    object->unread = calloc(entry_segments(size) + 1, 1);
    if (!object->path || !object->claimed || !object->unread ||
        !record_facts(&object->facts, object->key, path, record))
        return fail_memory(error);
    return 0;
}

static struct object *make_object(const char *path, const json_t *record, ztfs_error *error)
{
    struct object *object = calloc(1, sizeof *object);
    if (!object) {
        (void)fail_memory(error);
    } else if (describe(object, path, record, error) == 0) {
        table_add(&by_path, &object->link, key_of_text(object->path), object);
        object->older = newest;
        newest = object;
        object_count++;
        return object;
    } else {
        free(object->path);
        free(object->claimed);
        free((void *)object->unread);
    }
    free(object);
    return NULL;
}

struct object *object_add(const char *path, const json_t *record, ztfs_error *error)
{
    pthread_mutex_lock(&lock);
    struct object *object = table_find(&by_path, key_of_text(path));
    if (!object)
        object = make_object(path, record, error);
    pthread_mutex_unlock(&lock);
    return object;
}

struct object *object_find(const char *path)
{
    pthread_mutex_lock(&lock);
    struct object *object = table_find(&by_path, key_of_text(path));
    pthread_mutex_unlock(&lock);
    return object;
}

/* Needs the lock. A file without a version stays, since fetching it again may give another. */
static void close_if_unused(struct object *object)
{
    if (!object->has_entry || object->uses > 0 || !object->facts.has_version)
        return;
    entry_close(&object->entry);
    object->has_entry = false;
    entry_count--;
}

static bool descriptors_run_short(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           entry_count * DESCRIPTORS_EACH + DESCRIPTORS_SPARE > limit.rlim_cur;
}

static int take_entry(struct object *object, ztfs_error *error)
{
    if (descriptors_run_short())
        for (struct object *other = newest; other; other = other->older)
            close_if_unused(other);
    if (cached_open(object, error))
        return -1;
    object->has_entry = true;
    entry_count++;
    return 0;
}

int object_use(struct object *object, ztfs_error *error)
{
    if (verdict_check(object->condemned, error))
        return -1;
    pthread_mutex_lock(&lock);
    int result = object->has_entry ? 0 : take_entry(object, error);
    object->uses += result == 0;
    object->was_used = true;
    pthread_mutex_unlock(&lock);
    return result;
}

void object_count_progress(const struct object *object, uint64_t bytes)
{
    source.counters->progress[object->facts.identity % PROGRESS_SLOTS] += bytes;
}

/* Returns whether any has been in use. */
static bool look_after_objects(void)
{
    bool any = false;
    for (struct object *object = newest; object; object = object->older) {
        schedule_age(object);
        pthread_mutex_lock(&lock);
        if (atomic_exchange(&object->was_used, false) || object->uses > 0)
            any = true;
        else
            close_if_unused(object);
        pthread_mutex_unlock(&lock);
    }
    return any;
}

void *objects_keep(void *unused)
{
    for (bool was_busy = true;;) {
        sleep(1);
        bool busy = look_after_objects();
        recall_save();
        if (was_busy && !busy)
            room_trim();
        was_busy = busy;
    }
    return unused;
}
