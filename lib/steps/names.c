/*
 * names=hf and names=gguf: translates between the names of transformers and those of llama.cpp.
 *
 * For llama, the rows of each query and key head differ too. Rotary embedding turns pairs of
 * rows, which transformers keeps half a head apart and llama.cpp keeps side by side.
 */
#include "encoding/cbor.h"
#include "step.h"

#include <stdio.h>

enum naming { HF, GGUF };
enum heads { NO_HEADS, QUERY_HEADS, KEY_HEADS };

static const char *const namings[] = {"hf", "gguf"};
static const char *const layer_prefixes[] = {"model.layers.", "blk."};

static const struct module {
    const char *names[2];
    bool in_layer;
    enum heads heads;
} modules[] = {
    {{"model.embed_tokens", "token_embd"}, false, NO_HEADS},
    {{"model.norm", "output_norm"}, false, NO_HEADS},
    {{"lm_head", "output"}, false, NO_HEADS},
    {{"input_layernorm", "attn_norm"}, true, NO_HEADS},
    {{"self_attn.q_proj", "attn_q"}, true, QUERY_HEADS},
    {{"self_attn.k_proj", "attn_k"}, true, KEY_HEADS},
    {{"self_attn.v_proj", "attn_v"}, true, NO_HEADS},
    {{"self_attn.o_proj", "attn_output"}, true, NO_HEADS},
    {{"self_attn.q_norm", "attn_q_norm"}, true, NO_HEADS},
    {{"self_attn.k_norm", "attn_k_norm"}, true, NO_HEADS},
    {{"post_attention_layernorm", "ffn_norm"}, true, NO_HEADS},
    {{"mlp.gate_proj", "ffn_gate"}, true, NO_HEADS},
    {{"mlp.up_proj", "ffn_up"}, true, NO_HEADS},
    {{"mlp.down_proj", "ffn_down"}, true, NO_HEADS},
};

/* Each side derives these from its configuration where the other stores them. */
static const char *const without_counterpart[] = {"rope_*.weight", "*.rotary_emb.inv_freq"};

struct translation {
    enum naming to;
    char family[64];
    uint64_t heads[3]; /* by `enum heads`; 0 where the source does not say */
    uint64_t head_size, hidden_size, experts;
};

/* ---- What kind of model it is -------------------------------------------------------------- */

static uint64_t attribute(const ztfs_model *model, const char *family, const char *key)
{
    char name[128];
    uint64_t number;
    snprintf(name, sizeof name, "%s.%s", family, key);
    return cbor_uint(cbor_get(model->info.attributes, name), &number) ? number : 0;
}

static void learn_from_attributes(struct translation *out, const ztfs_model *model)
{
    ztfs_bytes family;
    if (!cbor_text(cbor_get(model->info.attributes, "general.architecture"), &family))
        return;
    snprintf(out->family, sizeof out->family, "%.*s", BYTES_ARG(family));
    out->heads[QUERY_HEADS] = attribute(model, out->family, "attention.head_count");
    out->heads[KEY_HEADS] = attribute(model, out->family, "attention.head_count_kv");
    out->head_size = attribute(model, out->family, "attention.key_length");
    out->hidden_size = attribute(model, out->family, "embedding_length");
    out->experts = attribute(model, out->family, "expert_count");
}

static uint64_t setting(const json_t *config, const char *key)
{
    double number = json_number_value(json_object_get(config, key));
    return number >= 1 && number <= UINT32_MAX ? (uint64_t)number : 0;
}

static int learn_from_config(struct translation *out, ztfs_model *model, ztfs_error *error)
{
    json_auto_t *config = NULL;
    if (side_file_json(&config, model, model, "config.json", error))
        return -1;
    const char *family = json_string_value(json_object_get(config, "model_type"));
    if (!family)
        return 0;
    snprintf(out->family, sizeof out->family, "%s", family);
    out->heads[QUERY_HEADS] = setting(config, "num_attention_heads");
    out->heads[KEY_HEADS] = setting(config, "num_key_value_heads");
    out->head_size = setting(config, "head_dim");
    out->hidden_size = setting(config, "hidden_size");
    return 0;
}

static int learn(struct translation *out, ztfs_model *model, ztfs_error *error)
{
    learn_from_attributes(out, model);
    if (out->heads[QUERY_HEADS] == 0 && learn_from_config(out, model, error))
        return -1;
    if (!*out->family)
        return fail(error, EINVAL,
                    "the model's kind is unknown; it needs a model_type in a config.json beside "
                    "it, or the attribute general.architecture");
    if (!same_text(out->family, "llama") && !same_text(out->family, "qwen2") &&
        !same_text(out->family, "qwen3"))
        return fail(error, ENOTSUP, "it knows llama, qwen2 and qwen3 models, and this is '%s'",
                    out->family);
    if (out->experts > 0)
        return fail(error, ENOTSUP, "it knows dense models, and this %s has %" PRIu64 " experts",
                    out->family, out->experts);
    if (out->heads[KEY_HEADS] == 0)
        out->heads[KEY_HEADS] = out->heads[QUERY_HEADS];
    if (out->head_size == 0 && out->heads[QUERY_HEADS] > 0)
        out->head_size = out->hidden_size / out->heads[QUERY_HEADS];
    return 0;
}

/* ---- Names --------------------------------------------------------------------------------- */

static const char *after(const char *text, const char *start)
{
    return bytes_start_with(bytes_of(text), start) ? text + strlen(start) : NULL;
}

/* Puts the name as `to` spells it, and returns its module; or NULL if the other has no such. */
static const struct module *translate(struct buffer *out, const char *name, enum naming to)
{
    const char *layer = after(name, layer_prefixes[!to]);
    int digits = layer ? (int)min_u64(strspn(layer, "0123456789"), 20) : 0;
    if (layer && (digits == 0 || layer[digits] != '.'))
        return NULL;
    for (const struct module *module = modules; module < modules + COUNT_OF(modules); module++) {
        const char *ending = after(layer ? layer + digits + 1 : name, module->names[!to]);
        if (module->in_layer != (layer != NULL) ||
            !(same_text(ending, ".weight") || same_text(ending, ".bias")))
            continue;
        if (layer)
            buffer_printf(out, "%s%.*s.", layer_prefixes[to], digits, layer);
        buffer_printf(out, "%s%s", module->names[to], ending);
        return module;
    }
    return NULL;
}

static bool lacks_counterpart(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(without_counterpart); i++)
        if (step_matches(without_counterpart[i], name))
            return true;
    return false;
}

static int refuse_name(const ztfs_model *model, const char *name, const struct translation *how,
                       ztfs_error *error)
{
    AUTO_BUFFER struct buffer back = {0};
    if (step_refuse_packed(model->parent, name, error))
        return -1;
    if (translate(&back, name, !how->to))
        return fail(error, EINVAL, "'%.200s' has its %s name already", name, namings[how->to]);
    return fail(error, EINVAL, "'%.200s' is no tensor of a dense %s model; drop= can leave it out",
                name, how->family);
}

/* ---- Rows ---------------------------------------------------------------------------------- */

struct reordering {
    enum naming to;
    uint64_t heads, head_size;
};

static ztfs_storage *reorder_rows(ztfs_model *model, ztfs_storage *source, struct grain grain,
                                  const void *context, ztfs_error *error)
{
    const struct reordering *how = context;
    uint64_t half = how->head_size / 2, row = source->size / how->heads / how->head_size;
    if (row % grain.bytes != 0 || row * how->heads * how->head_size != source->size) {
        ztfs_error_set(error, EINVAL, "its rows are not whole blocks");
        return NULL;
    }
    size_t width = grain.elements == 1 ? grain.bytes : 1;
    row /= width;
    uint64_t shapes[][4] = {[HF] = {how->heads, 2, half, row}, [GGUF] = {how->heads, half, 2, row}};
    uint64_t strides[][4] = {
        [HF] = {2 * half * row, row, 2 * row, 1}, [GGUF] = {2 * half * row, row, half * row, 1}};
    bool reordered;
    return storage_strided(model, source, width, 0, shapes[how->to], strides[how->to], 4,
                           &reordered, error);
}

static int add_reordered(ztfs_model *model, const ztfs_object *like, const struct translation *how,
                         uint64_t heads, ztfs_error *error)
{
    uint64_t rows;
    if (heads == 0 || how->head_size == 0)
        return fail(error, EINVAL, "the model does not say how many heads it has, of what size");
    if (like->rank == 0 || !checked_mul(&rows, heads, how->head_size) || like->shape[0] != rows ||
        how->head_size % 2 != 0)
        return fail(error, EINVAL,
                    "the rows of '%.200s' are not %" PRIu64 " heads of %" PRIu64 ", in pairs",
                    like->name, heads, how->head_size);
    struct reordering reordering = {how->to, heads, how->head_size};
    return step_add_rearranged(model, like, reorder_rows, &reordering, error);
}

/* ---- The step ------------------------------------------------------------------------------ */

static int add_translated(ztfs_model *model, const ztfs_object *object,
                          const struct translation *how, ztfs_error *error)
{
    AUTO_BUFFER struct buffer name = {0};
    const struct module *module = translate(&name, object->name, how->to);
    if (!module)
        return refuse_name(model, object->name, how, error);
    ztfs_object *like = model_copy(model, object, sizeof *like);
    if (name.failed || !like || !(like->name = model_text(model, buffer_bytes(&name))))
        return fail_memory(error);
    if (module->heads == NO_HEADS || !same_text(how->family, "llama"))
        return model_add_object(model, like, error);
    return add_reordered(model, like, how, how->heads[module->heads], error);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    struct translation how = {.to = same_text(given->value, namings[HF]) ? HF : GGUF};
    if (learn(&how, model, error))
        return -1;
    const ztfs_info *all = &model->parent->info;
    struct tally kept = {0};
    for (size_t i = 0; i < all->object_count; i++) {
        const ztfs_object *object = all->objects[i];
        bool stays = lacks_counterpart(object->name);
        if (stays ? model_add_object(model, object, error)
                  : add_translated(model, object, &how, error))
            return -1;
        if (stays && (how.to == HF) == bytes_start_with(bytes_of(object->name), "rope_"))
            tally_add(&kept, object->name);
    }
    return tally_note(&kept, model, error, "-o names=%s has no other name for", given->value);
}

static int check(void *parsed, const char *value, ztfs_error *error)
{
    (void)parsed;
    if (same_text(value, namings[HF]) || same_text(value, namings[GGUF]))
        return 0;
    return fail(error, EINVAL, "it takes hf or gguf");
}

DEFINE_STEP(.name = "names", .argument = "hf|gguf",
            .help = "translate the names and row order of a llama, qwen2 or qwen3", .parse = check,
            .apply = apply)
