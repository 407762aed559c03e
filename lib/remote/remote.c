#include "remote.h"

#include "entry.h"
#include "session.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#define REPORT_INTERVAL_MS 100

struct remote_file {
    ztfs_store *store;
    uint32_t handle;
    struct marks marks; /* unmapped if the file is whole by nature */
    char path[];
};

/* What follows the store's folder in the path. */
static const char *name_within(const ztfs_store *store, const char *path, ztfs_error *error)
{
    size_t length = store->root_length;
    if (strncmp(path, store->name, length) == 0 && (!path[length] || path[length] == '/'))
        return path + length;
    ztfs_error_set(error, EPERM, "it does not lie beneath the source");
    return NULL;
}

static int ask(ztfs_store *store, enum request_kind kind, const char *path, struct answer *answer,
               ztfs_error *error)
{
    const char *name = name_within(store, path, error);
    if (!name || session_ask(store, kind, name, answer, error))
        return fail_within(error, "%s", path);
    return 0;
}

static struct stat status_of(const ztfs_store *store, const struct answer *answer)
{
    return (struct stat){.st_mode = answer->is_folder ? S_IFDIR | 0755 : S_IFREG | 0644,
                         .st_ino = answer->identity,
                         .st_nlink = 1,
                         .st_uid = getuid(),
                         .st_gid = getgid(),
                         .st_size = answer->size,
                         .st_mtim = store->opened};
}

int remote_stat(struct stat *out, ztfs_store *store, const char *path, ztfs_error *error)
{
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    if (ask(store, REQUEST_LOOK, path, &answer, error))
        return -1;
    *out = status_of(store, &answer);
    return 0;
}

bool remote_is_folder(ztfs_store *store, const char *path)
{
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    ztfs_error ignored;
    return ask(store, REQUEST_GLANCE, path, &answer, &ignored) == 0 && answer.is_folder;
}

int remote_list(struct buffer *out, ztfs_store *store, const char *path, ztfs_error *error)
{
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    if (ask(store, REQUEST_LIST, path, &answer, error))
        return -1;
    if (answer.size == 0)
        return 0;
    uint8_t *room = buffer_extend(out, answer.size);
    if (!room)
        return fail_memory(error);
    return pread_all(answer.file, room, answer.size, 0) ? fail_errno(error, "%s", path) : 0;
}

void remote_prepare(ztfs_store *store, const char *path)
{
    ztfs_error ignored; /* opening it will tell */
    const char *rest = name_within(store, path, &ignored);
    if (!rest)
        return;
    struct request request = {.kind = REQUEST_PREPARE};
    snprintf(request.text, sizeof request.text, "%s", rest);
    session_tell(store, &request, -1, &ignored);
}

/* ---- Files --------------------------------------------------------------------------------- */

int remote_file_open(struct remote_file **out, struct stat *status, ztfs_store *store,
                     const char *path, ztfs_error *error)
{
    struct remote_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return fail_memory(error);
    file->store = store_retain(store);
    memcpy(file->path, path, strlen(path) + 1);
    AUTO_ANSWER struct answer answer = NO_ANSWER;
    if (ask(store, REQUEST_OPEN, path, &answer, error) ||
        (answer.entry >= 0 && marks_map(&file->marks, answer.entry, answer.size) &&
         fail_errno(error, "%s: cannot map its entry in the cache", path))) {
        remote_file_close(file);
        return -1;
    }
    file->handle = answer.handle;
    *status = status_of(file->store, &answer);
    *out = file;
    int fd = answer.file;
    answer.file = -1;
    return fd;
}

void remote_file_close(struct remote_file *file)
{
    if (!file)
        return;
    ztfs_error ignored; /* a fetcher that has gone holds nothing */
    if (remote_file_is_sparse(file))
        session_tell(file->store, &(struct request){.kind = REQUEST_CLOSE, .handle = file->handle},
                     -1, &ignored);
    marks_unmap(&file->marks);
    ztfs_store_close(file->store);
    free(file);
}

bool remote_file_is_sparse(const struct remote_file *file)
{
    return file->marks.of_block != NULL;
}

static bool is_present(const struct remote_file *file, uint64_t offset, uint64_t length)
{
    uint64_t end = entry_blocks(offset + length);
    return marks_first_absent(&file->marks, offset / BLOCK_SIZE, end) == end;
}

bool remote_file_is_whole(const struct remote_file *file, uint64_t size)
{
    return is_present(file, 0, size) && file->marks.header->verdict <= VERDICT_SOUND;
}

static int tell_range(const struct remote_file *file, enum request_kind kind, uint64_t offset,
                      uint64_t length, int fd, ztfs_error *error)
{
    struct request request = {kind, file->handle, offset, length, ""};
    return session_tell(file->store, &request, fd, error);
}

/* The fetcher bounds the wait: it answers in the end, and its death closes the pipe. */
static int await_outcome(int outcome, ztfs_error *error)
{
    int ready;
    do {
        ready = poll(&(struct pollfd){outcome, POLLIN, 0}, 1, REPORT_INTERVAL_MS);
        if (remote_report_wait(error))
            return -1;
    } while (ready <= 0);
    ztfs_error told;
    if (read(outcome, &told, sizeof told) != sizeof told)
        return fail_fetcher_gone(error);
    return told.code ? fail(error, told.code, "%s", told.message) : 0;
}

int remote_file_fetch(void *context, uint64_t offset, uint64_t length, ztfs_error *error)
{
    const struct remote_file *file = context;
    if (is_present(file, offset, length))
        return remote_file_check(file, error);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "%s: cannot fetch", file->path);
    AUTO_CLOSE int outcome = ends[0];
    int result = tell_range(file, REQUEST_FETCH, offset, length, ends[1], error);
    close(ends[1]);
    return result || await_outcome(outcome, error) ? fail_within(error, "%s", file->path) : 0;
}

void remote_file_ahead(const struct remote_file *file, uint64_t offset, uint64_t length)
{
    ztfs_error ignored; /* reading it will tell */
    if (!is_present(file, offset, length))
        tell_range(file, REQUEST_AHEAD, offset, length, -1, &ignored);
}

int remote_file_check(const struct remote_file *file, ztfs_error *error)
{
    if (file->marks.of_block && marks_check(&file->marks, error))
        return fail_within(error, "%s", file->path);
    return 0;
}
