/* Undoing is an append like any other, so it is as safe, and can itself be undone. */
#include "target.h"

/* Commits a copy of that generation's manifest. */
static int go_back(ztfs_target *target, int64_t wanted, bool retracts, ztfs_error *error)
{
    if (target_unshare(target, error) < 0)
        return -1;
    if (target->fd < 0)
        return fail(error, ENOENT, "%s: nothing to undo: there is no such overlay", target->path);
    AUTO_GENERATION struct zt_generation earlier = {0};
    struct file *file;
    uint64_t end;
    if (file_open_fd(&file, target->fd, target->path, error) < 0)
        return -1;
    bool found = zt_history_find(&end, file, wanted, error) == 0 &&
                 zt_generation_read(&earlier, file, end, error) == 0;
    file_close(file);
    if (!found)
        return fail_within(error, "cannot undo");

    /* It may replace a tensor that has been trained since, and would then keep the model shut. */
    ztfs_bytes manifest = zt_manifest_of(&earlier);
    if (target_is_overlay(target) &&
        identity_check(manifest, model_base(target->model), target->path, error) < 0)
        return fail_within(error, "cannot undo");

    target->live_room = 0;
    struct generation next = {.manifest_offset = target_next_offset(target)};
    struct zt_record record = record_at(next.manifest_offset);
    record.retracts = retracts;
    int result = zt_replace_record(&next.manifest, manifest, &record, error);
    if (result == 0)
        result = target_extend(target, &next, error);
    buffer_free(&next.manifest);
    return result;
}

int ztfs_undo_to(ztfs_target *target, int64_t generation, ztfs_error *error)
{
    return go_back(target, generation, false, error);
}

int ztfs_undo(ztfs_target *target, ztfs_error *error)
{
    return go_back(target, -1, false, error);
}

int ztfs_retract(ztfs_target *target, ztfs_error *error)
{
    return go_back(target, -1, true, error);
}
