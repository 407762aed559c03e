/* The listings of folders, and when to make them again. */
#include "state.h"

/* Two changes within one tick of the clock of file times cannot be told apart. */
#define CLOCK_TICK (SECOND / 50)

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* 0 if it cannot be told. */
static uint64_t last_change(const ztfs_listing *listing)
{
    struct stat status;
    return listing->folder && stat(listing->folder, &status) == 0 ? nanoseconds(status.st_ctim) : 0;
}

static int snapshot_new(struct snapshot **out, struct mirror *mirror, const struct place *folder)
{
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return ENOMEM;
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    uint64_t start = now();
    ztfs_error error;
    if (ztfs_catalog_list(&snapshot->listing, mirror->catalog, &folder->entry, &error)) {
        free(snapshot);
        remark_on_failure(mirror, folder->parent, folder->entry.name, &error);
        return error.code == EINVAL ? EIO : error.code;
    }
    snapshot->users = 1;
    snapshot->expires = expiry_of(start);
    snapshot->changed = last_change(snapshot->listing);
    if (snapshot->changed + CLOCK_TICK > nanoseconds(wall))
        snapshot->changed = 0;

    for (size_t i = 0; i < snapshot->listing->count; i++) {
        const ztfs_entry *entry = &snapshot->listing->entries[i];
        if (entry->kind == ZTFS_ENTRY_LEFT_OUT)
            remark_on_omission(mirror, folder, entry->name, entry->detail);
    }
    *out = snapshot;
    return 0;
}

void snapshot_put(struct snapshot *snapshot)
{
    if (!snapshot || --snapshot->users > 0)
        return;
    ztfs_listing_free(snapshot->listing);
    free(snapshot);
}

static bool will_do(const struct snapshot *snapshot, bool exact)
{
    return snapshot && now() < snapshot->expires &&
           (!exact || (snapshot->changed && snapshot->changed == last_change(snapshot->listing)));
}

int snapshot_get(struct snapshot **out, struct mirror *mirror, struct place *folder, bool exact)
{
    lock(mirror);
    struct snapshot *kept = folder->snapshot;
    if (kept)
        kept->users++;
    unlock(mirror);
    if (will_do(kept, exact)) {
        *out = kept;
        return 0;
    }
    snapshot_put(kept);

    int code = snapshot_new(out, mirror, folder);
    if (code)
        return code;
    (*out)->users++;
    lock(mirror);
    kept = folder->snapshot;
    folder->snapshot = *out;
    unlock(mirror);
    snapshot_put(kept);
    return 0;
}
