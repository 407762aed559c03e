/* Answering the library. It parses strangers' files, so no request of it is trusted. */
#include "descriptors.h"
#include "http.h"
#include "object.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#define PREPARED_BYTES (128 * KIB) /* holds the header of most shards */

/* An answer is smaller than a pipe's buffer, so only its text can make this wait. */
static void send_answer(int asker, struct answer *answer, ztfs_bytes text)
{
    answer->text_size = answer->error.code ? 0 : text.size;
    if (write(asker, answer, sizeof *answer) == sizeof *answer && answer->text_size > 0 &&
        fcntl(asker, F_SETFL, 0) == 0)
        (void)!write(asker, text.data, text.size);
    close(asker);
}

void answer_with(int asker, const ztfs_error *error)
{
    struct answer answer = {0};
    if (error)
        ztfs_error_set(&answer.error, error->code, "%s", error->message);
    send_answer(asker, &answer, (ztfs_bytes){0});
}

bool has_hung_up(int asker)
{
    return poll(&(struct pollfd){.fd = asker}, 1, 0) > 0;
}

static void send_descriptors(struct answer *answer, const int *fds, int count)
{
    answer->fd_count = count;
    send_with_fds(LIBRARY, "", 1, fds, count);
}

/* ---- Connecting ---------------------------------------------------------------------------- */

static bool strip_slashes(char *text)
{
    bool any = text_ends_with(text, "/");
    while (text_ends_with(text, "/"))
        text[strlen(text) - 1] = '\0';
    return any;
}

/* Whether the source is a file. `folder` is its path as that of a folder. */
static int find_kind(bool *is_file, bool is_folder, const char *folder, ztfs_error *error)
{
    const json_t *record = is_folder ? NULL : lookup_record(NULL, source.path, false, error);
    if ((*is_file = record && !record_says(record, "folder")))
        return 0;
    if (is_folder || record) {
        const json_t *listing = lookup_folder(folder, error);
        if (listing && json_object_size(listing) == 0)
            return fail(error, ENOENT, "there is no such folder, or it is empty");
        return listing ? 0 : -1;
    }
    /* One may be allowed to list a folder but not the one above it. */
    ztfs_error ignored;
    bool may_be_folder =
        source.service->lists_all && (error->code == EACCES || error->code == ENOENT);
    return may_be_folder && json_object_size(lookup_folder(folder, &ignored)) > 0 ? 0 : -1;
}

/* The root is the source if that is a folder, and otherwise the folder that holds it. */
static int find_root(ztfs_error *error)
{
    strip_slashes(source.name);
    bool is_folder = strip_slashes(source.path) || !*source.path;
    char *root = text_format("%s%s", source.path, *source.path ? "/" : "");
    if (!root)
        return fail_memory(error);
    if (!source.kept->connected && find_kind(&source.kept->is_file, is_folder, root, error)) {
        free(root);
        return -1;
    }
    const char *leaf = strrchr(source.name, '/');
    if (source.kept->is_file)
        root[strlen(source.path) - strlen(leaf + 1)] = '\0';
    source.root_length = source.kept->is_file ? (size_t)(leaf - source.name) : strlen(source.name);
    source.root = root;
    return 0;
}

int source_connect(ztfs_error *error)
{
    static const struct service *const services[] = {&web_service, &s3_service, &hub_service};
    const char *url = source.kept->url;
    for (size_t i = 0; i < COUNT_OF(services); i++)
        if (strncasecmp(url, services[i]->scheme, strlen(services[i]->scheme)) == 0)
            source.service = services[i];
    if (!source.service || !strstr(url, "://"))
        return fail(error, EINVAL, "not a URL that starts with https://, http://, s3:// or hf://");
    if (room_start(error) || recall_start(error) || http_start(error) ||
        source.service->connect(url, error))
        return -1;
    if (!source.name || !source.path || !source.scope)
        return fail_memory(error);
    if (strlen(source.name) >= PATH_MAX)
        return fail(error, ENAMETOOLONG, "%s", strerror(ENAMETOOLONG));
    if (find_root(error))
        return -1;
    pthread_t keeper;
    if (!thread_start(&keeper, objects_keep, NULL))
        return fail_errno(error, "cannot start to fetch");
    pthread_detach(keeper);
    source.kept->connected = true;
    return 0;
}

static int answer_connect(struct answer *answer, struct buffer *text, const char *url,
                          ztfs_error *error)
{
    if (!source.kept->connected) {
        memcpy(source.kept->url, url, strlen(url) + 1);
        if (source_connect(error))
            return -1;
    }
    buffer_printf(text, "%s", source.name);
    answer->root_length = source.root_length;
    answer->offline = source.kept->offline;
    send_descriptors(answer, &source.counters_file, 1);
    return 0;
}

/* ---- Names --------------------------------------------------------------------------------- */

/* The path of a name beneath the root, ending with a slash. No name can lead out of the root. */
static char *path_of(const char *name, ztfs_error *error)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s", source.root);
    for (size_t length; *(name += strspn(name, "/")); name += length) {
        length = strcspn(name, "/");
        ztfs_bytes part = {(const uint8_t *)name, length};
        /* Some servers take a backslash for a slash, or drop what follows a semicolon. */
        if (bytes_are(part, "..") || bytes_start_with(part, "..;") || memchr(name, '\\', length)) {
            buffer_free(&path);
            ztfs_error_set(error, EPERM, "it does not lie beneath the source");
            return NULL;
        }
        if (!bytes_are(part, "."))
            buffer_printf(&path, "%.*s/", (int)length, name);
    }
    if (path.failed)
        (void)fail_memory(error);
    return take_text_of(&path);
}

static int answer_list(struct buffer *names, const char *folder, ztfs_error *error)
{
    json_t *listing = lookup_folder(folder, error);
    for (void *at = json_object_iter(listing); at; at = json_object_iter_next(listing, at))
        buffer_put(names, json_object_iter_key(at), strlen(json_object_iter_key(at)) + 1);
    return listing ? 0 : -1;
}

static int open_copy(const struct object *object)
{
    int fd =
        source.service->open_copy ? source.service->open_copy(object->path, object->version) : -1;
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size == object->facts.size)
        return fd;
    cleanup_close(&fd);
    return -1;
}

static int prepare(struct object *object, ztfs_error *error)
{
    AUTO_CLOSE int copy = open_copy(object);
    if (copy >= 0 || source.kept->offline || object->facts.comes_whole)
        return 0;
    if (object_use(object, error))
        return -1;
    schedule_ahead(object, 0, min_u64(object->facts.size, PREPARED_BYTES));
    object->uses--;
    return 0;
}

static int answer_name(struct answer *answer, struct buffer *text, const struct request *request,
                       ztfs_error *error)
{
    enum request_kind kind = request->kind;
    AUTO_FREE char *path = path_of(request->text, error);
    if (!path)
        return -1;
    if (kind == REQUEST_LIST)
        return answer_list(text, path, error);
    bool is_root = strcmp(path, source.root) == 0;
    strip_slashes(path);
    double seen = 0;
    const json_t *record =
        is_root ? NULL : lookup_record(&seen, path, kind == REQUEST_GLANCE, error);
    if (!is_root && !record)
        return -1;
    if (!record_facts(&answer->facts, (char[KEY_DIGITS + 1]){0}, path, record))
        return fail_memory(error);
    answer->facts.seen = seen;
    if (kind == REQUEST_LOOK || kind == REQUEST_GLANCE)
        return 0;
    if (answer->facts.is_folder)
        return fail(error, EISDIR, "is a directory");
    struct object *object = object_add(path, record, error);
    if (!object)
        return -1;
    return kind == REQUEST_PREPARE   ? prepare(object, error)
           : kind == REQUEST_CONFIRM ? lookup_confirm(path, request->since, error)
                                     : 0;
}

/* ---- Files --------------------------------------------------------------------------------- */

static struct object *find_object(const struct request *request, ztfs_error *error)
{
    AUTO_FREE char *path = path_of(request->text, error);
    if (!path)
        return NULL;
    strip_slashes(path);
    struct object *object = object_find(path);
    if (!object)
        ztfs_error_set(error, NOT_FOUND_YET, "the process " FETCHER_PROGRAM " keeps ending");
    else if (!range_within(request->offset, request->length, object->facts.size) ||
             (request->length > REQUEST_RANGE_MAX && request->kind != REQUEST_AHEAD))
        ztfs_error_set(error, EINVAL, "no such range");
    else
        return object;
    return NULL;
}

/* An entry that the library has lost is not made good by another program's copy. */
static int answer_open(struct answer *answer, struct object *object, ztfs_error *error)
{
    AUTO_ENTRY struct entry entry = {.index = -1, .copy = -1};
    if (object->was_handed_out || (entry.copy = open_copy(object)) < 0) {
        if (object_use(object, error))
            return -1;
        int result = cached_hand_out(&entry, object, error);
        object->uses--;
        if (result)
            return -1;
        object->was_handed_out = true;
    }
    send_descriptors(answer, (int[]){entry.copy, entry.index}, 1 + (entry.index >= 0));
    return 0;
}

/* Sets `*asker` to -1 if the answer is left to the schedule. */
static int answer_file(struct answer *answer, const struct request *request, int *asker,
                       ztfs_error *error)
{
    uint64_t offset = request->offset, length = request->length;
    struct object *object = find_object(request, error);
    if (object && request->kind == REQUEST_OPEN)
        return answer_open(answer, object, error);
    if (!object || object_use(object, error))
        return -1;
    int result = 0;
    if (request->kind == REQUEST_CHECK) {
        result = checking_finish(object, *asker, error);
    } else if (request->kind == REQUEST_AHEAD) {
        schedule_ahead(object, offset, length);
    } else if (request->kind == REQUEST_USED) {
        schedule_used(object, offset, length);
    } else if (!(result = cached_repair(object, offset / BLOCK_SIZE, entry_blocks(offset + length),
                                        error))) {
        schedule_demand(object, offset, length, *asker);
        *asker = -1;
    }
    object->uses--;
    return result;
}

void answer_request(const struct request *request, int asker)
{
    enum request_kind kind = request->kind;
    bool is_name = kind <= REQUEST_CONFIRM || kind == REQUEST_PREPARE;
    struct answer answer = {0};
    AUTO_BUFFER struct buffer text = {0};
    ztfs_error error;
    int result = kind == REQUEST_CONNECT ? answer_connect(&answer, &text, request->text, &error)
                 : is_name               ? answer_name(&answer, &text, request, &error)
                                         : answer_file(&answer, request, &asker, &error);
    if (asker < 0)
        return;
    if (is_name && source.kept->connected)
        recall_save_if_short();
    if (result || (text.failed && fail_memory(&error)))
        answer_with(asker, &error);
    else
        send_answer(asker, &answer, buffer_bytes(&text));
}
