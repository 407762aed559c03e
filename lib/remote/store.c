#include "store.h"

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

int store_open(const char *folder, bool create, ztfs_error *error)
{
    AUTO_FREE char *usual = folder ? NULL : user_cache_path("ztfs");
    if (!folder && !(folder = usual))
        return fail(error, EINVAL, "there is no home for the cache; name one with -o cachedir=");
    AUTO_FREE char *path = text_format("%s/v1/", folder);
    if (!path)
        return fail_memory(error);
    int why_missing = create ? make_folders(path) : ENOENT;
    path[strlen(path) - 1] = '\0';
    int store = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (store < 0) {
        int code = errno == ENOENT ? why_missing : errno;
        return fail(error, code,
                    "cannot use the cache %s: %s; name another with -o cachedir=", folder,
                    strerror(code));
    }
    /* Whoever can write there decides what a model holds. */
    struct stat status;
    if (fstat(store, &status) == 0 && status.st_uid == geteuid() &&
        (!(status.st_mode & 077) || fchmod(store, 0700) == 0))
        return store;
    close(store);
    return fail(error, EACCES,
                "the cache %s is another user's; name your own with -o cachedir=", folder);
}

/* ---- Surveying ----------------------------------------------------------------------------- */

struct item {
    char name[NAME_MAX + 1];
    uint64_t bytes;
    struct timespec used;
    bool shown;
};

struct survey {
    struct item *items; /* the least recently used first */
    size_t count, capacity;
    uint64_t bytes;
};

static int compare_use(const void *left, const void *right)
{
    const struct timespec *a = &((const struct item *)left)->used;
    const struct timespec *b = &((const struct item *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

static bool is_copy(const char *name)
{
    return name[KEY_DIGITS] == '-';
}

/* -1 sets errno. The items are to be freed on failure too. */
static int take_survey(struct survey *survey, int store, bool only_copies)
{
    struct dirent **names;
    int count = scandirat(store, ".", &names, NULL, NULL), result = count < 0 ? -1 : 0;
    for (int i = 0; i < count; free(names[i++])) {
        const char *name = names[i]->d_name;
        struct stat status;
        if (strspn(name, "0123456789abcdef") != KEY_DIGITS || (only_copies && !is_copy(name)) ||
            fstatat(store, name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        if (!array_grow(&survey->items, &survey->capacity, survey->count, sizeof(struct item))) {
            result = -1;
            continue;
        }
        struct item *item = &survey->items[survey->count++];
        *item = (struct item){.bytes = status.st_blocks * UINT64_C(512), .used = status.st_mtim};
        memcpy(item->name, name, strlen(name) + 1);
        survey->bytes += item->bytes;
    }
    if (count >= 0)
        free(names);
    if (survey->count)
        qsort(survey->items, survey->count, sizeof(struct item), compare_use);
    return result;
}

/* The entry of a copy, or -1 if it has none. */
static int open_entry(struct entry_header *header, int store, const char *copy)
{
    char key[KEY_DIGITS + 1], named[COPY_NAME_SIZE] = "";
    snprintf(key, sizeof key, "%.*s", KEY_DIGITS, copy);
    int fd = openat(store, key, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd >= 0 && entry_read_header(header, fd))
        entry_name_copy(named, key, header->tag);
    if (strcmp(named, copy) == 0)
        return fd;
    cleanup_close(&fd);
    return -1;
}

int store_remove(int store, const char *name)
{
    struct entry_header header;
    AUTO_CLOSE int entry = open_entry(&header, store, name);
    char key[KEY_DIGITS + 1];
    snprintf(key, sizeof key, "%.*s", KEY_DIGITS, name);
    if (entry >= 0)
        unlinkat(store, key, 0);
    return unlinkat(store, name, 0) && errno != ENOENT ? -1 : 0;
}

uint64_t store_trim(int store, uint64_t capacity)
{
    struct survey survey = {0};
    take_survey(&survey, store, true);
    for (size_t i = 0; i < survey.count && survey.bytes > capacity; i++) {
        const struct item *item = &survey.items[i];
        AUTO_CLOSE int fd = openat(store, item->name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (fd >= 0 && entry_lock(fd, F_WRLCK, false) && store_remove(store, item->name) == 0)
            survey.bytes -= item->bytes;
    }
    free(survey.items);
    return survey.bytes;
}

/* ---- Listing and clearing ------------------------------------------------------------------ */

static uint64_t bytes_present(int fd, uint64_t size)
{
    struct marks marks;
    uint64_t present = 0;
    if (marks_map(&marks, fd, size))
        return 0;
    for (uint64_t block = 0; block < entry_blocks(size); block++)
        if (marks.of_block[block] != MARK_ABSENT)
            present += min_u64(BLOCK_SIZE, size - block * BLOCK_SIZE);
    marks_unmap(&marks);
    return present;
}

/* Returns whether it is a copy with an entry, and its name has the prefix. */
static bool show_item(int store, const struct item *item, const char *prefix,
                      ztfs_cached_visitor *visit, void *context)
{
    struct entry_header header;
    AUTO_CLOSE int fd = open_entry(&header, store, item->name);
    if (fd < 0 || !bytes_start_with(bytes_of(header.name), prefix))
        return false;
    visit(context, &(ztfs_cached){.name = header.name,
                                  .size = header.size,
                                  .bytes_present = bytes_present(fd, header.size),
                                  .last_used = item->used.tv_sec});
    return true;
}

int ztfs_cache_visit(const char *folder, const char *prefix, bool remove,
                     ztfs_cached_visitor *visit, void *context, ztfs_error *error)
{
    AUTO_CLOSE int store = store_open(folder, false, error);
    if (store < 0)
        return error->code == ENOENT ? 0 : -1;
    struct survey survey = {0};
    int result =
        take_survey(&survey, store, false) ? fail_errno(error, "cannot list the cache") : 0;
    for (size_t i = 0; result == 0 && i < survey.count; i++)
        survey.items[i].shown =
            show_item(store, &survey.items[i], prefix ? prefix : "", visit, context);
    /* Notes, and whatever a crash has left, go only when everything does. */
    bool all = !prefix || !*prefix;
    for (size_t i = 0; result == 0 && remove && i < survey.count; i++)
        if ((all || survey.items[i].shown) && store_remove(store, survey.items[i].name))
            result = fail_errno(error, "cannot clear the cache");
    free(survey.items);
    return result;
}
