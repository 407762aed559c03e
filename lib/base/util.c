#include "util.h"

#include <ctype.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <utf8proc.h>

size_t utf8_next(ztfs_bytes text, int32_t *code_point)
{
    utf8proc_ssize_t length = utf8proc_iterate(text.data, min_u64(text.size, 4), code_point);
    return length > 0 ? (size_t)length : 0;
}

bool utf8_valid(ztfs_bytes text)
{
    for (size_t at = 0, length; at < text.size; at += length) {
        const uint8_t *next = text.data + at;
        int32_t code_point;
        /* Vocabularies are made of characters of one and two bytes, so those skip the call. */
        if (next[0] < 0x80)
            length = 1;
        else if (next[0] >= 0xc2 && next[0] < 0xe0 && at + 1 < text.size && next[1] >> 6 == 2)
            length = 2;
        else if ((length = utf8_next((ztfs_bytes){next, text.size - at}, &code_point)) == 0)
            return false;
    }
    return true;
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

bool array_grow(void *array, size_t *capacity, size_t count, size_t element_size)
{
    if (count < *capacity)
        return true;
    size_t larger = count + count / 2 + 8;
    uint64_t size;
    if (!checked_mul(&size, larger, element_size))
        return false;
    void *elements;
    memcpy(&elements, array, sizeof elements);
    elements = realloc(elements, size);
    if (!elements)
        return false;
    memcpy(array, &elements, sizeof elements);
    *capacity = larger;
    return true;
}

/* Counts the result of one transfer into `done`. False if the loop must give up. */
static bool transferred(size_t *done, ssize_t result)
{
    if (result > 0)
        *done += (size_t)result;
    else if (result == 0)
        errno = EIO;
    return result > 0 || errno == EINTR;
}

int pread_all(int fd, void *out, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;)
        if (!transferred(&done, pread(fd, (uint8_t *)out + done, length - done, offset + done)))
            return -1;
    return 0;
}

int pwrite_all(int fd, const void *bytes, size_t length, uint64_t offset)
{
    const uint8_t *start = bytes;
    for (size_t done = 0; done < length;)
        if (!transferred(&done, pwrite(fd, start + done, length - done, offset + done)))
            return -1;
    return 0;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    /* A fault whose signal is blocked ends the process, whatever the handler. */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

int progress_report(const ztfs_progress *progress, uint64_t done, uint64_t total, ztfs_error *error)
{
    if (progress && progress->report && progress->report(progress->context, done, total))
        return fail(error, ECANCELED, "cancelled");
    return 0;
}

const char *shape_text(char out[SHAPE_TEXT_SIZE], const ztfs_object *object)
{
    char *next = out;
    *next++ = '[';
    for (size_t i = 0; i < object->rank; i++)
        next += sprintf(next, "%s%" PRIu64, i > 0 ? "," : "", object->shape[i]);
    memcpy(next, "]", 2);
    return out;
}

bool shape_elements(uint64_t *out, const uint64_t *shape, size_t rank)
{
    bool fits = true;
    *out = 1;
    for (size_t i = 0; i < rank; i++) {
        fits &= checked_mul(out, *out, shape[i]);
        if (shape[i] == 0)
            return true;
    }
    return fits;
}

bool generation_from_text(int64_t *out, const char *text)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return isdigit((unsigned char)text[*text == '-']) && !*end && !errno;
}

bool size_from_text(uint64_t *out, const char *text)
{
    static const char unit_letters[] = "KMGTPE";
    char *unit;
    errno = 0;
    uint64_t count = strtoull(text, &unit, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;

    const char *letter = *unit ? strchr(unit_letters, toupper((unsigned char)*unit)) : NULL;
    unsigned shift = letter ? 10 * (letter - unit_letters + 1) : 0;
    if (letter)
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    if ((*unit && strcasecmp(unit, "B") != 0) || count > UINT64_MAX >> shift)
        return false;
    *out = count << shift;
    return true;
}
