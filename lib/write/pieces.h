/* The ranges of files that manifests refer to, and the same manifests once those have moved. */
#pragma once

#include "buffer.h"
#include "formats/zt/zt.h"

struct piece {
    ztfs_bytes shard; /* its name as a CBOR item; absent for the manifest's own file */
    uint64_t offset, length;
    size_t least_age, greatest_age; /* of the generations that refer to it; the newest has 0 */

    const char *new_shard; /* NULL while it stays in the same file */
    uint64_t new_offset;
};

/* Distinct, and in order of shard and offset. */
struct pieces {
    struct piece *list;
    size_t count;
};

/* Lists the blobs of valid manifests, which come newest first. Free `out->list`. */
int pieces_list(struct pieces *out, const struct zt_generation *generations, size_t count,
                ztfs_error *error);

/* Those of one file, within the same list. */
struct pieces pieces_in(struct pieces all, ztfs_bytes shard);

/* What they take when packed, each from a multiple of 4096. */
uint64_t pieces_room(struct pieces pieces);
uint64_t pieces_room_of_object(ztfs_bytes entry);

/*
 * The bytes before `end`, in one file, that are neither these pieces nor what may be padding. With
 * the file's descriptor, and not -1, it reads each gap that could be padding or an old manifest.
 */
uint64_t pieces_dead_bytes(struct pieces pieces, int fd, uint64_t end);

/* Puts the manifest with each blob in its new place, and with the shard table if that has entries.
 */
int pieces_relocate(struct buffer *out, ztfs_bytes manifest, struct pieces pieces,
                    ztfs_bytes shard_table, ztfs_error *error);
