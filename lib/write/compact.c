/*
 * Every commit appends a whole manifest, so n commits would take space for n squared entries.
 * Compacting copies the most recent generations, at least two for undo's sake, to a new file:
 *
 *      [ blobs of the oldest | manifest | footer ] [ new blobs of the next | manifest | footer ]
 * ...
 *
 * That is locked and synced, and then renamed over the target. The old file is never written to,
 * so a crash leaves one or the other, and whoever has it open reads on. Blobs are copied as they
 * are stored, with their digests, so unknown encodings survive and damage stays visible.
 */
#include "encoding/cbor.h"
#include "formats/zt/manifest.h"
#include "io/file_digest.h"
#include "lock.h"
#include "pieces.h"
#include "shards.h"
#include "target.h"

#include <fcntl.h>

/* So many dead bytes are left alone even in a tiny file. */
#define SLACK (8 * MIB)
#define COPY_STEP (8 * MIB) /* between reports of progress */

#define MIN_KEPT 2
/* The manifests that are kept are in memory together. */
#define MAX_KEPT 1000
#define MAX_KEPT_BYTES (64 * MIB)

struct compaction {
    ztfs_target *target;
    const ztfs_progress *progress;
    uint64_t done, total;

    struct zt_history history;
    struct zt_generation *kept; /* the first of those, newest first */
    size_t kept_count;
    struct pieces pieces, local;
    struct shards shards;
    struct buffer shard_table; /* empty while the shards stay as they are */
    struct draft root;
    struct buffer manifest;
    bool published;
};

static void keep_only(struct compaction *compaction, size_t count)
{
    while (compaction->kept_count > count)
        zt_generation_free(&compaction->kept[--compaction->kept_count]);
}

static void compaction_end(struct compaction *compaction)
{
    shards_close(&compaction->shards, compaction->published);
    draft_close(&compaction->root);
    keep_only(compaction, 0);
    free(compaction->kept);
    free(compaction->history.list);
    free(compaction->pieces.list);
    buffer_free(&compaction->shard_table);
    buffer_free(&compaction->manifest);
}

#define AUTO_COMPACTION __attribute__((cleanup(compaction_end)))

/* ---- What is kept -------------------------------------------------------------------------- */

static int list_pieces(struct compaction *compaction, ztfs_error *error)
{
    free(compaction->pieces.list);
    compaction->pieces = (struct pieces){0};
    if (pieces_list(&compaction->pieces, compaction->kept, compaction->kept_count, error) < 0)
        return -1;
    compaction->local = pieces_in(compaction->pieces, (ztfs_bytes){0});
    compaction->total = pieces_room(compaction->local);
    return 0;
}

static int read_kept(struct compaction *compaction, struct file *file, size_t most,
                     ztfs_error *error)
{
    most = min_u64(most, compaction->history.count);
    if (!(compaction->kept = calloc(most, sizeof *compaction->kept)))
        return fail_memory(error);
    uint64_t bytes = 0;
    for (size_t age = 0; age < most && (age < MIN_KEPT || bytes < MAX_KEPT_BYTES); age++) {
        struct zt_generation *generation = &compaction->kept[age];
        if (zt_generation_read(generation, file, compaction->history.list[age].end, error) < 0)
            return fail_within(error, "%s", file->path);
        compaction->kept_count++;
        bytes += generation->manifest.size;
    }
    return file_check(file, error);
}

/* Lists `listed` generations, which must be all if they are to be copied, and keeps `most`. */
static int survey(struct compaction *compaction, size_t listed, size_t most, ztfs_error *error)
{
    struct file *file;
    if (file_open_fd(&file, compaction->target->fd, compaction->target->path, error) < 0)
        return -1;
    bool done = zt_history_read(&compaction->history, file, listed, error) == 0 &&
                read_kept(compaction, file, most, error) == 0;
    file_close(file);
    return done ? list_pieces(compaction, error) : -1;
}

static uint64_t room_of_manifest(const struct compaction *compaction, size_t age)
{
    uint64_t size = compaction->kept[age].manifest.size + ZT_FOOTER_SIZE;
    return age == 0 ? size : align_up(size, ZT_ALIGNMENT);
}

static uint64_t size_of_copy(const struct compaction *compaction)
{
    uint64_t size = ZT_ALIGNMENT + pieces_room(compaction->local);
    for (size_t age = 0; age < compaction->kept_count; age++)
        size += room_of_manifest(compaction, age);
    return size;
}

/* Drops the oldest generations until the copy is no larger than that. */
static int keep_within(struct compaction *compaction, uint64_t budget, ztfs_error *error)
{
    AUTO_FREE uint64_t *room = calloc(compaction->kept_count, sizeof *room);
    if (!room)
        return fail_memory(error);
    for (size_t i = 0; i < compaction->local.count; i++) {
        const struct piece *piece = &compaction->local.list[i];
        room[piece->least_age] += align_up(piece->length, ZT_ALIGNMENT);
    }
    size_t count = compaction->kept_count;
    for (uint64_t size = size_of_copy(compaction); size > budget && count > MIN_KEPT; count--)
        size -= room[count - 1] + room_of_manifest(compaction, count - 1);
    keep_only(compaction, count);
    return list_pieces(compaction, error);
}

static uint64_t dead_bytes(const struct compaction *compaction)
{
    const ztfs_target *target = compaction->target;
    /* A larger manifest cannot pass for padding, so the many gaps of such a model are not read. */
    int fd = target->manifest.size < ZT_CANONICAL_ALIGNMENT ? target->fd : -1;
    return pieces_dead_bytes(compaction->local, fd,
                             target->status.st_size - ZT_FOOTER_SIZE - target->manifest.size);
}

/* ---- Copying ------------------------------------------------------------------------------- */

static int copy_piece(struct compaction *compaction, struct sink *sink, int fd, struct piece *piece,
                      ztfs_error *error)
{
    sink_align(sink, ZT_ALIGNMENT);
    piece->new_offset = sink->position;
    for (uint64_t done = 0; done < piece->length; done += COPY_STEP) {
        uint64_t length = min_u64(COPY_STEP, piece->length - done);
        compaction->done += length;
        if (sink_copy(sink, fd, piece->offset + done, length, error) < 0 ||
            progress_report(compaction->progress, compaction->done, compaction->total, error) < 0)
            return -1;
    }
    return 0;
}

/* Gives an empty draft what decides who may use the file that it is to replace. */
static int keep_access(const ztfs_target *target, int draft, int old, ztfs_error *error)
{
    if (!same_access(draft, old) && target_copy_access(target, draft, old, true, error) < 0)
        return fail_within(error, "%s", target->path);
    if (!same_access(draft, old))
        return fail(error, EPERM, "%s: this user cannot give a new file its owner, group and ACL",
                    target->path);
    return 0;
}

/* ---- Shards -------------------------------------------------------------------------------- */

/* A shard with a manifest is a model of its own, and what this root does not use is not dead. */
static bool is_worth_copying(const struct zt_shard *shard, struct pieces pieces)
{
    uint64_t end = shard->size - ZT_FOOTER_SIZE;
    ztfs_bytes last = file_peek(shard->file, end, ZT_FOOTER_SIZE);
    struct zt_footer footer;
    ztfs_error ignored;
    const struct piece *final = &pieces.list[pieces.count - 1];
    return zt_footer_decode(&footer, last.data, &ignored) == 0 && footer.manifest_length == 0 &&
           (pieces_dead_bytes(pieces, -1, end) > 0 || final->offset + final->length < end) &&
           pieces_room(pieces) + ZT_ALIGNMENT < shard->size;
}

/* The new shard gets a fresh digest, so the old one must deserve its own. */
static int check_shard(struct digest *stated, const struct zt_shard *shard, ztfs_error *error)
{
    struct digest actual;
    if (!zt_digest_parse(stated, shard->digest))
        return fail(error, EINVAL, "%s: its digest is of an unknown kind", shard->file->path);
    if (file_digest(&actual, shard->file, stated->algorithm, NULL, error) < 0)
        return -1;
    if (!digest_equal(&actual, stated))
        return fail(error, EIO, "%s: is damaged: it lacks the digest that its root states",
                    shard->file->path);
    return 0;
}

static int copy_shard(struct compaction *compaction, const struct zt_shard *old, size_t number,
                      ztfs_bytes entry, struct pieces pieces, ztfs_error *error)
{
    struct digest digest;
    int fd = file_descriptor(old->file, &(uint64_t){0}, old->size, error);
    if (fd < 0 || check_shard(&digest, old, error) < 0)
        return -1;
    struct shard *shard = shards_add(&compaction->shards, number, digest.algorithm, error);
    if (!shard || keep_access(compaction->target, shard->draft.fd, fd, error) < 0 ||
        container_begin(&shard->sink, error) < 0)
        return -1;
    compaction->total += pieces_room(pieces);
    for (size_t i = 0; i < pieces.count; i++) {
        pieces.list[i].new_shard = shard->label;
        if (copy_piece(compaction, &shard->sink, fd, &pieces.list[i], error) < 0)
            return -1;
    }
    if (file_check(old->file, error) < 0)
        return -1;
    return shard_end(shard, &compaction->shard_table, entry, error);
}

/* Makes the new table: without the shards that nothing uses, and with copies for wasteful ones. */
static int copy_shards(struct compaction *compaction, const struct zt_shard *shards,
                       ztfs_error *error)
{
    struct buffer *table = &compaction->shard_table;
    struct cbor_items entries = cbor_items(compaction->shards.taken);
    ztfs_bytes name, entry;
    for (size_t i = 0; cbor_next_entry(&entries, &name, &entry); i++) {
        struct pieces pieces = pieces_in(compaction->pieces, name);
        if (pieces.count == 0)
            continue;
        if (!is_worth_copying(&shards[i], pieces)) {
            cbor_put_value(table, name);
            cbor_put_value(table, entry);
        } else if (copy_shard(compaction, &shards[i], i + 1, entry, pieces, error) < 0) {
            return -1;
        }
    }
    cbor_end_map(table, 0);
    if (table->failed)
        return fail_memory(error);
    if (bytes_equal(buffer_bytes(table), compaction->shards.taken))
        table->size = 0;
    return 0;
}

static int compact_shards(struct compaction *compaction, ztfs_error *error)
{
    ztfs_target *target = compaction->target;
    ztfs_bytes table = cbor_get(target_manifest(target), "shards");
    ztfs_bytes oldest = zt_manifest_of(&compaction->kept[compaction->kept_count - 1]);
    /* Where another writer changed the table, one name may stand for two files. */
    if (table.size == 0 || !bytes_equal(table, cbor_get(oldest, "shards")))
        return 0;
    compaction->shards =
        (struct shards){.place = &target->place, .audience = {0600, ANY_GROUP}, .taken = table};

    ztfs_model *model = model_new(NULL, NULL, error);
    AUTO_MANIFEST struct zt_manifest manifest = {0};
    struct zt_generation generation;
    struct file *root;
    bool done = model && file_open_fd(&root, target->fd, target->path, error) == 0 &&
                model_add_file(model, root, error) == 0 &&
                zt_load(&manifest, &generation, model, root, error) == 0 &&
                zt_open_shards(model, root, &manifest, error) == 0 &&
                copy_shards(compaction, manifest.shards, error) == 0;
    ztfs_close(model);
    return done ? 0 : -1;
}

/* ---- The root ------------------------------------------------------------------------------ */

static int write_generation(struct compaction *compaction, struct sink *sink, size_t age,
                            ztfs_error *error)
{
    ztfs_target *target = compaction->target;
    for (size_t i = 0; i < compaction->local.count; i++) {
        struct piece *piece = &compaction->local.list[i];
        if (piece->greatest_age == age &&
            copy_piece(compaction, sink, target->fd, piece, error) < 0)
            return -1;
    }
    ztfs_bytes manifest = zt_manifest_of(&compaction->kept[age]);
    ztfs_bytes table = compaction->shard_table.size > 0 ? buffer_bytes(&compaction->shard_table)
                                                        : cbor_get(manifest, "shards");
    sink_align(sink, ZT_ALIGNMENT);
    struct zt_record record = compaction->history.list[age].record;
    record.offset = sink->position;
    record.is_oldest = age + 1 == compaction->kept_count;
    record.retracts = false;
    AUTO_BUFFER struct buffer moved = {0};
    if (pieces_relocate(&moved, manifest, compaction->pieces, table, error) < 0 ||
        zt_replace_record(&compaction->manifest, buffer_bytes(&moved), &record, error) < 0)
        return -1;
    return container_end(sink, buffer_bytes(&compaction->manifest), ZT_ALIGNMENT, error);
}

/* Says before the work, and not after it, that the rename would fail or part two names. */
static int check_replaceable(const ztfs_target *target, ztfs_error *error)
{
    struct glance name;
    if (glance_at(&name, target->place.directory, target->place.name, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, "%s", target->path);
    if (S_ISLNK(name.type))
        return fail(error, EMLINK, "%s: is a symbolic link", target->path);
    if (name.is_bound_file)
        return fail(error, EBUSY, "%s: is bind-mounted; mount its folder instead", target->path);
    return 0;
}

static int open_root(struct compaction *compaction, ztfs_error *error)
{
    ztfs_target *target = compaction->target;
    struct draft *root = &compaction->root;
    if (draft_open(root, &target->place, mode_for_any_group(target->status.st_mode), error) < 0 ||
        keep_access(target, root->fd, target->fd, error) < 0)
        return -1;
    uint64_t size = ZT_ALIGNMENT + pieces_room(compaction->local);
    if (reserve_room(root->fd, 0, size) < 0)
        return fail_errno(error, "%s: no room for a copy of %" PRIu64 " bytes", target->path, size);
    return lock_file(root->fd, target->path, error);
}

static int replace(struct compaction *compaction, ztfs_error *error)
{
    ztfs_target *target = compaction->target;
    if (open_root(compaction, error) < 0)
        return -1;
    struct sink sink = {.fd = compaction->root.fd, .path = target->path};
    if (container_begin(&sink, error) < 0)
        return -1;
    for (size_t age = compaction->kept_count; age-- > 0;)
        if (write_generation(compaction, &sink, age, error) < 0)
            return -1;
    /* Copying can take minutes, in which the name may have come to mean another file. */
    if (draft_sync(&compaction->root, error) < 0 ||
        shards_publish(&compaction->shards, error) < 0 || target_check(target, error) < 0 ||
        draft_publish(&compaction->root, target->place.name, true, error) < 0)
        return -1;
    compaction->published = true;

    close(target->fd);
    target->fd = compaction->root.fd;
    compaction->root.fd = -1;
    target_take_manifest(target, &compaction->manifest,
                         sink.position - ZT_FOOTER_SIZE - compaction->manifest.size);
    /* If the rename may be lost, so may every commit to the new file. */
    target->poisoned = destination_sync(&target->place, error) < 0;
    return target->poisoned ? -1 : target_check(target, error);
}

/* ---- Three reasons to do it ---------------------------------------------------------------- */

/* A file that was written in one go stays as it is, with the alignment that it was given. */
static bool would_shrink(const struct compaction *compaction)
{
    return size_of_copy(compaction) < (uint64_t)compaction->target->status.st_size &&
           (compaction->kept_count > 1 || dead_bytes(compaction) > 0);
}

int ztfs_compact(ztfs_target *target, const ztfs_progress *progress, ztfs_error *error)
{
    if (target_check(target, error) < 0)
        return -1;
    if (target->fd < 0)
        return 0;
    AUTO_COMPACTION struct compaction compaction = {target, .progress = progress};
    if (survey(&compaction, SIZE_MAX, MIN_KEPT, error) < 0 ||
        compact_shards(&compaction, error) < 0)
        return -1;
    if (compaction.shard_table.size == 0 && !would_shrink(&compaction))
        return 0;
    if (target->status.st_nlink > 1)
        return fail(error, EMLINK, "%s: has other hard links, so a copy would free no space",
                    target->path);
    return check_replaceable(target, error) < 0 ? -1 : replace(&compaction, error);
}

int target_unshare(ztfs_target *target, ztfs_error *error)
{
    if (target_check(target, error) < 0)
        return -1;
    if (target->fd < 0 || target->status.st_nlink == 1)
        return 0;
    AUTO_COMPACTION struct compaction compaction = {.target = target};
    if (survey(&compaction, SIZE_MAX, MAX_KEPT, error) < 0 || replace(&compaction, error) < 0)
        return fail_within(error, "cannot copy an overlay that has other hard links");
    return 0;
}

/* Manifests shrink a little as their offsets do, so they count for less than double. */
static uint64_t bound_of(const struct compaction *compaction)
{
    uint64_t manifests = 0;
    for (size_t age = 0; age < compaction->kept_count; age++)
        manifests += compaction->kept[age].manifest.size;
    return 2 * pieces_room(compaction->local) + manifests * 3 / 2 + SLACK;
}

/*
 * Sets `*budget` to the size that the copy may have, or to 0 if none is due. That is halfway to the
 * bound, since a copy that reached it would be due again at the next commit.
 */
static int find_budget(uint64_t *budget, ztfs_target *target, ztfs_error *error)
{
    AUTO_COMPACTION struct compaction least = {.target = target};
    if (survey(&least, MIN_KEPT, MIN_KEPT, error) < 0)
        return -1;
    uint64_t bound = bound_of(&least);
    bool is_due = (uint64_t)target->status.st_size > bound && dead_bytes(&least) > SLACK / 2;
    *budget = is_due ? (size_of_copy(&least) + bound) / 2 : 0;
    target->live_room = 0;
    for (size_t i = 0; i < least.local.count; i++)
        if (least.local.list[i].least_age == 0)
            target->live_room += align_up(least.local.list[i].length, ZT_ALIGNMENT);
    return 0;
}

/* Returns 1 if it was due, and is done. */
static int compact_if_due(ztfs_target *target, ztfs_error *error)
{
    uint64_t budget;
    if (find_budget(&budget, target, error) < 0)
        return -1;
    if (budget == 0)
        return 0;
    AUTO_COMPACTION struct compaction compaction = {.target = target};
    bool done = target_check(target, error) == 0 && check_replaceable(target, error) == 0 &&
                survey(&compaction, SIZE_MAX, MAX_KEPT, error) == 0 &&
                keep_within(&compaction, budget, error) == 0 && replace(&compaction, error) == 0;
    return done ? 1 : -1;
}

void target_tidy(ztfs_target *target, uint64_t dropped_room)
{
    target->live_room -= min_u64(dropped_room, target->live_room);
    target->compacted = 0;
    if (fstat(target->fd, &target->status) < 0 ||
        (uint64_t)target->status.st_size <=
            max_u64(2 * target->live_room + SLACK, target->retry_size))
        return;
    target->compacted = compact_if_due(target, &target->compaction_error);
    /* A failure may have copied much, so it must not be repeated at each commit. */
    target->retry_size = target->compacted < 0 ? target->status.st_size / 2 * 3 : 0;
}

int ztfs_target_compacted(const ztfs_target *target, ztfs_error *why)
{
    if (target->compacted >= 0)
        return target->compacted;
    *why = target->compaction_error;
    return fail_within(why, "cannot compact");
}
