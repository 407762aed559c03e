/* Error messages, and keeping users' text from acting on a terminal. */
#include "util.h"

#include <stdarg.h>
#include <stdio.h>

/* Control characters, line separators, and the marks that reorder the text around them. */
static bool acts_on_terminal(int32_t c)
{
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

size_t ztfs_printable(char *out, size_t size, const char *text)
{
    size_t needed = 0, written = 0;
    for (ztfs_bytes rest = bytes_of(text); rest.size > 0;) {
        int32_t code_point;
        size_t consumed = utf8_next(rest, &code_point), length = consumed;
        char escape[sizeof "\\xff"];
        const void *piece = rest.data;
        if (consumed == 0 || acts_on_terminal(code_point)) {
            length = (size_t)snprintf(escape, sizeof escape, "\\x%02x", rest.data[0]);
            piece = escape;
            consumed = 1;
        }
        needed += length;
        if (needed < size) {
            memcpy(out + written, piece, length);
            written = needed;
        }
        rest = (ztfs_bytes){rest.data + consumed, rest.size - consumed};
    }
    if (size > 0)
        out[written] = '\0';
    return needed;
}

void hide_url_secrets(char *text)
{
    for (char *url = text; (url = strstr(url, "://"));) {
        bool has_query = (url - text >= 4 && strncasecmp(url - 4, "http", 4) == 0) ||
                         (url - text >= 5 && strncasecmp(url - 5, "https", 5) == 0);
        url += strlen("://");
        /* A colon that starts no port starts a password, which may be typed with any letter. */
        char *host_end = url + strcspn(url, "/?# "), *colon = memchr(url, ':', host_end - url);
        bool unfinished = colon && *url != '[' && !memchr(url, '@', host_end - url) &&
                          colon + 1 + strspn(colon + 1, "0123456789") != host_end;
        char *at = memrchr(url, '@', unfinished ? strcspn(url, " ") : (size_t)(host_end - url));
        if (at)
            memmove(url, at + 1, strlen(at + 1) + 1);
        char *query = url + strcspn(url, "?\n"), *end = query + strcspn(query, " \n");
        char *next_words = strstr(url, ": ");
        if (!has_query || *query != '?' || (next_words && next_words < query))
            continue;
        while (strchr(":;,'`", end[-1]))
            end--;
        memmove(query, end, strlen(end) + 1);
    }
}

/* The message becomes "TEXT: CAUSE", or TEXT alone. A long TEXT gives way, so the cause is kept. */
ZTFS_PRINTF(3, 0)
static void compose(ztfs_error *error, const char *cause, const char *format, va_list arguments)
{
    int saved = errno;
    char text[sizeof error->message], tail[sizeof error->message * 3 / 4] = ": ";
    if (*cause)
        ztfs_printable(tail + 2, sizeof tail - 2, cause);
    else
        *tail = '\0';
    vsnprintf(text, sizeof text, format, arguments);
    hide_url_secrets(text);
    ztfs_printable(error->message, sizeof error->message - strlen(tail), text);
    memcpy(error->message + strlen(error->message), tail, strlen(tail) + 1);
    errno = saved;
}

void ztfs_error_set(ztfs_error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
    error->code = code;
}

void ztfs_error_prefix(ztfs_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}

void error_from_errno(ztfs_error *error, const char *format, ...)
{
    char scratch[128];
    error->code = errno ? errno : EIO;
    va_list arguments;
    va_start(arguments, format);
    compose(error, errno_text(error->code, scratch, sizeof scratch), format, arguments);
    va_end(arguments);
}
