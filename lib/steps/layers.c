/* layers=RANGES: those layers in that order, numbered anew. */
#include "layer_lists.h"
#include "step.h"

#include <ctype.h>

#define RANGES_MAX 256

/* As in Python, a negative end counts from the last layer. */
struct layer_range {
    int64_t start, stop;
    bool has_stop, single;
};

struct layer_ranges {
    struct layer_range ranges[RANGES_MAX];
    size_t count;
};

static bool take_number(const char **text, int64_t *out)
{
    if (!isdigit((unsigned char)(*text)[**text == '-']))
        return false;
    char *end;
    *out = strtoll(*text, &end, 10);
    *text = end;
    return true;
}

static int parse(void *parsed, const char *text, ztfs_error *error)
{
    struct layer_ranges *all = parsed;
    for (bool more = true; more; text++) {
        if (all->count == RANGES_MAX)
            return fail(error, EINVAL, "more than the limit of %d ranges", RANGES_MAX);
        struct layer_range *range = &all->ranges[all->count++];
        bool has_start = take_number(&text, &range->start);
        range->single = *text != ':';
        text += !range->single;
        range->has_stop = !range->single && take_number(&text, &range->stop);
        more = *text == '+';
        if ((range->single && !has_start) || (*text && !more))
            return fail(error, EINVAL, "it takes ranges joined by '+', as in layers=0:8+4:30");
    }
    return 0;
}

/* Appends the number of each layer that is wanted, as a uint64_t. */
static int list_layers(struct buffer *out, const struct layer_ranges *all, int64_t count,
                       ztfs_error *error)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct layer_range *range = &all->ranges[i];
        int64_t start = range->start + (range->start < 0 ? count : 0);
        int64_t stop = range->has_stop ? range->stop + (range->stop < 0 ? count : 0) : count;
        if (start < 0 || start >= stop || stop > count)
            return fail(error, ERANGE,
                        "range %zu is empty, or reaches past the model's %" PRId64 " layers", i + 1,
                        count);
        for (int64_t layer = start; layer < (range->single ? start + 1 : stop); layer++)
            buffer_put(out, &layer, sizeof layer);
        if (out->size / sizeof(uint64_t) > LAYERS_MAX)
            return fail(error, EINVAL, "more than the limit of %d layers", LAYERS_MAX);
    }
    return out->failed ? fail_memory(error) : 0;
}

/* The tensors of one old layer, as a list through `next`. Indexes count from 1. */
struct old_layer {
    size_t first;
    uint64_t kind; /* a hash of their names and shapes, in any order */
};

struct rebuilding {
    ztfs_model *model;
    const struct layer_list *list;
    const struct layer_ref *refs; /* for each of the parent's objects, as is `next` */
    size_t *next;
    struct old_layer *layers;
    struct layer_order order;
};

static const char *after_digits(const struct layer_ref *ref)
{
    return (const char *)ref->digits.data + ref->digits.size;
}

static int add_in_layer(struct rebuilding *all, size_t index, uint64_t layer, ztfs_error *error)
{
    const ztfs_object *object = all->model->parent->info.objects[index];
    const struct layer_ref *ref = &all->refs[index];
    if (ref->list != all->list || ref->layer == layer)
        return model_add_object(all->model, object, error);
    AUTO_FREE char *name =
        text_format("%.*s%" PRIu64 "%s", (int)((const char *)ref->digits.data - object->name),
                    object->name, layer, after_digits(ref));
    ztfs_object *copy = model_copy(all->model, object, sizeof *copy);
    if (!name || !copy || !(copy->name = model_text(all->model, bytes_of(name))))
        return fail_memory(error);
    return model_add_object(all->model, copy, error);
}

/* Layers past the count, such as those that predict further tokens, stay behind the others. */
static int sort_tensors(struct rebuilding *all, ztfs_error *error)
{
    const ztfs_info *info = &all->model->parent->info;
    for (size_t i = 0; i < info->object_count; i++) {
        const struct layer_ref *ref = &all->refs[i];
        if (ref->list != all->list || ref->layer >= all->order.old_count) {
            if (add_in_layer(all, i, ref->layer - all->order.old_count + all->order.count, error))
                return -1;
            continue;
        }
        struct old_layer *layer = &all->layers[ref->layer];
        layer->kind +=
            xxh3_of(bytes_of(after_digits(ref))) ^ xxh3_of(shape_bytes(info->objects[i]));
        all->next[i] = layer->first;
        layer->first = i + 1;
    }
    return 0;
}

static int add_layers(struct rebuilding *all, ztfs_error *error)
{
    struct layer_order *order = &all->order;
    for (size_t i = 0; i < order->count; i++) {
        const struct old_layer *layer = &all->layers[order->from[i]];
        if (layer->first == 0)
            return fail(error, ENOENT, "there is no tensor of layer %" PRIu64 " under '%s'",
                        order->from[i], all->list->prefix);
        const struct old_layer *replaced = &all->layers[min_u64(i, order->old_count - 1)];
        order->moves_kinds |= replaced->first > 0 && replaced->kind != layer->kind;
        for (size_t at = layer->first; at > 0; at = all->next[at - 1])
            if (add_in_layer(all, at - 1, i, error))
                return -1;
    }
    return 0;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const ztfs_info *info = &model->parent->info;
    /* The numbers are meant for one model, and a codec or an encoder beside it has layers too. */
    if (model->component) {
        ztfs_error_set(error, EINVAL, "it leaves components such as %s/ alone; name that folder",
                       model->component);
        return step_skip(model, error);
    }
    AUTO_LAYERING struct layering layering = {0};
    AUTO_FREE struct layer_ref *refs = NULL;
    if (layering_read(&layering, model, error) || layering_locate(&refs, &layering, info, error))
        return -1;
    const struct layer_list *list = layering.family->layers;
    uint64_t count = list ? layering_count(&layering, list, refs, info->object_count) : 0;
    if (count == 0) {
        ztfs_error_set(error, ENOENT,
                       "it has no list of layers that ztfs can tell from the others");
        return step_skip(model, error);
    }

    AUTO_BUFFER struct buffer from = {0};
    AUTO_FREE size_t *next = calloc(info->object_count + 1, sizeof *next);
    AUTO_FREE struct old_layer *layers = calloc(count, sizeof *layers);
    if (!next || !layers)
        return fail_memory(error);
    if (list_layers(&from, given->parsed, (int64_t)count, error))
        return -1;
    struct rebuilding all = {
        model,  list,
        refs,   next,
        layers, .order = {(const uint64_t *)from.data, from.size / sizeof(uint64_t), count, false}};
    if (sort_tensors(&all, error) || add_layers(&all, error))
        return -1;
    model->config_fault = NULL;
    if (!layering.config || layer_keys_follow(model, &layering, list, &all.order, error) == 0)
        return 0;
    return error->code == ENOTSUP ? config_defer(model, error) : -1;
}

DEFINE_STEP(.name = "layers", .argument = "RANGES",
            .help = "keep those layers in that order, as in 0:8+4:30", .parse = parse,
            .parsed_size = sizeof(struct layer_ranges), .apply = apply)
