#include "json_edit.h"

#include "json.h"
#include "scanner.h"

#include <ctype.h>

struct json_editor {
    struct scanner scanner; /* over a copy of `text` without the non-finite numbers */
    ztfs_bytes text;
    const char *value;
    struct buffer *out, scratch;
    uint64_t copied;  /* the text before this is dealt with */
    ztfs_bytes found; /* the old value */
    bool done;
};

void json_adapt_numbers(uint8_t *text, size_t size)
{
    static const char *const words[] = {"-Infinity", "Infinity", "NaN"};
    bool quoted = false;
    for (size_t at = 0; at < size; at++) {
        if (quoted && text[at] == '\\')
            at++;
        else
            quoted ^= text[at] == '"';
        size_t end = at;
        while (!quoted && end < size && isdigit(text[end]))
            end++;
        if (end - at > 19 && at > 0 && text[at - 1] != '.' &&
            (end == size || !strchr(".eE", text[end])))
            memcpy(text + end - 2, (char[]){'e', '2'}, 2);
        at = end > at ? end - 1 : at;
        for (size_t i = 0; !quoted && i < COUNT_OF(words); i++)
            if (bytes_start_with((ztfs_bytes){text + at, size - at}, words[i]))
                memcpy(memset(text + at, ' ', strlen(words[i])), (char[]){'[', ']'}, 2);
    }
}

static void copy_range(struct json_editor *editor, uint64_t start, uint64_t end)
{
    if (end > start)
        buffer_put(editor->out, editor->text.data + start, end - start);
}

/* Leaves that range out, so that what is put next takes its place. */
static void cut(struct json_editor *editor, uint64_t start, uint64_t end)
{
    copy_range(editor, editor->copied, start);
    editor->copied = end;
}

/* A blanked number is longer in the real text. */
static uint64_t end_of_value(const struct json_editor *editor)
{
    const struct cursor *cursor = &editor->scanner.cursor;
    uint64_t end = cursor->position;
    while (end < cursor->size && cursor->data[end] != editor->text.data[end])
        end++;
    return end;
}

/* Where a member lies: from the end of the one before it, and from its key. */
struct member_span {
    uint64_t gap, key;
};

/* It is indented as the last one is. */
static void add_member(struct json_editor *editor, const char *key, struct member_span last,
                       uint64_t end)
{
    cut(editor, end, end);
    if (last.key > 0) {
        const uint8_t *text = editor->text.data;
        const uint8_t *comma = memchr(text + last.gap, ',', last.key - last.gap);
        buffer_put(editor->out, ",", 1);
        copy_range(editor, comma ? (uint64_t)(comma + 1 - text) : last.gap, last.key);
    }
    json_put_text(editor->out, bytes_of(key));
    buffer_printf(editor->out, ": %s", editor->value);
    editor->done = true;
}

static void edit_object(struct json_editor *editor, const char *key, unsigned depth)
{
    struct scanner *scanner = &editor->scanner;
    struct member_span last = {0};
    bool any_kept = false;
    scanner_open_object(scanner);
    uint64_t end = scanner->cursor.position;
    for (ztfs_bytes name; scanner_member(scanner, &name, &editor->scratch);) {
        const uint8_t *quote = memchr(editor->text.data + end, '"', editor->text.size - end);
        struct member_span span = {end, quote - editor->text.data};
        bool leads_there = strlen(key) >= name.size && memcmp(key, name.data, name.size) == 0;
        const char *rest = leads_there ? key + name.size : "-";
        char first = scanner_peek(scanner);
        uint64_t start = scanner->cursor.position;
        if (*rest == '.' && first == '{' && depth < JSON_MAX_DEPTH)
            edit_object(editor, rest + 1, depth + 1);
        else
            scanner_skip(scanner, &editor->scratch);
        end = end_of_value(editor);
        editor->done |= !*rest;
        if (!*rest)
            editor->found = (ztfs_bytes){editor->text.data + start, end - start};
        if (!*rest && editor->value) {
            cut(editor, start, end);
            buffer_printf(editor->out, "%s", editor->value);
        }
        if (*rest || editor->value) {
            any_kept = true;
            last = span;
        } else {
            /* A member goes with the comma before it or, if it is the first, the one after it. */
            end = !any_kept && scanner_peek(scanner) == ',' ? scanner->cursor.position + 1 : end;
            cut(editor, span.gap, end);
        }
    }
    if (editor->value && !editor->done && !strchr(key, '.'))
        add_member(editor, key, last, end);
}

static int edit(struct json_editor *editor, const char *key, ztfs_error *error)
{
    AUTO_BUFFER struct buffer strict = {0};
    buffer_put(&strict, editor->text.data, editor->text.size);
    if (strict.failed)
        return fail_memory(error);
    json_adapt_numbers(strict.data, strict.size);
    editor->scanner = scanner_over(buffer_bytes(&strict), 0, strict.size);
    edit_object(editor, key, 0);
    scanner_end(&editor->scanner);
    buffer_free(&editor->scratch);
    return scanner_check(&editor->scanner, error);
}

int json_edit(struct buffer *out, ztfs_bytes text, const char *key, const char *value,
              ztfs_error *error)
{
    struct json_editor editor = {.text = text, .value = value, .out = out};
    if (edit(&editor, key, error))
        return -1;
    if (value && !editor.done)
        return fail(error, ENOENT, "it has no object to hold '%.200s'", key);
    cut(&editor, text.size, text.size);
    return out->failed ? fail_memory(error) : 0;
}

int json_find(ztfs_bytes *out, ztfs_bytes text, const char *key, ztfs_error *error)
{
    AUTO_BUFFER struct buffer unused = {0};
    struct json_editor editor = {.text = text, .out = &unused};
    if (edit(&editor, key, error))
        return -1;
    *out = editor.found;
    return 0;
}
