/* The lifetime of a model. */
#include "builder.h"

#include "arena.h"

_Static_assert(offsetof(ztfs_model, pool) == 0, "pool_of() relies on it");

void *model_state(const ztfs_model *model, const void *kind)
{
    return table_find(&model->states, key_of_number((uintptr_t)kind));
}

ztfs_model *model_base(const ztfs_model *model)
{
    while (model->parent)
        model = model->parent;
    return (ztfs_model *)model;
}

ztfs_model *ztfs_retain(ztfs_model *model)
{
    model->owners++;
    return model;
}

void ztfs_close(ztfs_model *model)
{
    if (!model || --model->owners > 0)
        return;
    builder_free(model);
    table_clear(&model->states, NULL);
    pool_destroy(model);
    for (size_t i = 0; i < model->file_count; i++)
        file_close(model->files[i].file);
    free(model->files);
    free((void *)model->info.files);
    free((void *)model->info.objects);
    free((void *)model->info.skipped);
    free((void *)model->info.notes);
    free(model->attribute_map);
    free(model->packings);
    shared_arena_release(model->options.memory);
    ztfs_close(model->calls);
    ztfs_close(model->overlay);
    ztfs_close(model->inputs);
    ztfs_close(model->next_input);
    ztfs_close(model->parent);
    ztfs_store_close(model->store);
    free(model);
}
