/*
 * The search runs backwards for footers. A tensor may hold a .zt, even an earlier copy of this very
 * file, whose footer then names a true manifest. But there it is displaced: only a footer that
 * follows the manifest it names, with nothing but padding between them, ends a generation.
 */
#include "history.h"

#include "encoding/cbor.h"

#define RECORD_KEY "ztfs.generation"
#define WINDOW_SIZE (64 * KIB)
#define MAX_NUMBER (UINT64_C(1) << 52) /* counting on from here stays exact, also in JSON */

/* ---- Records ------------------------------------------------------------------------------- */

void zt_put_record(struct buffer *out, const struct zt_record *record)
{
    cbor_put_string(out, RECORD_KEY);
    size_t start = out->size;
    cbor_put_string(out, "offset");
    cbor_put_uint(out, record->offset);
    if (record->time > 0) {
        cbor_put_string(out, "time");
        cbor_put_uint(out, record->time);
    }
    if (record->is_oldest) {
        cbor_put_string(out, "number");
        cbor_put_uint(out, record->number);
    }
    if (record->retracts) {
        cbor_put_string(out, "retracts");
        cbor_put_bool(out, true);
    }
    cbor_end_map(out, start);
}

int zt_replace_record(struct buffer *out, ztfs_bytes manifest, const struct zt_record *record,
                      ztfs_error *error)
{
    out->size = 0;
    cbor_put_entries(out, manifest);
    zt_put_record(out, record);
    cbor_end_map(out, 0);
    return out->failed ? fail_memory(error) : 0;
}

static struct zt_record record_of(const struct zt_generation *generation)
{
    ztfs_bytes map = cbor_get(zt_manifest_of(generation), RECORD_KEY);
    struct zt_record record = {.offset = generation->footer.manifest_offset};
    uint64_t offset, number;
    if (!cbor_uint(cbor_get(map, "offset"), &offset) || offset != record.offset)
        return record;
    cbor_uint(cbor_get(map, "time"), &record.time);
    cbor_bool(cbor_get(map, "retracts"), &record.retracts);
    record.is_oldest = cbor_uint(cbor_get(map, "number"), &number) && number <= MAX_NUMBER;
    record.number = record.is_oldest ? number : 0;
    return record;
}

/* ---- Searching. These return 1 once a generation is found. --------------------------------- */

struct search {
    struct file *file;
    struct zt_generation found;
    uint64_t hash_budget; /* true manifests do not overlap, so they cannot use it up */
};

/* Returns 1 if nothing but zeros lie between the two. */
static int follows_its_manifest(const struct zt_footer *footer, const struct file *file,
                                uint64_t offset, ztfs_error *error)
{
    if (footer->manifest_length == 0 ||
        !range_within(footer->manifest_offset, footer->manifest_length, offset))
        return 0;
    static const uint8_t zeros[512];
    uint8_t gap[sizeof zeros];
    for (uint64_t start = footer->manifest_offset + footer->manifest_length; offset > start;) {
        size_t size = min_u64(sizeof gap, offset - start);
        offset -= size;
        if (file_read(file, gap, offset, size, error) < 0)
            return -1;
        if (memcmp(gap, zeros, size) != 0)
            return 0;
    }
    return 1;
}

static int try_footer(struct search *search, uint64_t end, ztfs_error *error)
{
    struct file *file = search->file;
    struct zt_footer footer;
    uint8_t bytes[ZT_FOOTER_SIZE];
    if (end < ZT_ALIGNMENT + sizeof bytes)
        return 0;
    if (file_read(file, bytes, end - sizeof bytes, sizeof bytes, error) < 0)
        return -1;
    int follows = zt_footer_decode(&footer, bytes, error) == 0
                      ? follows_its_manifest(&footer, file, end - sizeof bytes, error)
                      : 0;
    if (follows <= 0)
        return follows;
    if (footer.manifest_length > search->hash_budget)
        return fail(error, EINVAL, "%s: too many false footers to search on", file->path);
    search->hash_budget -= footer.manifest_length;
    if (zt_generation_read(&search->found, file, end, error) == 0)
        return 1;
    return error->code == ENOMEM ? -1 : 0;
}

/* Tries the footers whose magic starts in the window, last first. */
static int search_window(struct search *search, uint64_t start, size_t size, uint64_t limit,
                         ztfs_error *error)
{
    uint8_t bytes[WINDOW_SIZE + ZT_MAGIC_SIZE];
    if (file_read(search->file, bytes, start, min_u64(size + ZT_MAGIC_SIZE, limit - start), error) <
        0)
        return -1;
    for (const uint8_t *hit; (hit = memrchr(bytes, ZT_MAGIC[0], size));) {
        size = hit - bytes;
        uint64_t end = start + size + ZT_MAGIC_SIZE;
        if (end <= limit && memcmp(hit, ZT_MAGIC, ZT_MAGIC_SIZE) == 0) {
            int result = try_footer(search, end, error);
            if (result != 0)
                return result;
        }
    }
    return 0;
}

static int search_gap(struct search *search, uint64_t start, uint64_t limit, ztfs_error *error)
{
    int result = 0;
    for (uint64_t end = limit; end > start && result == 0;) {
        uint64_t size = min_u64(WINDOW_SIZE, end - start);
        end -= size;
        result = search_window(search, end, size, limit, error);
    }
    return result;
}

struct taken_range {
    uint64_t offset, length;
};

static int compare_ranges(const void *a, const void *b)
{
    const struct taken_range *left = a, *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static void put_local_blobs(struct buffer *list, ztfs_bytes manifest)
{
    ztfs_bytes key, object, part;
    struct cbor_items objects = cbor_items(cbor_get(manifest, "objects"));
    while (cbor_next_entry(&objects, &key, &object)) {
        struct cbor_items parts = cbor_items(cbor_get(object, "parts"));
        while (cbor_next_entry(&parts, &key, &part)) {
            struct taken_range blob;
            if (zt_part_place(part, &blob.offset, &blob.length).size == 0 && blob.length > 0)
                buffer_put(list, &blob, sizeof blob);
        }
    }
}

/* Replaces what was found by the generation before it. Its own blobs hold none, and are not read.
 */
static int search_earlier(struct search *search, ztfs_error *error)
{
    AUTO_BUFFER struct buffer list = {0};
    uint64_t end = search->found.footer.manifest_offset;
    put_local_blobs(&list, zt_manifest_of(&search->found));
    zt_generation_free(&search->found);
    if (list.failed)
        return fail_memory(error);
    struct taken_range *blobs = (struct taken_range *)list.data;
    size_t count = list.size / sizeof *blobs;
    if (count > 0)
        qsort(blobs, count, sizeof *blobs, compare_ranges);

    int result = 0;
    while (count-- > 0 && result == 0) {
        result = search_gap(search, blobs[count].offset + blobs[count].length, end, error);
        end = min_u64(end, blobs[count].offset);
    }
    return result != 0 ? result : search_gap(search, ZT_ALIGNMENT, end, error);
}

int zt_last_generation(struct zt_generation *out, struct file *file, ztfs_error *error)
{
    struct search search = {file, .hash_budget = 4 * file->size};
    int result = search_gap(&search, ZT_ALIGNMENT, file->size, error);
    if (result == 0)
        result = fail(error, ENOENT, "%s: no whole generation", file->path);
    if (file_check(file, error) < 0 || result < 0) {
        zt_generation_free(&search.found);
        return -1;
    }
    *out = search.found;
    return 0;
}

/* ---- Listing ------------------------------------------------------------------------------- */

static int list_generations(struct buffer *list, struct search *search, size_t limit,
                            ztfs_error *error)
{
    struct file *file = search->file;
    if (zt_generation_read(&search->found, file, file->size, error) < 0)
        return fail_within(error, "%s", file->path);
    const struct zt_summary newest = {record_of(&search->found), search->found.end};
    int result = 1;
    for (size_t retractions = 0; result > 0; result = search_earlier(search, error)) {
        struct zt_summary summary = {record_of(&search->found), search->found.end};
        if (summary.record.retracts)
            retractions++;
        else if (retractions > 0)
            retractions--;
        else
            buffer_put(list, &summary, sizeof summary);
        if (summary.record.is_oldest || list->size / sizeof summary == limit)
            break;
    }
    if (list->size == 0) /* what it went back to is damaged */
        buffer_put(list, &newest, sizeof newest);
    return result < 0 ? -1 : list->failed ? fail_memory(error) : 0;
}

int zt_history_read(struct zt_history *out, struct file *file, size_t limit, ztfs_error *error)
{
    struct search search = {file, .hash_budget = 4 * file->size};
    struct buffer list = {0};
    int result = list_generations(&list, &search, limit, error);
    zt_generation_free(&search.found);
    if (file_check(file, error) < 0 || result < 0) {
        buffer_free(&list);
        return -1;
    }
    *out = (struct zt_history){(struct zt_summary *)list.data, list.size / sizeof *out->list};
    for (size_t age = out->count - 1; age-- > 0;)
        out->list[age].record.number = out->list[age + 1].record.number + 1;
    return 0;
}

int zt_history_find(uint64_t *end, struct file *file, int64_t wanted, ztfs_error *error)
{
    struct zt_history history;
    uint64_t age = -(uint64_t)wanted;
    if (zt_history_read(&history, file, wanted < 0 ? age + 1 : SIZE_MAX, error) < 0)
        return -1;
    AUTO_FREE struct zt_summary *list = history.list;
    uint64_t newest = list[0].record.number, oldest = list[history.count - 1].record.number;
    if (wanted >= 0)
        age = newest - (uint64_t)wanted; /* wraps around for one that is yet to come */
    if (age < history.count) {
        *end = list[age].end;
        return 0;
    }
    if (history.count == 1)
        return fail(error, ENOENT, "%s: has only one generation, number %" PRIu64, file->path,
                    newest);
    return fail(error, ENOENT,
                "%s: has no generation %" PRId64 "; it has those from %" PRIu64 " to %" PRIu64 "%s",
                file->path, wanted, oldest, newest,
                oldest > 0 ? ", and compacting has dropped the earlier ones" : "");
}
