/* Setting the mirror up, and taking it down. */
#include "state.h"

#define REST_FACTOR 20 /* work that is repeated rests so many times as long as it takes */

uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t expiry_of(uint64_t start)
{
    uint64_t end = now();
    return end + max_u64(FRESH_SECONDS * SECOND, min_u64(REST_FACTOR * (end - start), 60 * SECOND));
}

void *with_entry(size_t size, size_t offset, const ztfs_entry *entry)
{
    ztfs_entry copy = *entry;
    const char **texts[] = {&copy.name, &copy.path, &copy.detail};
    size_t total = size;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        total += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    char *whole = calloc(1, total);
    if (!whole)
        return NULL;
    char *next = whole + size;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *texts[i];
        if (text) {
            *texts[i] = next;
            next = stpcpy(next, text) + 1;
        }
    }
    memcpy(whole + offset, &copy, sizeof copy);
    return whole;
}

/* Other lookups in the folder wait meanwhile, so it must not ask a server about a model. */
int entry_stat(const ztfs_entry *entry, struct stat *out)
{
    if (!entry->store || entry->kind == ZTFS_ENTRY_FILE)
        return ztfs_stat(entry->store, entry->path, out);
    if (ztfs_stat(entry->store, ztfs_store_name(entry->store), out))
        return -1;
    if (entry->kind != ZTFS_ENTRY_FOLDER)
        out->st_mode = S_IFREG | 0644;
    return 0;
}

void browser_free(struct browser *browser)
{
    snapshot_put(browser->snapshot);
    free(browser->text.data);
    free(browser);
}

int mirror_open(struct mount *mount, ztfs_error *error)
{
    const char *folder = mount->options->source;
    if (mount->options->edit)
        return fail(error, EINVAL, "%s: -o edit is for one model; mount that by itself", folder);
    struct mirror *mirror = calloc(1, sizeof *mirror);
    if (!mirror)
        return fail_memory(error);
    mirror->mount = mount;
    pthread_mutex_init(&mirror->lock, NULL);
    pthread_cond_init(&mirror->changed, NULL);
    TAILQ_INIT(&mirror->open);

    int code = place_make_root(mirror);
    if (code)
        ztfs_error_set(error, code, "%s: %s", folder,
                       code == ENOTDIR ? "-o all needs a folder" : strerror(code));
    else if (ztfs_catalog_new(&mirror->catalog, &mount->options->model, error))
        ztfs_error_prefix(error, "%s", folder);
    if (!mirror->catalog ||
        ztfs_catalog_top(&mirror->root->entry, mirror->catalog, mount->options->all, error)) {
        mirror_close(mirror);
        return -1;
    }
    mount->mirror = mirror;
    return 0;
}

void mirror_quiesce(struct mirror *mirror)
{
    lock(mirror);
    mirror->quiesced = true;
    while (mirror->busy > 0)
        await_change(mirror);
    unlock(mirror);
}

/* The kernel forgets nothing at an unmount, so this forgets all for it. */
void mirror_close(struct mirror *mirror)
{
    for (struct browser *browser = LIST_FIRST(&mirror->browsers), *next; browser; browser = next) {
        next = LIST_NEXT(browser, link);
        browser_free(browser);
    }
    places_destroy(mirror);
    ztfs_catalog_free(mirror->catalog);
    json_decref(mirror->notes.by_name);
    json_decref(mirror->skipped.by_name);
    pthread_cond_destroy(&mirror->changed);
    pthread_mutex_destroy(&mirror->lock);
    free(mirror);
}

ztfs_cache_stats mirror_cache_stats(const struct mirror *mirror)
{
    return ztfs_catalog_cache_stats(mirror->catalog);
}
