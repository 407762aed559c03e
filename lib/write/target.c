/* Taking a target, and knowing that it is still the file that we think it is. */
#include "target.h"

#include "encoding/cbor.h"
#include "layers.h"
#include "lock.h"
#include "plan.h"
#include "steps/identity.h"

#include <fcntl.h>

static int fail_stale(const ztfs_target *target, const char *what, ztfs_error *error)
{
    return fail(error, ESTALE, "%s: %s since it was opened; open or mount it again", target->path,
                what);
}

/* After a call that set errno. */
static int fail_unwritable(const ztfs_target *target, ztfs_error *error)
{
    if (errno != EACCES && errno != EPERM && errno != EROFS)
        return fail_errno(error, "%s: cannot open for writing", target->path);
    return fail(error, EROFS, "%s: cannot be written (%s); -o overlay=PATH sends changes elsewhere",
                target->path, strerror(errno));
}

static int check_file(ztfs_target *target, ztfs_error *error)
{
    struct stat named;
    if (fstat(target->fd, &target->status) < 0)
        return fail_errno(error, "%s", target->path);
    if (stat(target->path, &named) < 0 || !same_inode(&named, &target->status))
        return fail_stale(target, "deleted, moved or replaced", error);
    if (target->stamp.size == 0 && target->status.st_nlink > 1)
        return fail_stale(target, "given another hard link", error);
    /* Whatever is appended would make the file another model than that overlay is for. */
    if (target->stamp.size == 0 && has_own_overlay(NULL, target->path))
        return fail_stale(target, "given an overlay", error);

    /* The size may differ: an append that failed halfway leaves a copy of the same footer. */
    uint8_t footer[ZT_FOOTER_SIZE];
    if (target->status.st_size < ZT_FOOTER_SIZE)
        return fail_stale(target, "cut short", error);
    if (pread_all(target->fd, footer, sizeof footer, target->status.st_size - sizeof footer) < 0)
        return fail_errno(error, "%s: cannot read", target->path);
    if (memcmp(footer, target->footer, sizeof footer) != 0)
        return fail_stale(target, "changed by another writer", error);
    return 0;
}

static int check_vacant(const ztfs_target *target, ztfs_error *error)
{
    struct stat held, named;
    if (lstat(target->path, &named) == 0)
        return fail_stale(target, "made by another writer", error);
    AUTO_FREE char *folder = strndup(target->path, target->place.name - target->path);
    if (!folder)
        return fail_memory(error);
    if (fstat(target->place.directory, &held) < 0 || stat(folder, &named) < 0 ||
        !same_inode(&held, &named))
        return fail_stale(target, "its folder was deleted, moved or replaced", error);
    return 0;
}

int target_check(ztfs_target *target, ztfs_error *error)
{
    if (target->poisoned)
        return fail(error, EIO,
                    "%s: a sync has failed, so what is on the disk is unknown; check the disk, "
                    "then mount again",
                    target->path);
    /* An overlay of the old source would keep the new one from opening. */
    struct stat source;
    if (target->source_path && stat(target->source_path, &source) == 0 &&
        (!same_inode(&source, &target->source_status) ||
         source.st_size != target->source_status.st_size))
        return fail_stale(target, "its source was replaced or appended to", error);
    return target->fd >= 0 ? check_file(target, error) : check_vacant(target, error);
}

/* `seen` is the model that was parsed from the target, or NULL if there was no such file. */
static int take_file(ztfs_target *target, const ztfs_model *seen, ztfs_error *error)
{
    target->fd = open(target->path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (target->fd < 0 && errno != ENOENT)
        return fail_unwritable(target, error);
    if (target->fd < 0) {
        if (seen)
            return fail_stale(target, "deleted or moved", error);
        if (faccessat(target->place.directory, ".", W_OK, 0) < 0)
            return fail_unwritable(target, error);
        return lock_name(&target->place, error);
    }

    if (lock_file(target->fd, target->path, error) < 0)
        return -1;
    if (!seen)
        return fail_stale(target, "made by another writer", error);
    memcpy(target->footer, zt_root_of(seen)->footer, sizeof target->footer);
    if (check_file(target, error) < 0)
        return -1;
    if (!target_is_file(target, seen->files[0].file))
        return fail_stale(target, "replaced", error);
    buffer_put(&target->manifest, zt_root_of(seen)->manifest.data, zt_root_of(seen)->manifest.size);
    return target->manifest.failed ? fail_memory(error) : 0;
}

static int open_least_public(const ztfs_model *source, ztfs_error *error)
{
    const struct file *chosen = source->files[0].file;
    for (size_t i = 1; i < source->file_count; i++) {
        const struct file *file = source->files[i].file;
        if (mode_of_overlay(chosen->status.st_mode) & ~file->status.st_mode & (S_IRWXG | S_IRWXO))
            chosen = file;
    }
    int fd = file_descriptor(chosen, &(uint64_t){0}, 0, error);
    if (fd >= 0 && (fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return fail_errno(error, "%s", chosen->path);
    return fd;
}

static int take_target(ztfs_target *target, ztfs_model *model, ztfs_error *error)
{
    if (destination_open(&target->place, target->path, error) < 0)
        return -1;
    ztfs_model *source = model_base(model);
    target->copy_access = model->options.copy_access;
    target->context = model->options.lister_context;
    if (same_text(model->info.target, model->info.entry))
        return take_file(target, source, error);

    target->source_status = source->files[0].file->status;
    if (!(target->source_path = strdup(source->files[0].file->path)))
        return fail_memory(error);
    if ((target->source_fd = open_least_public(source, error)) < 0)
        return -1;
    cbor_put_string(&target->stamp, IDENTITY_KEY);
    if (identity_put(&target->stamp, source, error) < 0)
        return -1;
    cbor_end_map(&target->stamp, 0);
    return target->stamp.failed ? fail_memory(error) : take_file(target, model->overlay, error);
}

int ztfs_target_open(ztfs_target **out, ztfs_model *model, ztfs_error *error)
{
    if (!model->info.target && model->info.entry && ztfs_is_remote(model->info.entry))
        return fail(error, EROFS,
                    "%s: ztfs uploads nothing; keep changes with -o overlay=PATH, and no step",
                    model->info.entry);
    if (!model->info.target)
        return fail(
            error, EROFS,
            "%s: takes no changes with a view, nooverlay or a step such as prefix or dequant",
            model->info.entry ? model->info.entry : "the model");
    ztfs_target *target = calloc(1, sizeof *target);
    if (!target)
        return fail_memory(error);
    target->fd = target->source_fd = target->place.directory = -1;
    target->path = strdup(model->info.target);
    if ((target->path ? take_target(target, model, error) : fail_memory(error)) < 0) {
        ztfs_target_close(target);
        return -1;
    }
    *out = target;
    return 0;
}

void ztfs_target_close(ztfs_target *target)
{
    if (!target)
        return;
    cleanup_close(&target->fd);
    cleanup_close(&target->source_fd);
    cleanup_close(&target->place.directory);
    buffer_free(&target->manifest);
    buffer_free(&target->stamp);
    free(target->names);
    free(target->source_path);
    free(target->path);
    free(target);
}

void target_take_manifest(ztfs_target *target, struct buffer *manifest, uint64_t offset)
{
    manifest_footer(target->footer, buffer_bytes(manifest), offset);
    buffer_free(&target->manifest);
    target->manifest = *manifest;
    *manifest = (struct buffer){0};
    free(target->names);
    target->names = NULL;
}

int target_copy_access(const ztfs_target *target, int to, int from, bool replaces,
                       ztfs_error *error)
{
    return target->copy_access ? target->copy_access(target->context, to, from, replaces, error)
                               : ztfs_copy_access(to, from, replaces, error);
}

/* ---- Names --------------------------------------------------------------------------------- */

/* The order of a manifest's keys. */
static int compare_keys(const void *a, const void *b)
{
    const ztfs_bytes *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->data, right->data, left->size);
}

int target_has(bool *out, ztfs_target *target, const char *name, ztfs_error *error)
{
    if (!target->names) {
        struct cbor_items objects = cbor_items(cbor_get(target_manifest(target), "objects"));
        if (!(target->names = calloc(objects.count + 1, sizeof *target->names)))
            return fail_memory(error);
        target->name_count = 0;
        for (ztfs_bytes key, value; cbor_next_entry(&objects, &key, &value);)
            cbor_text(key, &target->names[target->name_count++]);
    }
    ztfs_bytes wanted = bytes_of(name);
    *out = bsearch(&wanted, target->names, target->name_count, sizeof wanted, compare_keys);
    return 0;
}

/* ---- An overlay's first commit ------------------------------------------------------------- */

/* The draft starts with a mode that is safe, and keeps it where it can be given no other. */
static int open_like_source(ztfs_target *target, struct draft *draft, ztfs_error *error)
{
    struct stat source;
    if (fstat(target->source_fd, &source) < 0)
        return fail_errno(error, "%s", target->source_path);
    if (draft_open(draft, &target->place, mode_for_any_group(mode_of_overlay(source.st_mode)),
                   error) < 0)
        return -1;
    ztfs_error ignored;
    if (!same_access(draft->fd, target->source_fd))
        (void)target_copy_access(target, draft->fd, target->source_fd, false, &ignored);
    return 0;
}

int target_draft(ztfs_target *target, struct draft *draft, ztfs_error *error)
{
    AUTO_BUFFER struct buffer manifest = {0};
    struct sink sink = {.path = target->path};
    if (manifest_encode(&manifest, &(ztfs_writer){.path = target->path}, (ztfs_bytes){0},
                        buffer_bytes(&target->stamp), error) < 0 ||
        open_like_source(target, draft, error) < 0)
        return -1;
    sink.fd = draft->fd;
    manifest_footer(target->footer, buffer_bytes(&manifest), ZT_ALIGNMENT);
    if (lock_file(draft->fd, target->path, error) < 0 || container_begin(&sink, error) < 0 ||
        container_end(&sink, buffer_bytes(&manifest), ZT_ALIGNMENT, error) < 0)
        return -1;
    if (fstat(draft->fd, &target->status) < 0)
        return fail_errno(error, "%s", target->path);
    target->fd = draft->fd;
    return 0;
}

int target_settle_draft(ztfs_target *target, struct draft *draft, bool succeeded, ztfs_error *error)
{
    if (!succeeded || draft_publish(draft, target->place.name, false, error) < 0) {
        target->fd = -1;
        target->manifest.size = 0;
        return error->code == EEXIST ? fail_stale(target, "made by another writer", error) : -1;
    }
    draft->fd = -1;
    target->poisoned = destination_sync(&target->place, error) < 0;
    return target->poisoned ? -1 : 0;
}
