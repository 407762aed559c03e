#include "misses.h"

#include "step.h"

int step_miss(ztfs_model *model, const char *key, ztfs_error *error)
{
    if (!model->in_tree || error->code == ENOMEM)
        return -1;
    struct miss miss = {model->step, key, error->code, error->message, model->misses};
    bool kept = model_keep_text(model, &miss.key) && model_keep_text(model, &miss.message);
    const struct miss *copy = kept ? model_copy(model, &miss, sizeof miss) : NULL;
    if (!copy)
        return fail_memory(error);
    model->misses = copy;
    return 0;
}

int step_skip(ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    int result = step_miss(model, "", error);
    if (result == 0)
        result = model_note(model, error, "-o %s changes nothing: %s", model->step->name,
                            model->misses->message);
    for (size_t i = 0; result == 0 && i < all->object_count; i++)
        result = model_add_object(model, all->objects[i], error);
    return result;
}

static struct table_key key_of_miss(const struct miss *miss)
{
    return (struct table_key){(uintptr_t)miss->step, bytes_of(miss->key)};
}

static int start_with(struct common_misses *common, ztfs_model *model, size_t count,
                      ztfs_error *error)
{
    if (!(common->list = calloc(count + 1, sizeof(const struct miss *))))
        return fail_memory(error);
    common->first = ztfs_retain(model);
    common->count = count;
    for (const struct miss *miss = model->misses; miss; miss = miss->next)
        common->list[--count] = miss;
    return 0;
}

int misses_add_model(struct common_misses *common, ztfs_model *model, ztfs_error *error)
{
    size_t count = 0, kept = 0;
    for (const struct miss *miss = model->misses; miss; miss = miss->next)
        count++;
    if (!common->first)
        return start_with(common, model, count, error);

    AUTO_FREE struct table_link *links = calloc(count + 1, sizeof *links);
    if (!links)
        return fail_memory(error);
    struct table own = {0};
    for (const struct miss *miss = model->misses; miss; miss = miss->next)
        table_add(&own, &links[--count], key_of_miss(miss), model);
    for (size_t i = 0; i < common->count; i++)
        if (table_find(&own, key_of_miss(common->list[i])))
            common->list[kept++] = common->list[i];
    common->count = kept;
    table_clear(&own, NULL);
    return 0;
}

int misses_check(const struct common_misses *common, ztfs_error *error)
{
    if (common->count == 0)
        return 0;
    const struct miss *miss = common->list[0];
    return fail(error, miss->code, "-o %s: %s", miss->step->name, miss->message);
}

void misses_free(struct common_misses *common)
{
    ztfs_close(common->first);
    free(common->list);
}
