/* Undoing is an append like any other, so it is as safe, and can itself be undone. */
#include "history.h"
#include "target.h"

int target_read_previous(struct zt_generation *out, const ztfs_target *target, ztfs_error *error)
{
    struct zt_footer newest;
    struct file *file;
    if (zt_footer_decode(&newest, target->footer, error) < 0 ||
        file_open_fd(&file, target->fd, target->path, error) < 0)
        return -1;
    uint64_t end = min_u64(newest.manifest_offset, file->size);
    int result = history_find(out, file, end, target_manifest(target), error);
    file_close(file);
    if (result < 0 && error->code == ENOENT)
        return fail(error, ENOENT, "%s: nothing to undo: it has only one generation", target->path);
    return result;
}

int ztfs_undo(ztfs_target *target, ztfs_error *error)
{
    if (target_unshare(target, error) < 0)
        return -1;
    if (target->fd < 0)
        return fail(error, ENOENT, "%s: nothing to undo: there is no such overlay", target->path);
    AUTO_GENERATION struct zt_generation previous = {0};
    if (target_read_previous(&previous, target, error) < 0)
        return -1;

    target->live_room = 0;
    struct generation next = {.manifest_offset = target_next_offset(target)};
    buffer_put(&next.manifest, previous.manifest.data, previous.manifest.size);
    int result = next.manifest.failed ? fail_memory(error) : target_extend(target, &next, error);
    buffer_free(&next.manifest);
    return result;
}
