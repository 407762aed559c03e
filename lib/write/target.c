/* Taking a target, and knowing that it is still the file that we think it is. */
#include "target.h"

#include "encoding/cbor.h"
#include "layers.h"
#include "lock.h"
#include "plan.h"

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
    if (!target_is_overlay(target) && target->status.st_nlink > 1)
        return fail_stale(target, "given another hard link", error);
    /* Whatever is appended would make the file another model than that overlay is for. */
    if (!target_is_overlay(target) && has_own_overlay(NULL, target->path))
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

/* Even one that has only grown is another file to the overlay. One that is gone harms nobody. */
static bool has_changed(const struct file *file)
{
    struct stat now;
    return file_touched(file) ||
           (stat(file->path, &now) == 0 &&
            (!same_inode(&now, &file->status) || now.st_size != file->status.st_size));
}

/* The commit would patch a model that its author never saw, or keep that from opening. */
static int check_source_files(const ztfs_model *source, size_t first, ztfs_error *error)
{
    for (size_t i = first; i < source->file_count; i++) {
        const struct file *file = source->files[i].file;
        bool is_damaged = file_check(file, error) < 0;
        if (source->store && is_damaged)
            return -1;
        if (!source->store && (is_damaged || has_changed(file)))
            return fail(error, ESTALE,
                        "%s: was rewritten or replaced since it was opened, so the commit is for "
                        "another model; open or mount it again",
                        file->path);
    }
    return 0;
}

/* A .zt that takes its own commits is its first file. */
int target_check_source(const ztfs_target *target, ztfs_error *error)
{
    return check_source_files(model_base(target->model), target_is_overlay(target) ? 0 : 1, error);
}

int target_check(ztfs_target *target, ztfs_error *error)
{
    if (target->poisoned)
        return fail(error, EIO,
                    "%s: a sync has failed, so what is on the disk is unknown; check the disk, "
                    "then mount again",
                    target->path);
    if (target_check_source(target, error) < 0)
        return -1;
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
    if (same_text(model->info.target, model->info.entry))
        return take_file(target, source, error);

    ztfs_bytes manifest = model->overlay ? zt_root_of(model->overlay)->manifest : (ztfs_bytes){0};
    if ((target->source_fd = open_least_public(source, error)) < 0)
        return -1;
    if (identity_make(&target->identity, manifest, source, error) < 0) {
        ztfs_error stale; /* the better explanation */
        if (check_source_files(source, 0, &stale) < 0)
            *error = stale;
        return -1;
    }
    return take_file(target, model->overlay, error);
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
            "%s: takes no changes with a view, at, nooverlay or a step such as prefix or dequant",
            model->info.entry ? model->info.entry : "the model");
    ztfs_target *target = calloc(1, sizeof *target);
    if (!target)
        return fail_memory(error);
    target->fd = target->source_fd = target->place.directory = -1;
    target->model = ztfs_retain(model);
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
    identity_free(&target->identity);
    ztfs_close(target->model);
    free(target->names);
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
    target->model_is_behind = true;
    if (target_is_overlay(target))
        identity_confirm(target_manifest(target), model_base(target->model));
}

void ztfs_target_follow(ztfs_target *target, ztfs_model *model)
{
    ztfs_model *old = target->model;
    target->model = ztfs_retain(ztfs_tensors(model));
    target->model_is_behind = false;
    ztfs_close(old);
}

ztfs_model *target_model(ztfs_target *target, ztfs_error *error)
{
    if (target->model_is_behind) {
        ztfs_model *newest;
        if (ztfs_reopen(&newest, target->model, error) < 0)
            return NULL;
        ztfs_target_follow(target, newest);
        ztfs_close(newest);
    }
    return target->model;
}

int target_encode(struct buffer *out, ztfs_writer *writer, const struct zt_record *record,
                  ztfs_error *error)
{
    const ztfs_target *target = writer->target;
    AUTO_BUFFER struct buffer extra = {0};
    zt_put_record(&extra, record);
    if (target_is_overlay(target)) {
        cbor_put_string(&extra, IDENTITY_KEY);
        cbor_put_value(&extra, buffer_bytes(&target->identity.record));
    }
    cbor_end_map(&extra, 0);
    return extra.failed
               ? fail_memory(error)
               : manifest_encode(out, writer, target_manifest(target), buffer_bytes(&extra), error);
}

int target_copy_access(const ztfs_target *target, int to, int from, bool replaces,
                       ztfs_error *error)
{
    const struct open_options *options = &target->model->options;
    return options->copy_access
               ? options->copy_access(options->lister_context, to, from, replaces, error)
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
        return fail_errno(error, "%s", target->model->info.entry);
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
    ztfs_writer nothing = {.path = target->path, .target = target};
    struct zt_record record = {.offset = ZT_ALIGNMENT, .is_oldest = true};
    if (target_encode(&manifest, &nothing, &record, error) < 0 ||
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
