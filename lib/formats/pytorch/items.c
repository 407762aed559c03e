/* Files beside a checkpoint's own, or ranges of them, that each hold one value from torch.save. */
#include "checkpoint.h"
#include "formats/zip/zip.h"

struct file *torch_item_open(struct checkpoint *checkpoint, ztfs_bytes relative)
{
    struct file *file =
        model_open_sibling(checkpoint->model, checkpoint->file, relative, checkpoint->error);
    if (file && file->uses == 1)
        checkpoint->unread += file->size;
    return file;
}

/* Returns SKIPPED if it is no archive. `item` needs checkpoint_end() in any case. */
static int load(struct checkpoint *item, struct py **root, struct checkpoint *checkpoint,
                struct file *file)
{
    *item = checkpoint_start(checkpoint->model, file, checkpoint->error);
    item->is_item = true;
    if (file->size > checkpoint->unread)
        return fail(checkpoint->error, EINVAL, "its items overlap in %s", file->path);
    checkpoint->unread -= file->size;
    if (!zip_recognize(file))
        return SKIPPED;
    *root = zipped_load(item);
    return *root ? 0 : fail_within(checkpoint->error, "%s", file->path);
}

#define NO_ARCHIVE "it is compressed, or stored by something other than torch.save"

int torch_item_read(struct checkpoint *checkpoint, struct view *view, struct file *file)
{
    AUTO_CHECKPOINT struct checkpoint item = {0};
    struct py *root;
    int result = load(&item, &root, checkpoint, file);
    if (result == SKIPPED)
        return cannot_show(view, NO_ARCHIVE);
    return result < 0 ? -1 : tensor_read(&item, view, root);
}

int torch_item_add(struct checkpoint *checkpoint, ztfs_bytes name, struct file *file)
{
    AUTO_CHECKPOINT struct checkpoint item = {0};
    struct py key = {.kind = PY_TEXT, .text = name}, *entry[2] = {&key};
    int result = load(&item, &entry[1], checkpoint, file);
    if (result == SKIPPED)
        return model_skip(checkpoint->model, name, checkpoint->error, NO_ARCHIVE);
    if (result < 0)
        return -1;
    item.spent = checkpoint->spent;
    item.encoded = checkpoint->encoded;
    result = checkpoint_add(&item, &(struct py){.kind = PY_DICT, .list = {entry, 2, 2}});
    checkpoint->spent = item.spent;
    checkpoint->encoded = item.encoded;
    return result;
}
