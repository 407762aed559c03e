/* What the layers need of a .zt, which is the one format that takes commits. */
#include "formats/zt/history.h"
#include "source.h"

int source_parse_generation(ztfs_model *model, struct file *file, ztfs_error *error)
{
    const struct generation_choice *at = &model->options.at;
    uint64_t end = file->size;
    if (at->is_given && zt_history_find(&end, file, at->number, error) < 0)
        return -1;
    return zt_parse_generation(model, file, end, error) < 0 ? -1 : model_finish(model, error);
}

ztfs_bytes source_manifest(const ztfs_model *model)
{
    return zt_root_of(model)->manifest;
}

uint64_t source_end(const ztfs_model *model, const struct file *file)
{
    return model->appendable && file == model->files[0].file ? zt_root_of(model)->end : file->size;
}
