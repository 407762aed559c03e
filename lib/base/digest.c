#include "digest.h"

#include <nettle/sha2.h>
#include <pthread.h>
#include <stdio.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef ZTFS_WITH_ZIP
#include <libdeflate.h>
#endif

/* An xxhash that was built with it picks the widest vectors of this processor. */
extern XXH_errorcode XXH3_64bits_update_dispatch(XXH3_state_t *, const void *, size_t)
    __attribute__((weak));
extern XXH64_hash_t XXH3_64bits_dispatch(const void *, size_t) __attribute__((weak));

static const struct {
    const char *name;
    size_t size;
} algorithms[] = {
    [DIGEST_XXH3] = {"xxh3", 8},
    [DIGEST_SHA256] = {"sha256", 32},
    [DIGEST_CRC32C] = {"crc32c", 4},
    [DIGEST_CRC32] = {"crc32", 4},
};

static const char hex_digits[16] = {'0', '1', '2', '3', '4', '5', '6', '7',
                                    '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};

static bool parse_hex(uint8_t *out, const uint8_t *digits, size_t size)
{
    for (size_t i = 0; i < 2 * size; i++) {
        bool upper = digits[i] >= 'A' && digits[i] <= 'F';
        const char *digit = memchr(hex_digits, upper ? digits[i] | 0x20 : digits[i], 16);
        if (!digit)
            return false;
        out[i / 2] = (uint8_t)(out[i / 2] << 4 | (digit - hex_digits));
    }
    return true;
}

bool digest_parse(struct digest *out, ztfs_bytes text)
{
    /* No format spells a zip file's CRC-32, which not every build can compute. */
    for (enum digest_algorithm algorithm = 0; algorithm < DIGEST_CRC32; algorithm++) {
        const char *name = algorithms[algorithm].name;
        size_t colon = strlen(name), size = algorithms[algorithm].size;
        if (text.size == colon + 1 + 2 * size && bytes_start_with(text, name) &&
            text.data[colon] == ':') {
            *out = (struct digest){.algorithm = algorithm};
            return parse_hex(out->value, text.data + colon + 1, size);
        }
    }
    return false;
}

void digest_format(char out[DIGEST_TEXT_SIZE], const struct digest *digest)
{
    char *next = out + snprintf(out, DIGEST_TEXT_SIZE, "%s:", algorithms[digest->algorithm].name);
    for (size_t i = 0; i < algorithms[digest->algorithm].size; i++) {
        *next++ = hex_digits[digest->value[i] >> 4];
        *next++ = hex_digits[digest->value[i] & 15];
    }
    *next = '\0';
}

static struct digest digest_of_number(enum digest_algorithm algorithm, uint64_t number)
{
    struct digest digest = {.algorithm = algorithm};
    for (size_t i = algorithms[algorithm].size; i-- > 0; number >>= 8)
        digest.value[i] = (uint8_t)number;
    return digest;
}

struct digest digest_of_crc(enum digest_algorithm algorithm, uint32_t crc)
{
    return digest_of_number(algorithm, crc);
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return a->algorithm == b->algorithm && memcmp(a->value, b->value, sizeof a->value) == 0;
}

#define CRC32C_POLYNOMIAL UINT32_C(0x82f63b78) /* Castagnoli's, reflected */

static uint32_t crc32c_table[256];

static void fill_crc32c_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
        crc32c_table[byte] = crc;
    }
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_words(uint64_t crc, const uint8_t *bytes,
                                                               size_t length)
{
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        crc = __builtin_ia32_crc32di(crc, word);
    }
    return (uint32_t)crc;
}
#endif

static uint32_t crc32c(uint32_t crc, const uint8_t *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc32c_table);
    size_t done = 0;
    crc = ~crc;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) {
        done = length - length % sizeof(uint64_t);
        crc = crc32c_words(crc, bytes, done);
    }
#endif
    for (; done < length; done++)
        crc = crc >> 8 ^ crc32c_table[(crc ^ bytes[done]) & 0xff];
    return ~crc;
}

struct hasher {
    union {
        XXH3_state_t xxh3;
        struct sha256_ctx sha256;
        uint32_t crc;
    };
    enum digest_algorithm algorithm;
};

struct hasher *hasher_new(enum digest_algorithm algorithm)
{
    struct hasher *hasher = aligned_alloc(_Alignof(struct hasher), sizeof *hasher);
    if (!hasher)
        return NULL;
    memset(hasher, 0, sizeof *hasher);
    hasher->algorithm = algorithm;
    if (algorithm == DIGEST_XXH3)
        XXH3_64bits_reset(&hasher->xxh3);
    else if (algorithm == DIGEST_SHA256)
        sha256_init(&hasher->sha256);
    return hasher;
}

void hasher_update(struct hasher *hasher, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    switch (hasher->algorithm) {
    case DIGEST_XXH3:
        if (XXH3_64bits_update_dispatch)
            XXH3_64bits_update_dispatch(&hasher->xxh3, bytes, length);
        else
            XXH3_64bits_update(&hasher->xxh3, bytes, length);
        break;
    case DIGEST_SHA256:
        sha256_update(&hasher->sha256, length, bytes);
        break;
    case DIGEST_CRC32C:
        hasher->crc = crc32c(hasher->crc, bytes, length);
        break;
    case DIGEST_CRC32:
#ifdef ZTFS_WITH_ZIP
        hasher->crc = libdeflate_crc32(hasher->crc, bytes, length);
#endif
        break;
    }
}

struct digest hasher_finish(struct hasher *hasher)
{
    if (hasher->algorithm == DIGEST_XXH3)
        return digest_of_number(DIGEST_XXH3, XXH3_64bits_digest(&hasher->xxh3));
    if (hasher->algorithm != DIGEST_SHA256)
        return digest_of_number(hasher->algorithm, hasher->crc);
    struct digest digest = {.algorithm = DIGEST_SHA256};
    sha256_digest(&hasher->sha256, sizeof digest.value, digest.value);
    return digest;
}

uint64_t xxh3_of(ztfs_bytes bytes)
{
    return (XXH3_64bits_dispatch ? XXH3_64bits_dispatch : XXH3_64bits)(bytes.data, bytes.size);
}
