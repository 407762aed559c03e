/* The files that have been opened, each once, and the thread that looks after their entries. */
#include "object.h"

#include <stdio.h>
#include <sys/resource.h>

#define OBJECTS_MAX 65536     /* more than a model has shards and other files */
#define KEEPING_INTERVAL 1    /* seconds of fetching that a crash can lose */
#define DESCRIPTORS_EACH 4    /* of an entry and its copy */
#define DESCRIPTORS_SPARE 192 /* for connections and for readers that wait */

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER; /* guards adding to these */
static struct object *objects[OBJECTS_MAX];
static _Atomic uint32_t object_count;
static struct table by_path;
static _Atomic uint64_t entry_count; /* of the objects that have theirs */
static atomic_bool any_closed;       /* since the cache was last trimmed */

static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER; /* to sync or release; taken first */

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

/* A file without a version is shared with no other process. */
bool record_key(char out[KEY_DIGITS + 1], const char *path, const json_t *record)
{
    char secret[2 * PROCESS_SECRET_SIZE + 1] = "";
    for (size_t i = 0; !*record_version(record) && i < PROCESS_SECRET_SIZE; i++)
        snprintf(secret + 2 * i, 3, "%02x", process_secret()[i]);
    AUTO_FREE char *text = text_format("%s\n%s\n%s\n%" PRIu64 "\n%s", source.scope, path,
                                       record_version(record), record_size(record), secret);
    if (text)
        hash_text(out, text);
    return text != NULL;
}

static int describe(struct object *object, const char *path, const json_t *record,
                    ztfs_error *error)
{
    *object = (struct object){.handle = object_count,
                              .size = record_size(record),
                              .version = record_version(record),
                              .redirects = record_says(record, "redirects"),
                              .no_ranges = record_says(record, "no_ranges"),
                              .marking = PTHREAD_MUTEX_INITIALIZER,
                              .locating = PTHREAD_MUTEX_INITIALIZER};
    if (object->size > ENTRY_SIZE_MAX)
        return fail(error, EFBIG, "it is larger than the limit of 8 TiB");
    if (object_count == OBJECTS_MAX)
        return fail(error, EMFILE, "more than the limit of %d files are open", OBJECTS_MAX);
    const char *sha256 = json_string_value(json_object_get(record, "sha256"));
    char digest[DIGEST_TEXT_SIZE];
    snprintf(digest, sizeof digest, "sha256:%s", sha256 ? sha256 : "");
    object->has_digest = digest_parse(&object->digest, bytes_of(digest));
    object->path = strdup(path);
    object->claimed = calloc(entry_blocks(object->size) + 1, 1);
    if (!object->path || !object->claimed || !record_key(object->key, path, record))
        return fail_memory(error);
    return 0;
}

static struct object *add_object(const char *path, const json_t *record, ztfs_error *error)
{
    struct object *object = calloc(1, sizeof *object);
    if (!object) {
        (void)fail_memory(error);
    } else if (describe(object, path, record, error) == 0) {
        table_add(&by_path, &object->link, key_of_text(object->path), object);
        objects[object->handle] = object;
        object_count++;
        return object;
    } else {
        free(object->path);
        free(object->claimed);
    }
    free(object);
    return NULL;
}

static int take_entry(struct object *object, ztfs_error *error)
{
    AUTO_FREE char *name = text_format("%.*s/%s", (int)source.root_length, source.name,
                                       object->path + strlen(source.root));
    if (name ? cached_open(object, name, error) : fail_memory(error))
        return -1;
    object->has_entry = true;
    entry_count++;
    return 0;
}

/* Needs `keeping`. A file without a version stays, since fetching it again may give another. */
static void close_unused(void)
{
    for (uint32_t i = 0; i < object_count; i++) {
        struct object *object = objects[i];
        if (!object->has_entry || object->uses > 0 || !*object->version)
            continue;
        pthread_mutex_lock(&opening);
        if (object->uses == 0) {
            cached_release(object);
            cached_close(object);
            object->has_entry = false;
            entry_count--;
            any_closed = true;
        }
        pthread_mutex_unlock(&opening);
    }
}

static bool descriptors_run_short(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           entry_count * DESCRIPTORS_EACH + DESCRIPTORS_SPARE > limit.rlim_cur;
}

struct object *object_open(const char *path, const json_t *record, ztfs_error *error)
{
    if (descriptors_run_short()) {
        pthread_mutex_lock(&keeping);
        close_unused();
        pthread_mutex_unlock(&keeping);
    }
    pthread_mutex_lock(&opening);
    struct object *object = table_find(&by_path, key_of_text(path));
    if (!object)
        object = add_object(path, record, error);
    if (object && !object->has_entry && take_entry(object, error))
        object = NULL;
    if (object)
        object->uses++;
    pthread_mutex_unlock(&opening);
    return object;
}

struct object *object_of(uint32_t handle)
{
    return handle < object_count && objects[handle]->openings > 0 ? objects[handle] : NULL;
}

void *objects_keep(void *unused)
{
    for (bool grown = true;; sleep(KEEPING_INTERVAL), grown = false) {
        pthread_mutex_lock(&keeping);
        for (uint32_t i = 0; i < object_count; i++) {
            grown |= objects[i]->unsynced;
            cached_sync(objects[i]);
        }
        close_unused();
        if (atomic_exchange(&any_closed, false) || grown)
            cached_trim();
        pthread_mutex_unlock(&keeping);
    }
    return unused;
}

void objects_release(void)
{
    pthread_mutex_lock(&keeping);
    for (uint32_t i = 0; i < object_count; i++)
        if (objects[i]->has_entry)
            cached_release(objects[i]);
    cached_trim();
}
