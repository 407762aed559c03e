/*
 * The search runs backwards for footers. A tensor may hold a .zt, even an earlier copy of this very
 * file, whose footer then names a true manifest. But there it is displaced: only a footer that
 * follows the manifest it names, with nothing but padding between them, ends a generation.
 */
#include "history.h"

#include "pieces.h"

#define WINDOW_SIZE (256 * KIB)

struct search {
    struct file *file;
    ztfs_bytes bytes; /* all of it, since a file that can be written is local */
    struct zt_generation *found;
    uint64_t hash_budget; /* true manifests do not overlap, so they cannot use it up */
};

static bool follows_its_manifest(const struct zt_footer *footer, ztfs_bytes file, uint64_t offset)
{
    if (footer->manifest_length == 0 ||
        !range_within(footer->manifest_offset, footer->manifest_length, offset))
        return false;
    uint64_t manifest_end = footer->manifest_offset + footer->manifest_length;
    while (offset > manifest_end && file.data[offset - 1] == 0)
        offset--;
    return offset == manifest_end;
}

/* These return 1 once a generation is found. */
static int try_footer(struct search *search, uint64_t end, ztfs_error *error)
{
    ztfs_bytes file = search->bytes;
    struct zt_footer footer;
    if (end < ZT_ALIGNMENT + ZT_FOOTER_SIZE ||
        zt_footer_decode(&footer, file.data + end - ZT_FOOTER_SIZE, error) < 0 ||
        !follows_its_manifest(&footer, file, end - ZT_FOOTER_SIZE))
        return 0;
    if (footer.manifest_length > search->hash_budget)
        return fail(error, EINVAL, "%s: too many false footers to search on", search->file->path);
    search->hash_budget -= footer.manifest_length;
    if (zt_generation_read(search->found, search->file, end, error) == 0)
        return 1;
    return error->code == ENOMEM ? -1 : 0;
}

/* Tries the footers whose magic starts in the window, last first. */
static int search_window(struct search *search, uint64_t start, uint64_t end, uint64_t limit,
                         ztfs_error *error)
{
    const uint8_t *bytes = search->bytes.data, *hit;
    while ((hit = memrchr(bytes + start, ZT_MAGIC[0], end - start))) {
        end = hit - bytes;
        if (end + ZT_MAGIC_SIZE <= limit && memcmp(hit, ZT_MAGIC, ZT_MAGIC_SIZE) == 0) {
            int result = try_footer(search, end + ZT_MAGIC_SIZE, error);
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
        result = search_window(search, end - size, end, limit, error);
        end -= size;
        file_advise(search->file, end, size, ZTFS_EVICT_MAP);
    }
    return result;
}

int history_find(struct zt_generation *out, struct file *file, uint64_t end, ztfs_bytes later,
                 ztfs_error *error)
{
    struct pieces all;
    if (pieces_list(&all, (ztfs_bytes){0}, later, error) < 0)
        return -1;
    struct pieces local = pieces_in(all, (ztfs_bytes){0});

    struct search search = {file, file_peek(file, 0, file->size), out,
                            .hash_budget = 4 * file->size};
    int result = 0;
    for (size_t i = local.count; i-- > 0 && result == 0;) {
        const struct piece *blob = &local.list[i];
        if (blob->length > 0) {
            result = search_gap(&search, blob->offset + blob->length, end, error);
            end = min_u64(end, blob->offset);
        }
    }
    free(all.list);
    if (result == 0)
        result = search_gap(&search, ZT_ALIGNMENT, end, error);
    if (result == 0)
        result = fail(error, ENOENT, "%s: no earlier generation", file->path);
    return file_check(file, error) < 0 || result < 0 ? -1 : 0;
}
