/* Zip archives, the container of .npz and of PyTorch files. */
#pragma once

#include "model/builder.h"

struct zip_member {
    ztfs_bytes name;      /* in the file's mapping */
    uint64_t header;      /* the offset of its local header */
    uint64_t offset;      /* and of its bytes */
    uint64_t stored_size; /* within the file */
    uint64_t size;        /* decoded */
    uint32_t crc;
    uint16_t method;
    bool encrypted;
};

struct zip {
    struct file *file;
    struct zip_member *members; /* in the order of their bytes, which do not overlap */
    size_t count;
    uint64_t end; /* other archives, or anything else, may follow */
};

/* Whether the file starts as an archive does, an empty one included. */
bool zip_recognize(const struct file *file);

/* Reads the first directory into a zeroed `zip`, which needs zip_close() also after a failure. */
int zip_open(struct zip *zip, struct file *file, ztfs_error *error);
void zip_close(struct zip *zip);

#define AUTO_ZIP __attribute__((cleanup(zip_close)))

/* Why the member cannot be decoded, as in "encrypted", or NULL if it can. */
const char *zip_obstacle(const struct zip_member *member);

/* Whether its bytes lie in the file as they are. */
bool zip_is_stored(const struct zip_member *member);

/* Decodes the member's first `length` bytes, at most its size, with no cache and no checksum. */
int zip_read_start(const struct zip *zip, const struct zip_member *member, void *out, size_t length,
                   ztfs_error *error);

/* The member's decoded bytes, which outlive `zip`. With `checked`, its CRC is declared. */
ztfs_storage *zip_storage(ztfs_model *model, const struct zip *zip, const struct zip_member *member,
                          bool checked, ztfs_error *error);
