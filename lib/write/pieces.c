#include "pieces.h"

#include "encoding/cbor.h"
#include "plan.h"

static int compare_shards(ztfs_bytes a, ztfs_bytes b)
{
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return a.size == 0 ? 0 : memcmp(a.data, b.data, a.size);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    int order = compare_shards(a->shard, b->shard);
    if (order == 0)
        order = (a->offset > b->offset) - (a->offset < b->offset);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static struct piece piece_of(ztfs_bytes part)
{
    struct piece piece = {0};
    piece.shard = zt_part_place(part, &piece.offset, &piece.length);
    piece.new_offset = piece.offset;
    return piece;
}

static void put_pieces(struct buffer *list, ztfs_bytes manifest, size_t age)
{
    ztfs_bytes key, object, part;
    struct cbor_items objects = cbor_items(cbor_get(manifest, "objects"));
    while (cbor_next_entry(&objects, &key, &object)) {
        struct cbor_items parts = cbor_items(cbor_get(object, "parts"));
        while (cbor_next_entry(&parts, &key, &part)) {
            struct piece piece = piece_of(part);
            piece.least_age = piece.greatest_age = age;
            buffer_put(list, &piece, sizeof piece);
        }
    }
}

int pieces_list(struct pieces *out, const struct zt_generation *generations, size_t count,
                ztfs_error *error)
{
    struct buffer found = {0};
    for (size_t age = 0; age < count; age++)
        put_pieces(&found, zt_manifest_of(&generations[age]), age);
    if (found.failed) {
        buffer_free(&found);
        return fail_memory(error);
    }
    struct piece *list = (struct piece *)found.data;
    size_t total = found.size / sizeof *list, distinct = 0;
    if (total > 0)
        qsort(list, total, sizeof *list, compare_pieces);
    for (size_t i = 0; i < total; i++) {
        if (distinct == 0 || compare_pieces(&list[distinct - 1], &list[i]) != 0)
            list[distinct++] = list[i];
        struct piece *piece = &list[distinct - 1];
        piece->least_age = min_u64(piece->least_age, list[i].least_age);
        piece->greatest_age = max_u64(piece->greatest_age, list[i].greatest_age);
    }
    *out = (struct pieces){list, distinct};
    return 0;
}

struct pieces pieces_in(struct pieces all, ztfs_bytes shard)
{
    while (all.count > 0 && compare_shards(all.list->shard, shard) != 0)
        all.list++, all.count--;
    size_t count = 0;
    while (count < all.count && compare_shards(all.list[count].shard, shard) == 0)
        count++;
    return (struct pieces){all.list, count};
}

uint64_t pieces_room(struct pieces pieces)
{
    uint64_t room = 0;
    for (size_t i = 0; i < pieces.count; i++)
        room += align_up(pieces.list[i].length, ZT_ALIGNMENT);
    return room;
}

uint64_t pieces_room_of_object(ztfs_bytes entry)
{
    uint64_t room = 0;
    ztfs_bytes key, part;
    struct cbor_items parts = cbor_items(cbor_get(entry, "parts"));
    while (cbor_next_entry(&parts, &key, &part))
        room += align_up(piece_of(part).length, ZT_ALIGNMENT);
    return room;
}

/* A commit's manifest follows its last blob, and may fill a gap of just the size of padding. */
static bool starts_with_manifest(int fd, uint64_t gap)
{
    uint8_t first;
    return fd >= 0 && pread_all(fd, &first, 1, align_up(gap, ZT_ALIGNMENT)) == 0 && first != 0;
}

static uint64_t dead_between(int fd, uint64_t start, uint64_t end)
{
    bool padding =
        end <= align_up(start, ZT_ALIGNMENT) ||
        (end == align_up(start, ZT_CANONICAL_ALIGNMENT) && !starts_with_manifest(fd, start));
    return padding ? 0 : end - start;
}

uint64_t pieces_dead_bytes(struct pieces pieces, int fd, uint64_t end)
{
    uint64_t dead = 0, reached = ZT_MAGIC_SIZE;
    for (size_t i = 0; i < pieces.count; i++) {
        dead += dead_between(fd, reached, pieces.list[i].offset);
        reached = max_u64(reached, pieces.list[i].offset + pieces.list[i].length);
    }
    return dead + dead_between(fd, reached, end);
}

/* ---- Relocating. A later entry of a map replaces an earlier one, and the others stay. ------- */

typedef void relocator(struct buffer *out, ztfs_bytes value, struct pieces pieces);

static void put_each(struct buffer *out, ztfs_bytes owner, const char *name, relocator *put,
                     struct pieces pieces)
{
    cbor_put_string(out, name);
    size_t start = out->size;
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(cbor_get(owner, name));
         cbor_next_entry(&items, &key, &value);) {
        cbor_put_value(out, key);
        size_t entry = out->size;
        cbor_put_entries(out, value);
        put(out, value, pieces);
        cbor_end_map(out, entry);
    }
    cbor_end_map(out, start);
}

static void put_place(struct buffer *out, ztfs_bytes part, struct pieces pieces)
{
    struct piece wanted = piece_of(part);
    const struct piece *piece =
        bsearch(&wanted, pieces.list, pieces.count, sizeof wanted, compare_pieces);
    cbor_put_string(out, "blob");
    cbor_put_uints(out, (uint64_t[]){piece->new_offset, piece->length}, 2);
    if (piece->new_shard) {
        cbor_put_string(out, "shard");
        cbor_put_string(out, piece->new_shard);
    }
}

static void put_parts(struct buffer *out, ztfs_bytes object, struct pieces pieces)
{
    put_each(out, object, "parts", put_place, pieces);
}

int pieces_relocate(struct buffer *out, ztfs_bytes manifest, struct pieces pieces,
                    ztfs_bytes shard_table, ztfs_error *error)
{
    out->size = 0;
    manifest_put_entries_except(out, manifest, "shards");
    if (cbor_items(shard_table).count > 0) {
        cbor_put_string(out, "shards");
        cbor_put_value(out, shard_table);
    }
    put_each(out, manifest, "objects", put_parts, pieces);
    cbor_end_map(out, 0);
    return out->failed ? fail_memory(error) : 0;
}
