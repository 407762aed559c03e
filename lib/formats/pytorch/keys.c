/* The keys of Python dicts, as text. */
#include "checkpoint.h"

#include <math.h>
#include <stdio.h>

/* A longer tuple is named by its position, so that a small pickle cannot spell a huge name. */
#define MAX_KEY_ITEMS 8

/* The fewest digits that read back as the same number, laid out as Python does. */
static void put_float(struct buffer *out, double real)
{
    char text[32];
    int decimals = -1;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, real);
    while (decimals < 16 && strtod(text, NULL) != real);
    long exponent = isfinite(real) ? strtol(strchr(text, 'e') + 1, NULL, 10) : 0;
    if (exponent < -4 || exponent >= 16)
        buffer_printf(out, "%s", text);
    else
        buffer_printf(out, "%.*f", decimals > exponent ? (int)(decimals - exponent) : 1, real);
}

static bool put_scalar(struct buffer *out, const struct py *key, const char *quote)
{
    switch (key->kind) {
    case PY_TEXT:
        buffer_put(out, quote, strlen(quote));
        buffer_put(out, key->text.data, min_u64(key->text.size, MAX_PATH_BYTES + 1));
        buffer_put(out, quote, strlen(quote));
        return true;
    case PY_INT:
        buffer_printf(out, "%" PRId64, key->integer);
        return true;
    case PY_FLOAT:
        put_float(out, key->real);
        return true;
    case PY_BOOL:
        buffer_printf(out, "%s", key->integer ? "True" : "False");
        return true;
    case PY_NONE:
        buffer_printf(out, "None");
        return true;
    default:
        return false;
    }
}

bool key_format(struct buffer *out, const struct py *key)
{
    if (key->kind != PY_TUPLE)
        return put_scalar(out, key, "");
    size_t start = out->size, count = py_length(key);
    bool simple = count <= MAX_KEY_ITEMS;
    buffer_printf(out, "(");
    for (size_t i = 0; simple && i < count; i++) {
        buffer_printf(out, "%s", i > 0 ? ", " : "");
        simple = put_scalar(out, py_item(key, i), "'");
    }
    buffer_printf(out, "%s", count == 1 ? ",)" : ")");
    if (!simple)
        out->size = start;
    return simple;
}
