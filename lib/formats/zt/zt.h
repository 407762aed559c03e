/*
 * The .zt v2 container, as its reader and its writer both know it. Integers are little-endian.
 *
 *   0          magic
 *   4096 * k   blobs, with zeros between them: the parts' bytes, and a CBOR manifest
 *   end - 40   footer: manifest offset, length and XXH3 (u64), version and reserved (u32), magic
 *
 * An append adds blobs, a manifest and a footer. So a file is a series of generations, each of
 * which ends with its footer, and only the last one counts. A data shard's footer names no
 * manifest.
 */
#pragma once

#include "model/rules.h"
#include "storage/storage.h"

#define ZT_MAGIC "\x89ZT2\r\n\x1a\n"
#define ZT_V1_MAGIC "ZTEN1000"
#define ZT_MAGIC_SIZE 8
#define ZT_FOOTER_SIZE 40
#define ZT_VERSION 2
#define ZT_ALIGNMENT 4096            /* of every blob, and the least offset of one */
#define ZT_CANONICAL_ALIGNMENT 65536 /* the same in canonical form */
#define ZT_MAX_NAME MAX_NAME_BYTES   /* bytes of an object's name, a role or an attribute's key */
#define ZT_MAX_SHARD_NAME 64

/*
 * Seekable zstd: independent frames with checksums, all but the last of one decoded size, and then
 *
 *   u32 SKIPPABLE_MAGIC, u32 size of what follows
 *   for each frame: u32 stored size, u32 decoded size, and u32 checksum if the descriptor says so
 *   u32 number of frames, u8 descriptor, u32 TABLE_MAGIC
 */
#define ZT_SEEKABLE_MAX_FRAME (16 * MIB) /* decoded */
#define ZT_SEEKABLE_SKIPPABLE_MAGIC UINT32_C(0x184D2A5E)
#define ZT_SEEKABLE_TABLE_MAGIC UINT32_C(0x8F92EAB1)
#define ZT_SEEKABLE_HEADER_SIZE 8
#define ZT_SEEKABLE_FOOTER_SIZE 9
#define ZT_SEEKABLE_HAS_CHECKSUMS 0x80

/* Errors here give the cause alone, with EINVAL; the caller names the file. */

/* ---- Footers and generations --------------------------------------------------------------- */

/* All zero in a data shard. */
struct zt_footer {
    uint64_t manifest_offset;
    uint64_t manifest_length;
    uint64_t manifest_hash;
};

/* Checks the magic and the version, and nothing else. */
int zt_footer_decode(struct zt_footer *out, const uint8_t bytes[ZT_FOOTER_SIZE], ztfs_error *error);
void zt_footer_encode(uint8_t out[ZT_FOOTER_SIZE], const struct zt_footer *footer);

struct zt_generation {
    uint64_t end; /* just past its footer */
    uint8_t footer_bytes[ZT_FOOTER_SIZE];
    struct zt_footer footer;
    ztfs_buffer manifest; /* a validated copy; of size 0 in a data shard */
    uint64_t used;        /* where the last of the manifest and its local blobs ends */
};

/*
 * Reads the generation that ends at offset `end` of `file`, applying every rule that needs no shard
 * and no tensor's bytes. A wrong footer or manifest hash fails before any allocation.
 */
int zt_generation_read(struct zt_generation *out, const struct file *file, uint64_t end,
                       ztfs_error *error);
void zt_generation_free(struct zt_generation *generation);

#define AUTO_GENERATION __attribute__((cleanup(zt_generation_free)))

static inline ztfs_bytes zt_manifest_of(const struct zt_generation *generation)
{
    return (ztfs_bytes){generation->manifest.data, generation->manifest.size};
}

/* Where a valid manifest's entry for a part puts it. Gives its shard's name, which may be absent.
 */
ztfs_bytes zt_part_place(ztfs_bytes part, uint64_t *offset, uint64_t *length);

/* The generation that a parsed model shows. All zero unless that is a .zt v2 file. */
struct zt_root {
    ztfs_bytes manifest; /* validated; empty in a data shard */
    uint8_t footer[ZT_FOOTER_SIZE];
    uint64_t end; /* just past that */
    const struct zt_file *files;
    ztfs_model *coded; /* in a delta: the tensors that cannot be read without its base */
};

const struct zt_root *zt_root_of(const ztfs_model *model);

/* As zt_parse(), for the generation that ends at `end`. */
int zt_parse_generation(ztfs_model *model, struct file *file, uint64_t end, ztfs_error *error);

/* ---- A model's other files ----------------------------------------------------------------- */

/*
 * Each is an object of this layout with one part, named by the prefix and its path, so all that
 * keeps a tensor keeps it too. The attribute "removed" says that the model has no such file.
 */
#define ZT_FILE_LAYOUT "ztfs.file/1"
#define ZT_FILE_PREFIX "ztfs.file/"
#define ZT_MAX_FILES 10000

struct zt_file {
    const char *path;
    const ztfs_part *part; /* NULL if it is removed */
    const struct zt_file *next;
};

/* Whether it is relative, and no name in it starts with a dot. So it cannot lead out of a folder.
 */
bool zt_is_file_path(const char *path);

/* The path that an object's name gives, and that of an object which is a file; or NULL. */
const char *zt_file_path(const char *name);
const char *zt_file_of(const ztfs_object *object);

bool zt_file_is_removed(ztfs_bytes attributes);

/* ---- Names --------------------------------------------------------------------------------- */

int zt_check_shard_name(ztfs_bytes name, ztfs_error *error);

/* ---- Storage ------------------------------------------------------------------------------- */

/* Whether the storage is one seekable zstd blob, which is then its raw `inner`. */
bool zt_is_seekable(const ztfs_storage *storage);
