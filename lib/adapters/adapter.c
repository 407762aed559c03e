/* Telling from an adapter's tensor names which program wrote it, and what belongs together. */
#include "adapter.h"

#include "encoding/cbor.h"

#include <math.h>

#define PEFT_PREFIX "base_model.model."

static const struct ending {
    const char *text;
    enum adapter_kind kind;
    enum piece piece;
    bool embedding;
} endings[] = {
    {".lora_A.weight", ADAPTER_PEFT, PIECE_DOWN, false},
    {".lora_B.weight", ADAPTER_PEFT, PIECE_UP, false},
    {".lora_B.bias", ADAPTER_PEFT, PIECE_UP_BIAS, false},
    {".lora_embedding_A", ADAPTER_PEFT, PIECE_DOWN, true},
    {".lora_embedding_B", ADAPTER_PEFT, PIECE_UP, true},
    {".lora_magnitude_vector", ADAPTER_PEFT, PIECE_MAGNITUDE, false},
    {".lora_magnitude_vector.weight", ADAPTER_PEFT, PIECE_MAGNITUDE, false},
    {".lora_down.weight", ADAPTER_KOHYA, PIECE_DOWN, false},
    {".lora_up.weight", ADAPTER_KOHYA, PIECE_UP, false},
    {".alpha", ADAPTER_KOHYA, PIECE_ALPHA, false},
    {".weight.lora_a", ADAPTER_GGUF, PIECE_DOWN, false},
    {".weight.lora_b", ADAPTER_GGUF, PIECE_UP, false},
};

/* Levels that PEFT's wrappers put in a name, and the name that it gives an adapter by default. */
static const char *const peft_levels[] = {"base_layer", "modules_to_save", "default"};

static bool is_peft_level(ztfs_bytes component)
{
    for (size_t i = 0; i < COUNT_OF(peft_levels); i++)
        if (bytes_are(component, peft_levels[i]))
            return true;
    return false;
}

/* The name without what PEFT has added to the model's. NULL without memory. */
static char *plain_name(struct adapter *adapter, const char *name)
{
    if (bytes_start_with(bytes_of(name), PEFT_PREFIX))
        name += strlen(PEFT_PREFIX);
    char *plain = arena_alloc(&adapter->arena, strlen(name) + 1), *end = plain;
    for (size_t length; plain && *name; name += length) {
        length = 1 + strcspn(name + 1, ".");
        if (*name != '.' || !is_peft_level((ztfs_bytes){(const uint8_t *)name + 1, length - 1}))
            end = mempcpy(end, name, length);
    }
    return plain;
}

static const struct ending *find_ending(const char *name, enum adapter_kind kind)
{
    size_t length = strlen(name);
    for (const struct ending *ending = endings; ending < endings + COUNT_OF(endings); ending++)
        if (ending->kind == kind && length > strlen(ending->text) &&
            strcmp(name + length - strlen(ending->text), ending->text) == 0)
            return ending;
    return NULL;
}

static int find_kind(struct adapter *adapter, char *const *names, size_t count, ztfs_error *error)
{
    for (size_t i = 0; i < count; i++) {
        for (adapter->kind = ADAPTER_PEFT; adapter->kind <= ADAPTER_GGUF; adapter->kind++) {
            const struct ending *ending = find_ending(names[i], adapter->kind);
            if (ending && ending->piece != PIECE_ALPHA)
                return 0;
        }
    }
    return fail(error, EINVAL,
                "it is no LoRA adapter: no tensor is named as PEFT, kohya or llama.cpp name theirs "
                "(lora_A, lora_down, lora_a)");
}

static int sort_tensor(struct adapter *adapter, struct table *modules, char *name,
                       const ztfs_object *object, ztfs_error *error)
{
    const struct ending *ending = find_ending(name, adapter->kind);
    if (!ending && adapter->kind == ADAPTER_KOHYA)
        return fail(error, ENOTSUP, "'%.200s' belongs to a feature that ztfs cannot merge",
                    object->name);
    if (!ending && strstr(name, ".original_module."))
        return 0; /* some versions of PEFT save the model's own beside the trained copy */
    if (!ending) {
        adapter->saved[adapter->saved_count++] = (struct saved_tensor){name, object};
        return 0;
    }
    name[strlen(name) - strlen(ending->text)] = '\0';
    struct lora_module *module = table_find(modules, key_of_text(name));
    if (!module) {
        module = &adapter->modules[adapter->module_count++];
        module->path = name;
        table_add(modules, &module->link, key_of_text(name), module);
    }
    if (module->pieces[ending->piece])
        return fail(error, EINVAL, "'%.200s' and '%.200s' are for the same place",
                    module->pieces[ending->piece]->name, object->name);
    module->pieces[ending->piece] = object;
    module->embedding |= ending->embedding;
    return 0;
}

static int sort_tensors(struct adapter *adapter, const ztfs_info *info, ztfs_error *error)
{
    size_t count = info->object_count;
    char **names = (char **)arena_alloc(&adapter->arena, (count + 1) * sizeof *names);
    adapter->modules = arena_alloc(&adapter->arena, (count + 1) * sizeof *adapter->modules);
    adapter->saved = arena_alloc(&adapter->arena, (count + 1) * sizeof *adapter->saved);
    if (!names || !adapter->modules || !adapter->saved)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!(names[i] = plain_name(adapter, info->objects[i]->name)))
            return fail_memory(error);
    int result = find_kind(adapter, names, count, error);
    struct table modules = {0};
    for (size_t i = 0; i < count && result == 0; i++)
        result = sort_tensor(adapter, &modules, names[i], info->objects[i], error);
    table_clear(&modules, NULL);
    return result;
}

static int find_rank(struct lora_module *module, ztfs_error *error)
{
    const ztfs_object *down = module->pieces[PIECE_DOWN], *up = module->pieces[PIECE_UP];
    if (!down || !up)
        return fail(error, EINVAL, "'%.200s' lacks its %s factor", module->path,
                    down ? "up (B)" : "down (A)");
    if (down->rank < 2 || up->rank < 2 || elements_of(down) == 0 ||
        down->shape[module->down_transposed] != up->shape[1])
        return fail(error, EINVAL, "the factors of '%.200s' cannot be multiplied: %s by %s",
                    module->path, SHAPE_TEXT(up), SHAPE_TEXT(down));
    module->rank = up->shape[1];
    return 0;
}

static int read_kohya_scale(struct lora_module *module, ztfs_error *error)
{
    const ztfs_object *stated = module->pieces[PIECE_ALPHA];
    double alpha = (double)module->rank;
    if (stated && elements_of(stated) == 1 && ztfs_read_values(stated, &alpha, 0, 1, error))
        return -1;
    if (stated && (elements_of(stated) != 1 || !isfinite(alpha)))
        return fail(error, EINVAL, "'%.200s' must be one finite number", stated->name);
    module->scale = alpha / (double)module->rank;
    return 0;
}

/* `*alpha` is 0 if the adapter has none, and its factors then count as they are. */
static int read_gguf_keys(double *alpha, ztfs_bytes keys, ztfs_error *error)
{
    if (!cbor_is_text(cbor_get(keys, "adapter.type"), "lora"))
        return fail(error, ENOTSUP, "its adapter.type is not \"lora\"");
    if (cbor_get(keys, "adapter.alora.invocation_tokens").size > 0)
        return fail(error, ENOTSUP,
                    "it has adapter.alora.invocation_tokens, and an adapter that "
                    "applies only after certain tokens cannot be merged");
    ztfs_bytes stated = cbor_get(keys, "adapter.lora.alpha");
    if (stated.size > 0 && (!cbor_float(stated, alpha) || !isfinite(*alpha)))
        return fail(error, EINVAL, "its adapter.lora.alpha must be a finite float");
    return 0;
}

int adapter_read(struct adapter *adapter, const ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &model->info;
    if (info->skipped_count > 0)
        return fail(error, EINVAL, "'%.200s' cannot be read: %s", info->skipped[0].name,
                    info->skipped[0].reason);
    double alpha = 0;
    if (sort_tensors(adapter, info, error) ||
        (adapter->kind == ADAPTER_GGUF && read_gguf_keys(&alpha, info->attributes, error)))
        return -1;
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct lora_module *module = &adapter->modules[i];
        if (adapter->kind == ADAPTER_GGUF)
            module->embedding = module->down_transposed = same_text(module->path, "token_embd");
        if (find_rank(module, error) ||
            (adapter->kind == ADAPTER_KOHYA && read_kohya_scale(module, error)))
            return -1;
        if (adapter->kind == ADAPTER_GGUF)
            module->scale = alpha != 0 ? alpha / (double)module->rank : 1;
    }
    return 0;
}

void adapter_free(struct adapter *adapter)
{
    json_decref(adapter->config);
    arena_free(adapter->arena);
}
