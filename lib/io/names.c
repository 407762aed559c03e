#include "names.h"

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

char *path_settle(const char *path)
{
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

static int collect_names(struct listing *listing, DIR *folder, bool (*keep)(const char *name))
{
    size_t capacity = 0;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno;
        if (entry->d_name[0] == '.' || (keep && !keep(entry->d_name)))
            continue;
        if (!array_grow(&listing->names, &capacity, listing->count, sizeof(char *)))
            return ENOMEM;
        listing->names[listing->count] = strdup(entry->d_name);
        if (!listing->names[listing->count])
            return ENOMEM;
        listing->count++;
    }
}

int listing_read(struct listing *out, const char *folder, bool (*keep)(const char *name))
{
    *out = (struct listing){0};
    DIR *stream = opendir(folder);
    if (!stream)
        return -1;
    int code = collect_names(out, stream, keep);
    closedir(stream);
    if (code) {
        listing_free(out);
        errno = code;
        return -1;
    }
    if (out->count)
        qsort(out->names, out->count, sizeof(char *), compare_names);
    return 0;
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
