#include "cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

/* A service, or a mount from fstab, has no HOME. */
char *user_cache_path(const char *name)
{
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (cache && cache[0] == '/')
        return text_format("%s/%s", cache, name);
    struct passwd user, *found;
    char text[4096];
    if ((!home || !*home) && getpwuid_r(geteuid(), &user, text, sizeof text, &found) == 0 && found)
        home = user.pw_dir;
    return home && *home ? text_format("%s/.cache/%s", home, name) : NULL;
}

/* What fails here shows when the folder is opened. Returns the last errno that may explain it. */
static int make_folders(char *path)
{
    int code = ENOENT;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0700) && errno != EEXIST && errno != ENOENT)
            code = errno;
        *slash = '/';
    }
    return code;
}

int cache_folder_open(const char *folder, bool create, ztfs_error *error)
{
    AUTO_FREE char *usual = folder ? NULL : user_cache_path("ztfs");
    if (!folder && !(folder = usual))
        return fail(error, EINVAL, "there is no home for the cache; name one with -o cachedir=");
    AUTO_FREE char *path = text_format("%s/v2/", folder);
    if (!path)
        return fail_memory(error);
    int why_missing = create ? make_folders(path) : ENOENT;
    path[strlen(path) - 1] = '\0';
    int cache = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (cache < 0) {
        int code = errno == ENOENT ? why_missing : errno;
        return fail(error, code,
                    "cannot use the cache %s: %s; name another with -o cachedir=", folder,
                    strerror(code));
    }
    /* Whoever can write there decides what a model holds. */
    struct stat status;
    if (fstat(cache, &status) == 0 && status.st_uid == geteuid() &&
        (!(status.st_mode & 077) || fchmod(cache, 0700) == 0))
        return cache;
    close(cache);
    return fail(error, EACCES,
                "the cache %s is another user's; name your own with -o cachedir=", folder);
}

int cache_folder_visit(int cache, cache_file_visitor *visit, void *context)
{
    struct dirent **names;
    int count = scandirat(cache, ".", &names, NULL, NULL);
    if (count < 0)
        return -1;
    for (int i = 0; i < count; free(names[i++]))
        if (strspn(names[i]->d_name, "0123456789abcdef") == KEY_DIGITS)
            visit(context, cache, names[i]->d_name);
    free(names);
    return 0;
}

static void remove_file(void *failure, int cache, const char *name)
{
    if (unlinkat(cache, name, 0) && errno != ENOENT)
        *(int *)failure = errno;
}

void cache_folder_remove_older(int cache)
{
    AUTO_CLOSE int older = openat(cache, "../v1", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (older >= 0 && cache_folder_visit(older, remove_file, &(int){0}) == 0)
        unlinkat(cache, "../v1", AT_REMOVEDIR);
}

/* ---- Entries ------------------------------------------------------------------------------- */

struct entry_names {
    char index[KEY_DIGITS + 1], copy[KEY_DIGITS + sizeof COPY_SUFFIX];
};

static struct entry_names names_of(const char *key)
{
    struct entry_names names;
    snprintf(names.index, sizeof names.index, "%.*s", KEY_DIGITS, key);
    snprintf(names.copy, sizeof names.copy, "%s" COPY_SUFFIX, names.index);
    return names;
}

bool entry_open(struct entry *out, struct entry_header *header, int cache, const char *key,
                int mode)
{
    struct entry_names names = names_of(key);
    struct entry entry = {.index = openat(cache, names.index, mode | O_CLOEXEC | O_NOFOLLOW),
                          .copy = openat(cache, names.copy, mode | O_CLOEXEC | O_NOFOLLOW)};
    struct stat copy;
    if (entry.index >= 0 && entry.copy >= 0 && entry_read_header(header, entry.index) &&
        fstat(entry.copy, &copy) == 0 && (uint64_t)copy.st_size == header->size) {
        entry.size = header->size;
        *out = entry;
        return true;
    }
    entry_close(&entry);
    return false;
}

int entry_remove(int cache, const char *key)
{
    struct entry_names names = names_of(key);
    int failure = 0;
    remove_file(&failure, cache, names.index);
    remove_file(&failure, cache, names.copy);
    errno = failure;
    return failure ? -1 : 0;
}

/* ---- Listing and clearing ------------------------------------------------------------------ */

struct cached_file {
    struct entry_names names;
    ztfs_cached shown;
    uint64_t used; /* in milliseconds */
};

struct cached_files {
    const char *prefix;
    struct cached_file *items;
    size_t count, capacity;
    bool failed;
};

static uint64_t bytes_present(const struct entry *entry)
{
    uint64_t present = 0, blocks = entry_blocks(entry->size);
    for (uint64_t first, end = 0;
         (first = entry_first_with(entry, MARK_PRESENT, end, blocks)) < blocks;) {
        end = entry_first_without(entry, MARK_PRESENT, first + 1, blocks);
        present += min_u64(end * BLOCK_SIZE, entry->size) - first * BLOCK_SIZE;
    }
    return present;
}

/* What was fetched ahead and not read has a time that lies after the last change of the index. */
static uint64_t last_use(const struct entry *entry, const struct stat *index)
{
    uint64_t changed = (index->st_mtim.tv_sec + UINT64_C(1)) * 1000, latest = 0;
    for (uint64_t i = 0, time; i < entry_segments(entry->size); i++) {
        entry_read_words(entry, &time, time_offset(entry->size, i), 1);
        latest = time <= changed ? max_u64(latest, time) : latest;
    }
    return latest ? latest : changed - 1000;
}

static void gather_entry(void *context, int cache, const char *name)
{
    struct cached_files *files = context;
    AUTO_ENTRY struct entry entry = {.index = -1, .copy = -1};
    struct entry_header header;
    struct stat index;
    if (name[KEY_DIGITS] || !entry_open(&entry, &header, cache, name, O_RDONLY) ||
        !bytes_start_with(bytes_of(header.name), files->prefix) || fstat(entry.index, &index))
        return;
    uint64_t used = last_use(&entry, &index);
    ztfs_cached shown = {.size = entry.size,
                         .bytes_present = bytes_present(&entry),
                         .last_used = (int64_t)(used / 1000)};
    if (array_grow(&files->items, &files->capacity, files->count, sizeof *files->items) &&
        (shown.name = strdup(header.name)))
        files->items[files->count++] = (struct cached_file){names_of(name), shown, used};
    else
        files->failed = true;
}

static int compare_use(const void *left, const void *right)
{
    const struct cached_file *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

int ztfs_cache_visit(const char *folder, const char *prefix, bool remove,
                     ztfs_cached_visitor *visit, void *context, ztfs_error *error)
{
    AUTO_CLOSE int cache = cache_folder_open(folder, remove, error);
    if (cache < 0)
        return error->code == ENOENT ? 0 : -1;
    struct cached_files files = {.prefix = prefix ? prefix : ""};
    int failure = cache_folder_visit(cache, gather_entry, &files) ? errno
                  : files.failed                                  ? ENOMEM
                                                                  : 0;
    if (files.count > 0)
        qsort(files.items, files.count, sizeof *files.items, compare_use);
    for (size_t i = 0; i < files.count; i++) {
        visit(context, &files.items[i].shown);
        if (remove && entry_remove(cache, files.items[i].names.index))
            failure = errno;
        free((void *)files.items[i].shown.name);
    }
    free(files.items);
    /* Notes, and whatever a crash has left, go only when everything does. */
    if (remove && !*files.prefix) {
        cache_folder_visit(cache, remove_file, &failure);
        remove_file(&failure, cache, USAGE_NAME);
        cache_folder_remove_older(cache);
    }
    errno = failure;
    return failure ? fail_errno(error, "cannot %s the cache", remove ? "clear" : "list") : 0;
}
