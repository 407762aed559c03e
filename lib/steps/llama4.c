/*
 * A plain Llama 4 has two tensors for all the experts of a layer. Its quantizers store three linear
 * layers for each expert instead, which transformers loads only while the model is quantized.
 *
 *   experts.gate_up_proj  [experts, hidden, 2 * inner]   from experts.N.gate_proj and up_proj
 *   experts.down_proj     [experts, inner, hidden]       from experts.N.down_proj
 */
#include "model/config.h"
#include "schemes/reading.h"
#include "step.h"

#define MODULE "feed_forward.experts."

enum projection { GATE, UP, DOWN, PROJECTIONS };

struct expert_matrix {
    const ztfs_object *object;
    size_t module_length; /* of its name, up to the expert's number */
    uint64_t place;       /* its expert times PROJECTIONS, plus its projection */
};

static bool parse_name(struct expert_matrix *out, const ztfs_object *object)
{
    static const char *const endings[] = {".gate_proj.weight", ".up_proj.weight",
                                          ".down_proj.weight"};
    const char *module = strstr(object->name, MODULE);
    const char *number = module ? module + strlen(MODULE) : "";
    size_t digits = strspn(number, "0123456789");
    for (size_t i = 0; digits > 0 && digits < 10 && i < PROJECTIONS; i++) {
        if (same_text(number + digits, endings[i])) {
            *out = (struct expert_matrix){object, number - object->name,
                                          strtoull(number, NULL, 10) * PROJECTIONS + i};
            return true;
        }
    }
    return false;
}

static int compare_modules(const struct expert_matrix *a, const struct expert_matrix *b)
{
    return strncmp(a->object->name, b->object->name, min_u64(a->module_length, b->module_length));
}

static int compare_matrices(const void *left, const void *right)
{
    const struct expert_matrix *a = left, *b = right;
    int order = compare_modules(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static bool is_whole(const struct expert_matrix *matrices, size_t count)
{
    const uint64_t *gate = matrices->object->shape;
    for (size_t i = 0; i < count; i++) {
        const ztfs_object *object = matrices[i].object;
        bool down = i % PROJECTIONS == DOWN;
        if (matrices[i].place != i || object->rank != 2 || !codec_of(object) ||
            elements_of(object) == 0 || object->shape[0] != gate[down] ||
            object->shape[1] != gate[!down])
            return false;
    }
    return count % PROJECTIONS == 0;
}

/* Joins `width` projections of each expert, from `first` on, and turns each expert's round. */
static int add_stack(ztfs_model *model, const struct expert_matrix *matrices, size_t experts,
                     enum projection first, const struct codec *codec, ztfs_error *error)
{
    size_t width = first == GATE ? 2 : 1;
    AUTO_FREE ztfs_storage **pieces = calloc(experts * width, sizeof(ztfs_storage *));
    AUTO_FREE char *name =
        text_format("%.*s%s", (int)matrices->module_length, matrices->object->name,
                    first == GATE ? "gate_up_proj" : "down_proj");
    const uint64_t *sides = matrices[first].object->shape;
    uint64_t shape[] = {experts, sides[1], width * sides[0]};
    ztfs_object like = {.name = name, .shape = shape, .rank = 3};
    if (!pieces || !name || !model_keep_text(model, &like.name))
        return fail_memory(error);
    for (size_t i = 0; i < experts * width; i++) {
        const ztfs_object *object = matrices[i / width * PROJECTIONS + first + i % width].object;
        if (!(pieces[i] = step_unrounded(object)) &&
            !(pieces[i] = storage_values(model, object, error)))
            return -1;
    }
    ztfs_storage *values = transposed(&(struct reading){.model = model, .error = error},
                                      storage_concat(model, pieces, experts * width, error),
                                      sizeof(float), shape[2], shape[1]);
    return values ? step_add_values_as(model, &like, values, codec, NULL, error) : -1;
}

static int add_module(ztfs_model *model, const struct expert_matrix *matrices, size_t count,
                      const struct codec *codec, ztfs_error *error)
{
    if (is_whole(matrices, count))
        return add_stack(model, matrices, count / PROJECTIONS, GATE, codec, error)
                   ? -1
                   : add_stack(model, matrices, count / PROJECTIONS, DOWN, codec, error);
    for (size_t i = 0; i < count; i++)
        if (model_add_object(model, matrices[i].object, error))
            return -1;
    ztfs_error_set(error, EINVAL,
                   "a plain Llama 4 has its experts stacked, but some beside '%.200s' are missing "
                   "or of another shape",
                   matrices->object->name);
    return config_defer(model, error);
}

int step_stack_llama4(ztfs_model *model, const json_t *config, const struct codec *codec,
                      ztfs_error *error)
{
    const char *type = json_string_value(json_object_get(config, "model_type"));
    if (!same_text(type, "llama4") && !same_text(type, "llama4_text"))
        return 0;
    const ztfs_object **objects = (const ztfs_object **)model->info.objects;
    AUTO_FREE struct expert_matrix *matrices =
        calloc(model->info.object_count + 1, sizeof *matrices);
    if (!matrices)
        return fail_memory(error);
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < model->info.object_count; i++) {
        if (parse_name(&matrices[count], objects[i]))
            count++;
        else
            objects[kept++] = objects[i];
    }
    model->info.object_count = kept;
    qsort(matrices, count, sizeof *matrices, compare_matrices);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_modules(&matrices[first], &matrices[end]) == 0)
            end++;
        if (add_module(model, matrices + first, end - first, codec, error))
            return -1;
    }
    return 0;
}
