#include "names.h"

#include "remote/remote.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <strings.h>

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_join(const char *folder, const char *name)
{
    char *path;
    const char *slash = name_ends_with(folder, "/") ? "" : "/";
    return asprintf(&path, "%s%s%s", folder, slash, name) < 0 ? NULL : path;
}

char *path_beside(const char *path, const char *name)
{
    char *beside;
    return asprintf(&beside, "%.*s%s", (int)(path_name(path) - path), path, name) < 0 ? NULL
                                                                                      : beside;
}

char *path_real(ztfs_store *store, const char *path)
{
    return store ? strdup(path) : realpath(path, NULL);
}

int ztfs_stat(ztfs_store *store, const char *path, struct stat *status)
{
    if (!store)
        return stat(path, status);
    ztfs_error error;
    if (remote_stat(status, store, path, &error) == 0)
        return 0;
    errno = error.code;
    return -1;
}

int path_lstat(ztfs_store *store, const char *path, struct stat *status)
{
    return store ? ztfs_stat(store, path, status) : lstat(path, status);
}

bool path_is_folder(ztfs_store *store, const char *path)
{
    struct stat status;
    bool is_folder;
    ztfs_error ignored;
    if (store)
        return remote_glance(&is_folder, store, path, &ignored) == 0 && is_folder;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_may_exist(ztfs_store *store, const char *path)
{
    struct stat status;
    ztfs_error error;
    if (store)
        return remote_glance(&(bool){false}, store, path, &error) == 0 || error.code != ENOENT;
    return lstat(path, &status) == 0;
}

char *path_settle(const char *path)
{
    if (ztfs_is_remote(path))
        return strdup(path);
    AUTO_FREE char *folder = path_beside(path, ".");
    AUTO_FREE char *real = folder ? realpath(folder, NULL) : NULL;
    return real ? path_join(real, path_name(path)) : NULL;
}

bool name_ends_with(const char *name, const char *ending)
{
    size_t length = strlen(name);
    return length >= strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}

bool list_next(const char **list, ztfs_bytes *word)
{
    *list += strspn(*list, ":");
    *word = (ztfs_bytes){(const uint8_t *)*list, strcspn(*list, ":")};
    *list += word->size;
    return word->size > 0;
}

bool list_has(const char *list, ztfs_bytes word)
{
    for (ztfs_bytes next; list_next(&list, &next);)
        if (next.size == word.size &&
            strncasecmp((const char *)next.data, (const char *)word.data, word.size) == 0)
            return true;
    return false;
}

static bool parse_digits(unsigned *out, const char *text)
{
    *out = 0;
    for (size_t i = 0; i < SPLIT_DIGITS; i++) {
        if (!isdigit((unsigned char)text[i]))
            return false;
        *out = *out * 10 + (text[i] - '0');
    }
    return true;
}

bool split_name_parse(struct split_name *out, const char *name)
{
    const size_t tail_length = strlen("-00001-of-00002.gguf");
    if (strlen(name) < tail_length || !name_ends_with(name, ".gguf"))
        return false;
    const char *tail = name + strlen(name) - tail_length;
    const char *of = tail + 1 + SPLIT_DIGITS;
    out->number_at = tail + 1 - name;
    return tail[0] == '-' && parse_digits(&out->number, tail + 1) &&
           strncasecmp(of, "-of-", 4) == 0 && parse_digits(&out->count, of + 4) &&
           out->number >= 1 && out->number <= out->count;
}

char *split_name_renumber(const char *name, const struct split_name *split, unsigned number)
{
    char *other;
    int length = asprintf(&other, "%.*s%0*u%s", (int)split->number_at, name, SPLIT_DIGITS, number,
                          name + split->number_at + SPLIT_DIGITS);
    return length < 0 ? NULL : other;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct collection {
    struct listing *listing;
    size_t capacity;
    bool with_hidden;
    bool (*keep)(const char *name);
};

/* These return an errno value. */
static int collect(struct collection *into, const char *name)
{
    struct listing *listing = into->listing;
    bool hidden =
        name[0] == '.' && (!into->with_hidden || strcmp(name, ".") == 0 || strcmp(name, "..") == 0);
    if (hidden || (into->keep && !into->keep(name)))
        return 0;
    if (!array_grow(&listing->names, &into->capacity, listing->count, sizeof(char *)) ||
        !(listing->names[listing->count] = strdup(name)))
        return ENOMEM;
    listing->count++;
    return 0;
}

static int collect_local(struct collection *into, const char *folder)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return errno;
    int code = 0;
    for (const struct dirent *entry; code == 0; code = collect(into, entry->d_name)) {
        errno = 0;
        if (!(entry = readdir(stream))) {
            code = errno;
            break;
        }
    }
    closedir(stream);
    return code;
}

static int collect_remote(struct collection *into, ztfs_store *store, const char *folder)
{
    AUTO_BUFFER struct buffer names = {0};
    ztfs_error error;
    int code = remote_list(&names, store, folder, &error) ? error.code : 0;
    for (size_t at = 0; code == 0 && at < names.size; at += strlen((char *)names.data + at) + 1)
        code = collect(into, (char *)names.data + at);
    return code;
}

static int read_sorted(struct collection *into, ztfs_store *store, const char *folder)
{
    struct listing *out = into->listing;
    *out = (struct listing){0};
    int code = store ? collect_remote(into, store, folder) : collect_local(into, folder);
    if (code) {
        listing_free(out);
        errno = code;
        return -1;
    }
    if (out->count)
        qsort(out->names, out->count, sizeof(char *), compare_names);
    return 0;
}

int listing_read(struct listing *out, ztfs_store *store, const char *folder,
                 bool (*keep)(const char *name))
{
    return read_sorted(&(struct collection){.listing = out, .keep = keep}, store, folder);
}

int listing_read_all(struct listing *out, ztfs_store *store, const char *folder)
{
    return read_sorted(&(struct collection){.listing = out, .with_hidden = true}, store, folder);
}

bool listing_add(struct listing *listing, const char *name)
{
    if (listing_has(listing, name))
        return true;
    struct collection into = {.listing = listing, .capacity = listing->count, .with_hidden = true};
    if (collect(&into, name))
        return false;
    qsort(listing->names, listing->count, sizeof(char *), compare_names);
    return true;
}

bool listing_has(const struct listing *listing, const char *name)
{
    return listing->count &&
           bsearch(&name, listing->names, listing->count, sizeof(char *), compare_names);
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->names[i]);
    free(listing->names);
    *listing = (struct listing){0};
}
