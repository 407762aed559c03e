/*
 * torch.save pickles an object, but keeps the bytes of its tensors outside the pickle. A tensor is
 * a call such as
 *
 *     torch._utils._rebuild_tensor_v2(storage, offset, shape, strides, ...)
 *
 * where `storage` is a persistent id, which names a flat run of elements that tensors may share.
 * Where those runs lie depends on the container: a zip archive since PyTorch 1.6, a row of pickles
 * before that, and a tar archive in the first releases. With pickle.dump, each is a file of the
 * second kind within the pickle.
 */
#include "checkpoint.h"
#include "formats/format.h"
#include "formats/zip/zip.h"

#define PICKLE_PROTO 0x80

static int parse_pickles(struct checkpoint *checkpoint)
{
    const ztfs_info *info = &checkpoint->model->info;
    size_t entries_before = info->object_count + info->skipped_count;
    struct cursor in = file_cursor(checkpoint->file);
    struct py *root = pickle_load(&checkpoint->heap, &in, NULL, NULL);
    bool saved_by_torch = legacy_is_magic(root);
    if (saved_by_torch)
        root = legacy_load(checkpoint, &in);
    if (!root || walk_tensors(checkpoint, root, NULL) < 0)
        return -1;
    if (!saved_by_torch && info->object_count + info->skipped_count == entries_before)
        return fail(checkpoint->error, EINVAL,
                    "a pickle that torch.save did not write, and that holds no tensors");
    if (add_attributes(checkpoint, root) < 0)
        return -1;
    return model_skip_rest(checkpoint->model, checkpoint->file, in.position,
                           saved_by_torch ? "the first checkpoint" : "the first pickle",
                           checkpoint->error);
}

static int parse_container(struct checkpoint *checkpoint)
{
    if (zip_recognize(checkpoint->file))
        return archive_parse(checkpoint);
    ztfs_bytes bytes = file_peek(checkpoint->file, 0, KIB);
    bool is_pickle = bytes.size > 0 && bytes.data[0] == PICKLE_PROTO;
    if (!is_pickle && !tar_recognize(bytes))
        return fail(
            checkpoint->error, EINVAL,
            "not a PyTorch file: it is neither a zip archive nor a pickle of protocol 2 to 5");
    if (model_reinterpret(checkpoint->model, "the legacy PyTorch format", checkpoint->error) < 0)
        return -1;
    return is_pickle ? parse_pickles(checkpoint) : tar_parse(checkpoint);
}

int pytorch_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct checkpoint checkpoint = {
        .model = model, .file = file, .error = error, .heap = py_heap_for(file->size, error)};
    int result = parse_container(&checkpoint);
    py_heap_free(&checkpoint.heap);
    return result;
}
