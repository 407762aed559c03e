#include "path.h"

#include "ztfs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A longer or deeper path would trouble the tools that walk the tree. */
#define MAX_PATH_LENGTH 3000
#define MAX_PATH_DEPTH 64

#define SHORTENED "%~" /* then 16 digits of a hash */
#define SHORTENED_LENGTH (sizeof SHORTENED - 1 + 16)
#define EMPTY_NAME "%00"

static bool is_escape(const char *text)
{
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

static bool is_printable(const char *text)
{
    return ztfs_printable(NULL, 0, text) == strlen(text);
}

static bool equals(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static bool names_sidecar(const char *component, size_t length)
{
    size_t suffix = strlen(SIDECAR_SUFFIX);
    return length >= suffix && equals(component + length - suffix, suffix, SIDECAR_SUFFIX);
}

static bool is_valid_component(const char *component, size_t length)
{
    return length > 0 && length <= NAME_MAX && !equals(component, length, ".") &&
           !equals(component, length, "..");
}

static bool is_ordinary_component(const char *component, size_t length)
{
    return length > 0 && length <= PATH_COMPONENT_MAX && component[0] != '.' &&
           !names_sidecar(component, length);
}

static bool is_path_of(const char *name, bool (*accept)(const char *component, size_t length))
{
    if (strlen(name) > MAX_PATH_LENGTH || !is_printable(name))
        return false;
    for (unsigned depth = 0; depth < MAX_PATH_DEPTH; depth++) {
        size_t length = strcspn(name, "/");
        if (!accept(name, length))
            return false;
        if (!name[length])
            return true;
        name += length + 1;
    }
    return false;
}

bool path_is_valid(const char *name)
{
    return is_path_of(name, is_valid_component) && !equals(name, strcspn(name, "/"), CONTROL_NAME);
}

bool path_is_ordinary(const char *name)
{
    for (const char *percent = strchr(name, '%'); percent; percent = strchr(percent + 1, '%'))
        if (is_escape(percent))
            return false;
    return is_path_of(name, is_ordinary_component) && !path_is_shortened(name) &&
           !equals(name, strcspn(name, "/"), STAGING_NAME);
}

static size_t character_length(const char *text)
{
    size_t length = 1;
    while (length < 4 && (text[0] & 0x80) && (text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

/* Spells the character at `at` for a path, and returns the length of that. */
static size_t spell(char out[16], const char *name, const char *at, bool escape_first)
{
    size_t length = character_length(at);
    memcpy(out, at, length);
    out[length] = '\0';
    bool first_needs_it = escape_first || *at == '.' || strcmp(name, STAGING_NAME) == 0;
    if (*at != '/' && *at != '%' && is_printable(out) && !(at == name && first_needs_it) &&
        strcmp(at, SIDECAR_SUFFIX) != 0)
        return length;
    for (size_t i = 0; i < length; i++)
        snprintf(out + 3 * i, 4, "%%%02X", (unsigned char)at[i]);
    return 3 * length;
}

void path_escape(char out[PATH_COMPONENT_MAX + 1], const char *name, unsigned attempt)
{
    if (!*name && attempt == 0) {
        memcpy(out, EMPTY_NAME, sizeof EMPTY_NAME);
        return;
    }
    size_t used = 0, cut = 0;
    const char *at = name;
    for (; *at; at += character_length(at)) {
        char spelling[16];
        size_t length = spell(spelling, name, at, attempt == 1);
        if (used + length > PATH_COMPONENT_MAX)
            break;
        memcpy(out + used, spelling, length);
        used += length;
        if (used + SHORTENED_LENGTH <= PATH_COMPONENT_MAX)
            cut = used;
    }
    out[used] = '\0';
    if (*at || used == 0 || attempt > 1)
        snprintf(out + cut, SHORTENED_LENGTH + 1, "%s%016" PRIx64, SHORTENED,
                 XXH3_64bits_withSeed(name, strlen(name), attempt));
}

bool path_is_shortened(const char *path)
{
    return strstr(path, SHORTENED) != NULL;
}

char *path_unescape(const char *path)
{
    if (strcmp(path, EMPTY_NAME) == 0)
        return strdup("");
    char *name = malloc(strlen(path) + 1), *next = name;
    if (!name)
        return NULL;
    while (*path) {
        /* No name holds a NUL, so an escaped one stays as it is rather than cut the name short. */
        long byte = is_escape(path) ? strtol((char[]){path[1], path[2], '\0'}, NULL, 16) : 0;
        *next++ = (char)(byte ? byte : *path);
        path += byte ? 3 : 1;
    }
    *next = '\0';
    return name;
}
