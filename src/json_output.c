#include "json_output.h"

#include <stdio.h>
#include <utf8proc.h>

void print_json_string(const char *text)
{
    putchar('"');
    while (*text) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, -1, &point);
        if (length <= 0)
            fputs("\\ufffd", stdout);
        else if (point == '"' || point == '\\')
            printf("\\%c", point);
        else if (point >= ' ' && point <= '~')
            putchar(point);
        else if (point <= 0xffff)
            printf("\\u%04x", point);
        else
            printf("\\u%04x\\u%04x", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
        text += length > 0 ? length : 1;
    }
    putchar('"');
}

void print_json_member(const char *before, const char *key, const char *text)
{
    if (!text)
        return;
    printf("%s\"%s\": ", before, key);
    print_json_string(text);
}
