/* Small helpers that all of ztfs uses: failing, checked arithmetic, cleanup, text. */
#pragma once

#include "plumbing.h"
#include "system.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_SIZE_T__ < 8
#error "ztfs maps whole models and reads them in place: it needs a 64-bit little-endian machine"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)

/* Each fills the error and is -1, as in `return fail(error, EINVAL, "bad magic")`. */
#define fail(error, code, ...) (ztfs_error_set(error, code, __VA_ARGS__), -1)
#define fail_within(error, ...) (ztfs_error_prefix(error, __VA_ARGS__), -1)
#define fail_errno(error, ...) (error_from_errno(error, __VA_ARGS__), -1)
#define fail_memory(error) fail(error, ENOMEM, "out of memory")
#define fail_truncated(error, expected, actual)                                                    \
    fail(error, EINVAL, "truncated: expected at least %" PRIu64 " bytes, found %" PRIu64,          \
         (uint64_t)(expected), (uint64_t)(actual))

/* The message, then ": " and the text of errno. */
void error_from_errno(ztfs_error *error, const char *format, ...) ZTFS_PRINTF(2, 3);

/* Takes the user and the query out of each URL in the text. Every error has been through it. */
void hide_url_secrets(char *text);

/* These are false on overflow. */
static inline bool checked_add(uint64_t *sum, uint64_t a, uint64_t b)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_mul(uint64_t *product, uint64_t a, uint64_t b)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline bool checked_align(uint64_t *aligned, uint64_t value, uint64_t alignment)
{
    return checked_add(aligned, value, (alignment - value % alignment) % alignment);
}

/* The product of the dimensions. False on overflow; a zero anywhere makes it 0. */
bool shape_elements(uint64_t *out, const uint64_t *shape, size_t rank);

/* As in "[4096,32]". The macro's text lasts to the end of the block. */
#define SHAPE_TEXT_SIZE (ZTFS_MAX_RANK * 22 + 3)
#define SHAPE_TEXT(object) shape_text((char[SHAPE_TEXT_SIZE]){0}, object)
const char *shape_text(char out[SHAPE_TEXT_SIZE], const ztfs_object *object);

static inline bool range_within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline void cleanup_free(void *variable)
{
    free(*(void **)variable);
}

static inline void cleanup_close(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

#define AUTO_FREE __attribute__((cleanup(cleanup_free)))
#define AUTO_CLOSE __attribute__((cleanup(cleanup_close)))

static inline ztfs_bytes bytes_of(const char *text)
{
    return (ztfs_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_equal(ztfs_bytes a, ztfs_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_are(ztfs_bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

static inline bool bytes_start_with(ztfs_bytes bytes, const char *text)
{
    return bytes.size >= strlen(text) && bytes_are((ztfs_bytes){bytes.data, strlen(text)}, text);
}

/* Equal strings, or both NULL. */
static inline bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool text_ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcmp(text + length - tail, ending) == 0;
}

/* Formats into memory from malloc, or gives NULL. */
char *text_format(const char *format, ...) ZTFS_PRINTF(1, 2);

/* For "%.*s": at most 200 bytes of a name, so that the cause after it still fits the message. */
#define BYTES_ARG(bytes) (int)min_u64((bytes).size, 200), (const char *)(bytes).data

/* Parses a size such as 4096, 64K, 256M, 2G or 1GiB. */
bool size_from_text(uint64_t *out, const char *text);

#define GENERATION_WANTED "the number of a generation, such as 3 or -1"
bool generation_from_text(int64_t *out, const char *text);

bool utf8_valid(ztfs_bytes text);

/* The length of the valid UTF-8 character that `text` starts with, or 0. */
size_t utf8_next(ztfs_bytes text, int32_t *code_point);

/* Makes room for one more element at `*array`, which is from malloc. False without memory. */
bool array_grow(void *array, size_t *capacity, size_t count, size_t element_size);

/* Loops over short transfers and EINTR. -1 sets errno, to EIO at an early end of file. */
int pread_all(int fd, void *out, size_t length, uint64_t offset);
int pwrite_all(int fd, const void *bytes, size_t length, uint64_t offset);

/* Starts a thread that leaves signals to the program's own threads. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Calls the callback if there is one, and fails with ECANCELED when it says so. */
int progress_report(const ztfs_progress *progress, uint64_t done, uint64_t total,
                    ztfs_error *error);
