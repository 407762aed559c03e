/* The environment, small files, and text. */
#include "digest.h"
#include "fetcher.h"

#include <ctype.h>
#include <nettle/sha2.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

const char *first_setting(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

char *settle_path(const char *path)
{
    if (!path || *path == '/')
        return path ? strdup(path) : NULL;
    if (bytes_start_with(bytes_of(path), "~/"))
        return setting("HOME") ? text_format("%s%s", setting("HOME"), path + 1) : NULL;
    return source.directory ? text_format("%s/%s", source.directory, path) : NULL;
}

void read_word(char *out, size_t size, const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    size_t length = file ? fread(out, 1, size - 1, file) : 0;
    if (file)
        fclose(file);
    while (length > 0 && isspace((unsigned char)out[length - 1]))
        length--;
    out[length] = '\0';
    size_t blank = strspn(out, " \t\r\n");
    memmove(out, out + blank, length - blank + 1);
}

void put_encoded(struct buffer *out, const char *text, const char *kept)
{
    buffer_printf(out, "%s", "");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        buffer_printf(out, isalnum(*c) || strchr("-._~", *c) || strchr(kept, *c) ? "%c" : "%%%02X",
                      *c);
}

void put_header(struct credentials *out, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value;
    if (vasprintf(&value, format, arguments) < 0) {
        out->headers.failed = true;
    } else {
        buffer_printf(&out->headers, "%s: %s%c", name, value, '\0');
        free(value);
    }
    va_end(arguments);
}

char *take_text_of(struct buffer *buffer)
{
    if (buffer->failed)
        buffer_free(buffer);
    char *text = (char *)buffer->data;
    *buffer = (struct buffer){0};
    return text;
}

void hash_text(char out[65], const char *text)
{
    struct sha256_ctx context;
    struct digest digest = {.algorithm = DIGEST_SHA256};
    char spelled[DIGEST_TEXT_SIZE];
    sha256_init(&context);
    sha256_update(&context, strlen(text), (const uint8_t *)text);
    sha256_digest(&context, sizeof digest.value, digest.value);
    digest_format(spelled, &digest);
    memcpy(out, spelled + strlen("sha256:"), 65);
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
