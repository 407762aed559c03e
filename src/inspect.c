#include "inspect.h"

#include "hint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define HINT_EDITS_MAX 3
#define PRINT_RUN 256

/* Lower is nearer: first slips of the finger, then names that lack a prefix or an ending. */
static size_t remoteness(const char *candidate, size_t length, const char *name)
{
    size_t wanted = strlen(name);
    if (wanted == 0 || wanted > HINT_WORD_MAX || length > HINT_WORD_MAX)
        return SIZE_MAX;
    size_t limit = wanted / 3 < HINT_EDITS_MAX ? wanted / 3 : HINT_EDITS_MAX;
    size_t edits = edit_distance(candidate, length, name, wanted, limit);
    if (edits <= limit)
        return edits;
    return memmem(candidate, length, name, wanted) ? HINT_EDITS_MAX + length : SIZE_MAX;
}

static void explain_absence(const ztfs_info *info, const char *source, const char *name,
                            size_t suffix_length)
{
    for (size_t i = 0; i < info->skipped_count; i++) {
        if (strcmp(info->skipped[i].name, name) == 0) {
            cli_warn("%s: '%s' is skipped: %s", source, name, info->skipped[i].reason);
            return;
        }
    }
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < info->object_count; i++) {
        const char *candidate = info->objects[i]->name;
        size_t score = remoteness(candidate, strlen(candidate) - suffix_length, name);
        if (score < best) {
            best = score;
            nearest = candidate;
        }
    }
    if (nearest)
        cli_warn("%s: no tensor is named '%s'; did you mean '%.*s'?", source, name,
                 (int)(strlen(nearest) - suffix_length), nearest);
    else
        cli_warn("%s: no tensor is named '%s'; `ztfs ls` lists them", source, name);
}

const ztfs_object *find_object(const ztfs_model *model, const char *source, const char *name,
                               const char *suffix)
{
    char *whole = NULL;
    if (asprintf(&whole, "%s%s", name, suffix) < 0) {
        cli_warn("out of memory");
        return NULL;
    }
    const ztfs_object *object = ztfs_find(model, whole);
    free(whole);
    if (!object)
        explain_absence(ztfs_model_info(model), source, name, strlen(suffix));
    return object;
}

uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

uint64_t object_bytes(const ztfs_object *object)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < object->part_count; i++)
        bytes = saturating_add(bytes, object->parts[i].nbytes);
    return bytes;
}

/* A model's shapes overflow only on the way to a zero, so wrapping does no harm. */
uint64_t object_elements(const ztfs_object *object)
{
    uint64_t elements = 1;
    for (size_t i = 0; i < object->rank; i++)
        elements *= object->shape[i];
    return elements;
}

const ztfs_part *sole_part(const ztfs_object *object)
{
    return object->part_count == 1 ? ztfs_object_part(object, "data") : NULL;
}

const char *type_text(char out[TYPE_TEXT_SIZE], const ztfs_object *object)
{
    const ztfs_part *part = sole_part(object);
    int end = 0;
    if (sscanf(object->layout, "gguf.%31[a-z0-9_]/1%n", out, &end) == 1 && end > 0 &&
        object->layout[end] == '\0')
        return out;
    const char *text = object->layout;
    if (part && strcmp(object->layout, "dense") == 0)
        text = part->type ? part->type : ztfs_dtype_name(part->dtype);
    ztfs_printable(out, TYPE_TEXT_SIZE, text);
    return out;
}

static size_t columns_of(const char *printable)
{
    size_t columns = 0;
    utf8proc_int32_t code_point = 0;
    for (utf8proc_ssize_t length; *printable; printable += length) {
        length = utf8proc_iterate((const uint8_t *)printable, -1, &code_point);
        if (length <= 0)
            break;
        columns += utf8proc_charwidth(code_point);
    }
    return columns;
}

/* Works in runs of whole characters, since a name may be of any length. Returns the columns. */
static size_t spell(FILE *stream, const char *text)
{
    size_t columns = 0;
    while (*text) {
        char run[PRINT_RUN + 4], printable[4 * sizeof run];
        size_t length = strnlen(text, PRINT_RUN);
        while (length < sizeof run - 1 && (text[length] & 0xc0) == 0x80)
            length++;
        *(char *)mempcpy(run, text, length) = '\0';
        ztfs_printable(printable, sizeof printable, run);
        if (stream)
            fputs(printable, stream);
        columns += columns_of(printable);
        text += length;
    }
    return columns;
}

void print_padded(const char *text, size_t width)
{
    size_t columns = spell(stdout, text);
    if (columns < width)
        printf("%*s", (int)(width - columns), "");
}

size_t printed_width(const char *text)
{
    return spell(NULL, text);
}

int compare_naturally(const char *a, const char *b)
{
    for (const char *x = a, *y = b; *x || *y;) {
        size_t x_digits = strspn(x, "0123456789"), y_digits = strspn(y, "0123456789");
        if (x_digits == 0 || y_digits == 0) {
            if (*x != *y)
                return (unsigned char)*x - (unsigned char)*y;
            x++, y++;
            continue;
        }
        size_t x_zeros = strspn(x, "0"), y_zeros = strspn(y, "0"), length = x_digits - x_zeros;
        if (length != y_digits - y_zeros)
            return length < y_digits - y_zeros ? -1 : 1;
        int order = memcmp(x + x_zeros, y + y_zeros, length);
        if (order != 0)
            return order;
        x += x_digits, y += y_digits;
    }
    return strcmp(a, b);
}
