/* Asking a remote store what a name is, and what a folder holds. */
#include "remote.h"
#include "store.h"

static _Thread_local ztfs_error doubt;

/* Whether the failure says what is there. One may be denied a listing, yet read the files. */
static bool is_an_answer(const struct call *call, int code)
{
    return code == ENOENT || code == EISDIR || code == ENOTSUP || code == E2BIG || code == ELOOP ||
           (code == EACCES && call->kind == REQUEST_LIST);
}

int store_ask(struct call *call, ztfs_error *error)
{
    if (call_make(call, error) == 0)
        return 0;
    if (!doubt.code && !is_an_answer(call, error->code))
        doubt = *error;
    return -1;
}

void remote_forget_doubt(void)
{
    doubt.code = 0;
}

int remote_doubt(ztfs_error *error)
{
    if (!doubt.code)
        return 0;
    *error = doubt;
    return -1;
}

struct stat store_status(const ztfs_store *store, const struct file_facts *facts)
{
    return (struct stat){.st_mode = facts->is_folder ? S_IFDIR | 0755 : S_IFREG | 0644,
                         .st_ino = facts->identity,
                         .st_nlink = 1,
                         .st_uid = getuid(),
                         .st_gid = getgid(),
                         .st_size = (off_t)facts->size,
                         .st_mtim = store->opened};
}

int remote_stat(struct stat *out, ztfs_store *store, const char *path, ztfs_error *error)
{
    struct call call = {.store = store, .kind = REQUEST_LOOK, .path = path};
    if (store_ask(&call, error))
        return -1;
    *out = store_status(store, &call.answer.facts);
    return 0;
}

int remote_glance(bool *is_folder, ztfs_store *store, const char *path, ztfs_error *error)
{
    struct call call = {.store = store, .kind = REQUEST_GLANCE, .path = path};
    if (store_ask(&call, error))
        return -1;
    *is_folder = call.answer.facts.is_folder;
    return 0;
}

int remote_list(struct buffer *out, ztfs_store *store, const char *path, ztfs_error *error)
{
    return store_ask(
        &(struct call){.store = store, .kind = REQUEST_LIST, .path = path, .text = out}, error);
}

void remote_prepare(ztfs_store *store, const char *path)
{
    call_hint(&(struct call){.store = store, .kind = REQUEST_PREPARE, .path = path});
}
