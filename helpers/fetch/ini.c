#include "ini.h"

#include <ctype.h>

struct ini_reader {
    json_t *sections, *section;
    const char *key; /* the latest in the section, or NULL */
    size_t indent;   /* of that key */
};

static char *trim(char *text)
{
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* These return what is wrong with the line, or NULL. Text need not be UTF-8. */
static const char *add(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new_nocheck(object, key, value) ? "does not fit in memory" : NULL;
}

static const char *continue_value(const struct ini_reader *reader, char *text)
{
    json_t *value = json_object_get(reader->section, reader->key);
    const char *begun = json_string_value(value);
    if (begun && *begun) {
        AUTO_FREE char *joined = text_format("%s\n%s", begun, text);
        return add(reader->section, reader->key, json_string_nocheck(joined));
    }
    char *equals = strchr(text, '=');
    if (!equals)
        return "is indented, but is not KEY = VALUE";
    *equals = '\0';
    const char *fault = begun ? add(reader->section, reader->key, value = json_object()) : NULL;
    return fault ? fault : add(value, trim(text), json_string_nocheck(trim(equals + 1)));
}

static const char *take_line(struct ini_reader *reader, char *line)
{
    char *text = trim(line), *end = strrchr(text, ']');
    size_t indent = text - line;
    if (!*text || *text == '#' || *text == ';')
        return NULL;
    if (reader->key && indent > reader->indent)
        return continue_value(reader, text);
    if (*text == '[' && end) {
        *end = '\0';
        reader->key = NULL;
        if (json_object_get(reader->sections, text = trim(text + 1)))
            return "repeats a section";
        return add(reader->sections, text, reader->section = json_object());
    }
    end = text + strcspn(text, "=:");
    if (!reader->section || !*end)
        return reader->section ? "is not KEY = VALUE" : "comes before any [section]";
    *end = '\0';
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    reader->key = trim(text);
    reader->indent = indent;
    if (json_object_get(reader->section, reader->key))
        return "repeats a key";
    return add(reader->section, reader->key, json_string_nocheck(trim(end + 1)));
}

int ini_parse(json_t **out, ztfs_bytes text, ztfs_error *error)
{
    if (text.size > 0 && memchr(text.data, '\0', text.size))
        return fail(error, EINVAL, "it is not UTF-8 text");
    json_auto_t *sections = json_object();
    AUTO_FREE char *copy = strndup(text.size > 0 ? (const char *)text.data : "", text.size);
    if (!sections || !copy)
        return fail_memory(error);
    struct ini_reader reader = {.sections = sections};
    char *rest = copy + (bytes_start_with(text, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t number = 1; rest; number++) {
        const char *fault = take_line(&reader, strsep(&rest, "\n"));
        if (fault)
            return fail(error, EINVAL, "line %zu %s", number, fault);
    }
    json_t *defaults = json_object_get(sections, "DEFAULT");
    for (void *at = json_object_iter(sections); at && defaults;
         at = json_object_iter_next(sections, at))
        json_object_update_missing(json_object_iter_value(at), defaults);
    *out = json_incref(sections);
    return 0;
}
