/*
 * torch.save pickles an object, but keeps the bytes of its tensors outside the pickle. A tensor is
 * a call such as
 *
 *     torch._utils._rebuild_tensor_v2(storage, offset, shape, strides, ...)
 *
 * where `storage` is a persistent id, which names a flat run of elements that tensors may share.
 * Where those runs lie depends on the container: a zip archive since PyTorch 1.6, a row of pickles
 * before that, and a tar archive in the first releases. With pickle.dump, each is a file of the
 * second kind within the pickle. Distributed checkpoints and torch.export list what other files
 * hold.
 */
#include "checkpoint.h"
#include "formats/format.h"
#include "formats/tar/tar.h"
#include "formats/zip/zip.h"

#define PICKLE_PROTO "\x80"

struct checkpoint checkpoint_start(ztfs_model *model, struct file *file, ztfs_error *error)
{
    return (struct checkpoint){.model = model,
                               .file = file,
                               .error = error,
                               .heap = py_heap_for(model, file->size, error)};
}

void checkpoint_end(struct checkpoint *checkpoint)
{
    table_clear(&checkpoint->payloads, NULL);
    py_heap_free(&checkpoint->heap);
}

/* A tensor that is skipped leaves its storages unclaimed, and has been named already. */
int checkpoint_add(struct checkpoint *checkpoint, struct py *root)
{
    size_t skipped_before = checkpoint->model->info.skipped_count;
    if (walk_tensors(checkpoint, root, NULL) < 0 || add_attributes(checkpoint, root) < 0)
        return -1;
    return checkpoint->model->info.skipped_count > skipped_before
               ? 0
               : storages_skip_unclaimed(checkpoint);
}

static int allow_legacy(const struct checkpoint *checkpoint)
{
    return model_reinterpret(checkpoint->model, "the legacy PyTorch format", checkpoint->error);
}

static int parse_pickles(struct checkpoint *checkpoint)
{
    const ztfs_info *info = &checkpoint->model->info;
    size_t entries_before = info->object_count + info->skipped_count;
    struct cursor in = file_cursor(checkpoint->file);
    struct py *root = pickle_load(&checkpoint->heap, &in, NULL, NULL);
    if (distributed_recognize(root))
        return distributed_parse(checkpoint, root);
    if (allow_legacy(checkpoint) < 0)
        return -1;
    bool saved_by_torch = legacy_is_magic(root);
    if (saved_by_torch)
        root = legacy_load(checkpoint, &in, NULL);
    if (!root || checkpoint_add(checkpoint, root) < 0)
        return -1;
    if (!saved_by_torch && !checkpoint->model->only_imports &&
        info->object_count + info->skipped_count == entries_before)
        return fail(checkpoint->error, EINVAL,
                    "a pickle that torch.save did not write, and that holds no tensors");
    return model_skip_rest(checkpoint->model, checkpoint->file, in.position,
                           saved_by_torch ? "the first checkpoint" : "the first pickle",
                           checkpoint->error);
}

int pytorch_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    AUTO_CHECKPOINT struct checkpoint checkpoint = checkpoint_start(model, file, error);
    if (zip_recognize(file))
        return zipped_parse(&checkpoint);
    if (file_starts_with(file, PICKLE_PROTO))
        return parse_pickles(&checkpoint);
    if (file_starts_with(file, EXPORTED_LIST_START))
        return exported_parse(&checkpoint);
    if (tar_recognize(file))
        return allow_legacy(&checkpoint) < 0 ? -1 : tar_parse(&checkpoint);
    return fail(error, EINVAL,
                "not a PyTorch file: it is neither a zip archive nor a pickle of protocol 2 to 5");
}
