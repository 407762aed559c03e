/* The digests and checksums that formats carry, behind one streaming interface. */
#pragma once

#include "util.h"

enum digest_algorithm {
    DIGEST_XXH3,
    DIGEST_SHA256,
    DIGEST_CRC32C,
    DIGEST_CRC32, /* only in a build that reads zip files */
};

#define DIGEST_TEXT_SIZE 72

struct digest {
    enum digest_algorithm algorithm;
    uint8_t value[32]; /* big-endian, as it is printed; the rest is zero */
};

/* Parses "<algorithm>:<hex>". False for an unknown algorithm or the wrong digits. */
bool digest_parse(struct digest *out, ztfs_bytes text);
void digest_format(char out[DIGEST_TEXT_SIZE], const struct digest *digest);
struct digest digest_of_crc(enum digest_algorithm algorithm, uint32_t crc);
bool digest_equal(const struct digest *a, const struct digest *b);

struct hasher;

/* NULL without memory. Release it with free(). */
struct hasher *hasher_new(enum digest_algorithm algorithm);
void hasher_update(struct hasher *hasher, const void *bytes, size_t length);
struct digest hasher_finish(struct hasher *hasher);

uint64_t xxh3_of(ztfs_bytes bytes);
