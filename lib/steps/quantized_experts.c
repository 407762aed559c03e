/*
 * Some plain models have one tensor for all the experts of a layer, and their quantizers store a
 * linear layer for each expert instead. transformers may load those only while the model is
 * quantized. Llama 4's are put together again, and for others the configuration is refused.
 *
 *   experts.gate_up_proj  [experts, hidden, 2 * inner]   from experts.N.gate_proj and up_proj
 *   experts.down_proj     [experts, inner, hidden]       from experts.N.down_proj
 */
#include "families/family.h"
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

static int stack_llama4(ztfs_model *model, const struct codec *codec, ztfs_error *error)
{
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

/* The first weight of expert 0, as in "experts.0.up_proj.weight" or "experts.down_projs.0.weight".
 */
static const ztfs_object *first_of_one_expert(const ztfs_model *model)
{
    for (size_t i = 0; i < model->info.object_count; i++) {
        const char *module = strstr(model->info.objects[i]->name, ".experts.");
        if (module && strstr(module, ".0.") && text_ends_with(module, ".weight"))
            return model->info.objects[i];
    }
    return NULL;
}

static int check_loadable(ztfs_model *model, const struct family *family, ztfs_error *error)
{
    const ztfs_object *weight = family && family->experts ? first_of_one_expert(model) : NULL;
    AUTO_RENAMER struct renamer *renamer = NULL;
    struct loaded_name loaded;
    if (!weight)
        return 0;
    if (renamer_open(&renamer, family, error) ||
        renamer_load(renamer, weight->name, &loaded, error))
        return -1;
    for (const struct experts *at = family->experts; at->name && !loaded.conversion; at++) {
        AUTO_FREE char *module = strndup(at->name, strrchr(at->name, '.') + 1 - at->name);
        if (!module)
            return fail_memory(error);
        if (!family_name_after(family, loaded.names[0], module))
            continue;
        ztfs_error_set(error, ENOTSUP,
                       "a plain model of this kind has its experts in '%s', and ztfs cannot stack "
                       "'%.200s' and the like into that",
                       at->name, weight->name);
        return config_defer(model, error);
    }
    return 0;
}

int step_restore_experts(ztfs_model *model, const json_t *config, const struct codec *codec,
                         ztfs_error *error)
{
    const char *type = json_string_value(json_object_get(config, "model_type"));
    if (same_text(type, "llama4") || same_text(type, "llama4_text"))
        return stack_llama4(model, codec, error);
    return check_loadable(model, family_of(config), error);
}
