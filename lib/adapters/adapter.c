/* Telling from an adapter's tensor names which program wrote it, and what belongs together. */
#include "adapter.h"

#include "encoding/cbor.h"
#include "model/attributes.h"

#include <math.h>

#define PEFT_PREFIX "base_model.model."
#define TRAINED_ROWS ".trainable_tokens_delta"
#define DIFFUSERS_KEY "lora_adapter_metadata"

#define BY(kind) (1U << ADAPTER_##kind)

static const struct ending {
    const char *text;
    unsigned kinds;
    enum piece piece;
    bool embedding;
} endings[] = {
    {".lora_A.weight", BY(PEFT) | BY(DIFFUSERS), PIECE_DOWN, false},
    {".lora_B.weight", BY(PEFT) | BY(DIFFUSERS), PIECE_UP, false},
    {".lora_B.bias", BY(PEFT) | BY(DIFFUSERS), PIECE_UP_BIAS, false},
    {".lora_embedding_A", BY(PEFT) | BY(DIFFUSERS), PIECE_DOWN, true},
    {".lora_embedding_B", BY(PEFT) | BY(DIFFUSERS), PIECE_UP, true},
    {".lora_magnitude_vector", BY(PEFT) | BY(DIFFUSERS), PIECE_MAGNITUDE, false},
    {".lora_magnitude_vector.weight", BY(PEFT) | BY(DIFFUSERS), PIECE_MAGNITUDE, false},
    {".lora.down.weight", BY(DIFFUSERS), PIECE_DOWN, false},
    {".lora.up.weight", BY(DIFFUSERS), PIECE_UP, false},
    {".lora_linear_layer.down.weight", BY(DIFFUSERS), PIECE_DOWN, false},
    {".lora_linear_layer.up.weight", BY(DIFFUSERS), PIECE_UP, false},
    {"_lora.down.weight", BY(DIFFUSERS), PIECE_DOWN, false},
    {"_lora.up.weight", BY(DIFFUSERS), PIECE_UP, false},
    {".lora_down.weight", BY(KOHYA), PIECE_DOWN, false},
    {".lora_up.weight", BY(KOHYA), PIECE_UP, false},
    {".alpha", BY(KOHYA) | BY(DIFFUSERS), PIECE_ALPHA, false},
    {".weight.lora_a", BY(GGUF), PIECE_DOWN, false},
    {".weight.lora_b", BY(GGUF), PIECE_UP, false},
    {".lora_a", BY(MLX), PIECE_DOWN, false},
    {".lora_b", BY(MLX), PIECE_UP, false},
    {".m", BY(MLX), PIECE_MAGNITUDE, false},
};

static const struct address addresses[] = {
    {"unet.", "unet", NULL},
    {"transformer.", "transformer", NULL},
    {"transformer_2.", "transformer_2", NULL},
    {"text_encoder.", "text_encoder", NULL},
    {"text_encoder_2.", "text_encoder_2", NULL},
    {"text_encoder_3.", "text_encoder_3", NULL},
    {"diffusion_model.", "unet", "transformer"},
    {"lora_unet_", "unet", "transformer"},
    {"lora_transformer_", "transformer", NULL},
    {"lora_te_", "text_encoder", NULL},
    {"lora_te1_", "text_encoder", NULL},
    {"lora_te2_", "text_encoder_2", NULL},
    {"lora_te3_", "text_encoder_3", NULL},
};

/* Levels that the wrappers of PEFT, torch and diffusers put in a name, and PEFT's default name. */
static const char *const wrapper_levels[] = {"base_layer",
                                             "modules_to_save",
                                             "token_adapter",
                                             "default",
                                             "_orig_mod",
                                             "_fsdp_wrapped_module",
                                             "_checkpoint_wrapped_module",
                                             "processor"};

static bool is_wrapper_level(ztfs_bytes component)
{
    for (size_t i = 0; i < COUNT_OF(wrapper_levels); i++)
        if (bytes_are(component, wrapper_levels[i]))
            return true;
    return false;
}

/* The name without those levels. NULL without memory. */
static char *plain_name(struct adapter *adapter, const char *name)
{
    char *plain = arena_alloc(&adapter->arena, strlen(name) + 1), *end = plain;
    for (size_t length; plain && *name; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        if (is_wrapper_level((ztfs_bytes){(const uint8_t *)name, length}))
            continue;
        if (end > plain)
            *end++ = '.';
        end = mempcpy(end, name, length);
    }
    return plain;
}

static size_t peft_prefix_length(const char *name)
{
    size_t parallel = bytes_start_with(bytes_of(name), "module.") ? strlen("module.") : 0;
    return bytes_start_with(bytes_of(name + parallel), PEFT_PREFIX) ? parallel + strlen(PEFT_PREFIX)
                                                                    : 0;
}

static const struct address *find_address(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        if (bytes_start_with(bytes_of(name), addresses[i].prefix))
            return &addresses[i];
    return NULL;
}

static const struct ending *find_ending(const char *name, enum adapter_kind kind)
{
    for (const struct ending *ending = endings; ending < endings + COUNT_OF(endings); ending++)
        if (ending->kinds & 1U << kind && strlen(name) > strlen(ending->text) &&
            text_ends_with(name, ending->text))
            return ending;
    return NULL;
}

/* ---- Which program wrote it ---------------------------------------------------------------- */

/* Gives the first name of a factor, or NULL. */
static const char *find_kind(struct adapter *adapter, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (adapter->kind = 0; adapter->kind < ADAPTER_KINDS; adapter->kind++) {
            const struct ending *ending = find_ending(names[i], adapter->kind);
            if (ending && (ending->piece == PIECE_DOWN || ending->piece == PIECE_UP))
                return names[i];
        }
    }
    return NULL;
}

/* PEFT's names alone do not tell the scale. diffusers and ComfyUI keep that in the file. */
static int read_config(struct adapter *adapter, ztfs_model *model, const char *example,
                       bool has_alphas, ztfs_error *error)
{
    ztfs_bytes metadata;
    if (adapter->kind == ADAPTER_KOHYA || adapter->kind == ADAPTER_GGUF)
        return 0;
    if (adapter->kind != ADAPTER_MLX &&
        cbor_text(cbor_get(adapter->input->info.attributes, DIFFUSERS_KEY), &metadata)) {
        adapter->kind = ADAPTER_DIFFUSERS;
        if (json_parse(&adapter->config, metadata, error))
            return fail_within(error, DIFFUSERS_KEY);
        return json_is_object(adapter->config)
                   ? 0
                   : fail(error, EINVAL, "its " DIFFUSERS_KEY " must be a JSON object");
    }
    if (adapter->kind == ADAPTER_DIFFUSERS)
        return 0;
    const struct address *address = find_address(example);
    /* Language models have a level of that name too. */
    bool may_be_peft = !address || same_text(address->prefix, "transformer.");
    if ((may_be_peft || adapter->kind == ADAPTER_MLX) &&
        side_file_json(&adapter->config, model, adapter->input, ADAPTER_CONFIG, error))
        return -1;
    if (adapter->config)
        return 0;
    if (adapter->kind == ADAPTER_MLX || (!address && !has_alphas))
        return fail(error, ENOENT,
                    "its scale is unknown, since no " ADAPTER_CONFIG " is beside it");
    adapter->kind = ADAPTER_DIFFUSERS;
    return 0;
}

/* ---- What belongs together ----------------------------------------------------------------- */

/* PEFT wraps a module once for each of its parameters, so only this count tells them apart. */
static size_t depth_of(const char *name)
{
    const char *level = ".base_layer", *end = strstr(name, ".base_layer.lora_");
    size_t depth = end != NULL, length = strlen(level);
    for (; end && (size_t)(end - name) >= length && !strncmp(end - length, level, length); depth++)
        end -= length;
    return depth;
}

static int add_saved(struct adapter *adapter, char *name, const ztfs_object *object,
                     ztfs_error *error)
{
    if (adapter->kind != ADAPTER_PEFT)
        return fail(error, ENOTSUP, "'%.200s' belongs to a feature that ztfs cannot merge",
                    object->name);
    if (strstr(name, ".original_module."))
        return 0; /* some versions of PEFT save the model's own beside the trained copy */
    bool is_rows = text_ends_with(name, TRAINED_ROWS);
    if (is_rows)
        memcpy(name + strlen(name) - strlen(TRAINED_ROWS), ".weight", sizeof ".weight");
    adapter->saved[adapter->saved_count++] = (struct saved_tensor){name, object, is_rows, NULL};
    return 0;
}

static int sort_tensor(struct adapter *adapter, struct table *modules, char *name,
                       const ztfs_object *object, ztfs_error *error)
{
    if (elements_of(object) == 0)
        return fail(error, EINVAL,
                    "'%.200s' has the shape %s; DeepSpeed's ZeRO-3 saves such empty tensors unless "
                    "they are gathered first",
                    object->name, SHAPE_TEXT(object));
    name += peft_prefix_length(name);
    const struct ending *ending = find_ending(name, adapter->kind);
    if (!ending)
        return add_saved(adapter, name, object, error);
    name[strlen(name) - strlen(ending->text)] = '\0';
    struct table_key key = {depth_of(object->name), bytes_of(name)};
    struct lora_module *module = table_find(modules, key);
    if (!module) {
        module = &adapter->modules[adapter->module_count++];
        if (adapter->kind == ADAPTER_DIFFUSERS || adapter->kind == ADAPTER_KOHYA)
            module->address = find_address(name);
        module->path = name + (module->address ? strlen(module->address->prefix) : 0);
        module->path += peft_prefix_length(module->path);
        module->depth = key.number;
        table_add(modules, &module->link, key, module);
    }
    if (module->pieces[ending->piece])
        return fail(error, EINVAL, "'%.200s' and '%.200s' are for the same place",
                    module->pieces[ending->piece]->name, object->name);
    module->pieces[ending->piece] = object;
    module->embedding |= ending->embedding;
    return 0;
}

static int sort_tensors(struct adapter *adapter, ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &adapter->input->info;
    size_t count = info->object_count;
    char **names = (char **)arena_alloc(&adapter->arena, (count + 1) * sizeof *names);
    adapter->modules = arena_alloc(&adapter->arena, (count + 1) * sizeof *adapter->modules);
    adapter->saved = arena_alloc(&adapter->arena, (count + 1) * sizeof *adapter->saved);
    if (!names || !adapter->modules || !adapter->saved)
        return fail_memory(error);
    bool has_alphas = false;
    for (size_t i = 0; i < count; i++) {
        if (!(names[i] = plain_name(adapter, info->objects[i]->name)))
            return fail_memory(error);
        has_alphas |= text_ends_with(names[i], ".alpha");
    }
    const char *example = find_kind(adapter, names, count);
    if (!example)
        return fail(error, EINVAL,
                    "it is no LoRA adapter: no tensor is named as PEFT, diffusers, kohya, "
                    "llama.cpp or mlx-lm name theirs (lora_A, lora_down, lora_a)");
    int result = read_config(adapter, model, example, has_alphas, error);
    struct table modules = {0};
    for (size_t i = 0; i < count && result == 0; i++)
        result = sort_tensor(adapter, &modules, names[i], info->objects[i], error);
    table_clear(&modules, NULL);
    return result;
}

static int find_rank(struct lora_module *module, enum adapter_kind kind, ztfs_error *error)
{
    const ztfs_object *down = module->pieces[PIECE_DOWN], *up = module->pieces[PIECE_UP];
    if (!down || !up)
        return fail(error, EINVAL, "'%.200s' lacks its %s factor", module->path,
                    down ? "up (B)" : "down (A)");
    if (kind == ADAPTER_MLX && (down->rank > 2 || up->rank > 2))
        return fail(error, ENOTSUP, "'%.200s' is for MLX's experts, which ztfs cannot merge",
                    down->name);
    module->embedding |= kind == ADAPTER_GGUF && same_text(module->path, "token_embd");
    bool stacked = kind == ADAPTER_GGUF && down->rank == 3 && up->rank == 3;
    size_t down_axis =
        stacked || kind == ADAPTER_MLX || (kind == ADAPTER_GGUF && module->embedding);
    size_t up_axis = stacked ? 2 : kind != ADAPTER_MLX;
    if (down->rank < 2 || up->rank < 2 || down->shape[down_axis] != up->shape[up_axis] ||
        (stacked ? down->shape[0] != up->shape[0] : elements_of(up) != up->shape[0] * up->shape[1]))
        return fail(error, EINVAL, "the factors of '%.200s' cannot be multiplied: %s by %s",
                    module->path, SHAPE_TEXT(up), SHAPE_TEXT(down));
    module->rank = up->shape[up_axis];
    module->experts = stacked ? up->shape[0] : 1;
    return 0;
}

int adapter_read(struct adapter *adapter, ztfs_model *model, const ztfs_model *input,
                 ztfs_error *error)
{
    adapter->input = input;
    if (input->info.skipped_count > 0)
        return fail(error, EINVAL, "'%.200s' cannot be read: %s", input->info.skipped[0].name,
                    input->info.skipped[0].reason);
    if (sort_tensors(adapter, model, error))
        return -1;
    if (adapter->kind == ADAPTER_PEFT &&
        (peft_check_features(adapter->config, error) || peft_find_indices(adapter, error)))
        return fail_within(error, ADAPTER_CONFIG);
    for (size_t i = 0; i < adapter->module_count; i++)
        if (find_rank(&adapter->modules[i], adapter->kind, error))
            return -1;
    return 0;
}

void adapter_free(struct adapter *adapter)
{
    json_decref(adapter->config);
    arena_free(adapter->arena);
}

/* ---- Scales -------------------------------------------------------------------------------- */

static int read_alphas(struct adapter *adapter, ztfs_error *error)
{
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct lora_module *module = &adapter->modules[i];
        const ztfs_object *stated = module->pieces[PIECE_ALPHA];
        double alpha = (double)module->rank;
        if (stated && elements_of(stated) == 1 && ztfs_read_values(stated, &alpha, 0, 1, error))
            return -1;
        if (stated && (elements_of(stated) != 1 || !isfinite(alpha)))
            return fail(error, EINVAL, "'%.200s' must be one finite number", stated->name);
        module->scale = alpha / (double)module->rank;
    }
    return 0;
}

/* Without an alpha, or with one of 0, the factors count as they are. */
static int read_gguf_keys(struct adapter *adapter, ztfs_error *error)
{
    ztfs_bytes keys = adapter->input->info.attributes;
    if (!cbor_is_text(cbor_get(keys, "adapter.type"), "lora"))
        return fail(error, ENOTSUP, "its adapter.type is not \"lora\"");
    if (cbor_get(keys, "adapter.alora.invocation_tokens").size > 0)
        return fail(error, ENOTSUP,
                    "it has adapter.alora.invocation_tokens, and an adapter that "
                    "applies only after certain tokens cannot be merged");
    double alpha = 0;
    ztfs_bytes stated = cbor_get(keys, "adapter.lora.alpha");
    if (stated.size > 0 && (!cbor_float(stated, &alpha) || !isfinite(alpha)))
        return fail(error, EINVAL, "its adapter.lora.alpha must be a finite float");
    for (size_t i = 0; i < adapter->module_count; i++)
        adapter->modules[i].scale = alpha != 0 ? alpha / (double)adapter->modules[i].rank : 1;
    return 0;
}

/* The metadata is PEFT's configuration of each component, with that one's prefix on every key. */
static int read_metadata(struct adapter *adapter, const struct address *address, ztfs_error *error)
{
    json_auto_t *config = json_object();
    const char *key;
    json_t *value;
    json_object_foreach(adapter->config, key, value)
    {
        if (find_address(key) == address &&
            json_object_set(config, key + (address ? strlen(address->prefix) : 0), value))
            return fail_memory(error);
    }
    if (json_object_size(config) == 0)
        return 0;
    if (!json_object_get(config, "peft_type") &&
        json_object_set_new(config, "peft_type", json_string("LORA")))
        return fail_memory(error);
    return peft_check_features(config, error) ? -1
                                              : peft_set_scales(adapter, config, address, error);
}

int adapter_set_scales(struct adapter *adapter, ztfs_error *error)
{
    if (adapter->kind == ADAPTER_GGUF)
        return read_gguf_keys(adapter, error);
    if (adapter->kind == ADAPTER_PEFT || adapter->kind == ADAPTER_MLX) {
        int result = adapter->kind == ADAPTER_MLX
                         ? mlx_set_scales(adapter, error)
                         : peft_set_scales(adapter, adapter->config, NULL, error);
        return result ? fail_within(error, ADAPTER_CONFIG) : 0;
    }
    if (read_alphas(adapter, error))
        return -1;
    for (size_t i = 0; adapter->config && i <= COUNT_OF(addresses); i++)
        if (read_metadata(adapter, i < COUNT_OF(addresses) ? &addresses[i] : NULL, error))
            return fail_within(error, DIFFUSERS_KEY);
    return 0;
}
