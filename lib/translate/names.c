/* names=gguf and names=hf: a model of transformers as llama.cpp wants it, and back. */
#include "model/config.h"
#include "numeric/codec.h"
#include "steps/llama.h"
#include "translation.h"

#define FILE_TYPE_MXFP4 38

static const char *const namings[] = {[NAMING_HF] = "hf", [NAMING_GGUF] = "gguf"};

/* A layer that has translated keeps a state under the address of its direction. */
static const ztfs_model *layer_to_undo(const ztfs_model *model, enum naming to)
{
    for (; model->parent && !model_state(model, &namings[to]); model = model->parent)
        if (model_state(model, &namings[!to]))
            return model;
    return NULL;
}

/* Safetensors keeps a GGUF's keys only as text, which is of no use. */
static bool has_keys(const ztfs_model *model)
{
    ztfs_bytes attributes = model->info.attributes, name;
    return cbor_text(cbor_get(attributes, "general.architecture"), &name) &&
           cbor_kind(architecture_key(attributes, name, "block_count")) != CBOR_TEXT;
}

static const char *model_type_of(const json_t *config)
{
    return json_string_value(json_object_get(config, "model_type"));
}

/* ---- What llama.cpp needs besides the architecture's keys ---------------------------------- */

/* The model is not finished, so it cannot be searched by name yet. */
static const ztfs_object *find_added(const ztfs_model *model, const char *name)
{
    for (size_t i = 0; i < model->info.object_count; i++)
        if (same_text(model->info.objects[i]->name, name))
            return model->info.objects[i];
    return NULL;
}

/* llama.cpp would take the embedding for a missing head without a word. */
static void check_whole(struct translation *how)
{
    const ztfs_object *embedding = find_added(how->model, EMBEDDING_NAME);
    const char *class = json_string_value(json_array_get(setting(how, "architectures"), 0));
    if (!embedding || embedding->rank != 2 ||
        embedding->shape[1] != setting_size(how, "hidden_size"))
        translation_refuse(how, "the model has no embedding that is as wide as its hidden_size");
    if (json_is_false(setting(how, "tie_word_embeddings")) &&
        !find_added(how->model, "output.weight") && !(class && text_ends_with(class, "Model")))
        translation_refuse(how, "'lm_head.weight' is missing, and the embedding is not tied to it");
    uint64_t stated = setting_layers(how), found = 0;
    for (size_t i = 0; i < how->model->info.object_count; i++) {
        const char *name = how->model->info.objects[i]->name;
        if (bytes_start_with(bytes_of(name), "blk."))
            found = max_u64(found, strtoull(name + strlen("blk."), NULL, 10) + 1);
    }
    if (found != stated)
        translation_refuse(how, "the model has %" PRIu64 " layers, but its configuration %" PRIu64,
                           found, stated);
}

/* The name that it has or else that of its folder, which in a cache of the Hub is further up. */
static ztfs_bytes name_of(const ztfs_model *model)
{
    ztfs_bytes name;
    if (cbor_text(cbor_get(model->info.attributes, "general.name"), &name))
        return name;
    const char *entry = model->info.entry, *end = strstr(entry, "/snapshots/");
    end = end ? end : strrchr(entry, '/');
    const char *start = end;
    while (start && start > entry && start[-1] != '/')
        start--;
    name = (ztfs_bytes){(const uint8_t *)start, end - start};
    return name.size > 0 && *start != '.' && utf8_valid(name) ? name : bytes_of("model");
}

/* The caller has filled in what differs between a folder and a GGUF. */
static void put_tokenizer(struct translation *how, struct tokenizer_request request)
{
    const ztfs_object *embedding = find_added(how->model, EMBEDDING_NAME);
    if (how->failed || !embedding)
        return;
    static const char *const by_token[] = {"output.weight", "per_layer_token_embd.weight"};
    for (size_t i = 0; i < COUNT_OF(by_token); i++) {
        const ztfs_object *other = find_added(how->model, by_token[i]);
        if (other && other->shape[0] != embedding->shape[0])
            translation_refuse(how, "'%s' has %" PRIu64 " rows, but the embedding %" PRIu64,
                               by_token[i], other->shape[0], embedding->shape[0]);
    }
    const struct planned_step *pre = step_find(how->model, "pre");
    request.model = how->model;
    request.size = embedding->shape[0];
    request.config = how->settings;
    request.pre = pre ? pre->value : NULL;
    request.dialect = how->architecture->dialect;
    const ztfs_model *base = request.base;
    if (!base ||
        architecture_key(base->info.attributes, bytes_of(how->architecture->name), "vocab_size")
            .size)
        key_count(how, "vocab_size", request.size);
    if (!how->failed)
        translation_check(how, tokenizer_put_keys(&how->keys, &request, how->error));
}

static bool is_mxfp4(const struct translation *how)
{
    const json_t *method = json_object_get(setting(how, "quantization_config"), "quant_method");
    return same_text(json_string_value(method), "mxfp4");
}

/* Of the source's attributes, only what describes the model to people has a place in a GGUF. */
static void put_general_keys(struct translation *how)
{
    struct buffer *keys = &how->keys;
    cbor_put_string(keys, "general.name");
    cbor_put_text(keys, name_of(how->model));
    struct cbor_items items = cbor_items(how->model->info.attributes);
    for (ztfs_bytes key, value, name; cbor_next_entry(&items, &key, &value);) {
        if (cbor_text(key, &name) && bytes_start_with(name, "general.") &&
            !bytes_are(name, "general.alignment")) {
            cbor_put_value(keys, key);
            cbor_put_value(keys, value);
        }
    }
    how->model->info.attributes = (ztfs_bytes){0};
    cbor_put_string(keys, "general.architecture");
    cbor_put_string(keys, how->architecture->name);
    cbor_put_string(keys, "general.type");
    cbor_put_string(keys, "model");
    cbor_put_string(keys, "general.quantization_version");
    cbor_put_uint(keys, 2);
    cbor_put_string(keys, "general.file_type");
    cbor_put_uint(keys, is_mxfp4(how) ? FILE_TYPE_MXFP4 : llama_file_type_of(how->model));
}

/* ---- The two directions -------------------------------------------------------------------- */

/* `whole` refuses a model that llama.cpp could not run, where names=gguf takes any part of one. */
static void from_config_to_gguf(struct translation *how, const ztfs_model *undone, bool whole)
{
    settings_check(how);
    translate_tensors(how, undone, false);
    if (setting(how, "quantization_config") && !is_mxfp4(how))
        translation_refuse(how, "the model has a quantization_config; it needs dequant= first");
    if (whole)
        check_whole(how);
    put_general_keys(how);
    put_architecture_keys(how);
    put_tokenizer(
        how, (struct tokenizer_request){.name = name_of(how->model->parent), .optional = !whole});
}

/* Steps know a family by its config.json, so a GGUF has one for as long as it has those names. */
static int lend_config(struct translation *how)
{
    AUTO_FREE char *text = json_dumps(how->settings, JSON_INDENT(2));
    ztfs_storage *content = text ? storage_memory(how->model, bytes_of(text), how->error) : NULL;
    if (!text)
        return fail_memory(how->error);
    return content ? side_file_put(how->model, CONFIG_NAME, content, how->error) : -1;
}

static int take_config_back(ztfs_model *model, const ztfs_model *undone, ztfs_error *error)
{
    ztfs_storage *earlier = NULL;
    if (model->folder && side_file_open(&earlier, model, undone->parent, CONFIG_NAME, error))
        return -1;
    return side_file_put(model, CONFIG_NAME, earlier, error);
}

static void between_names_of_a_gguf(struct translation *how, const ztfs_model *undone)
{
    translate_tensors(how, undone, true);
    if (how->to == NAMING_GGUF)
        put_tokenizer(how,
                      (struct tokenizer_request){.base = undone ? undone : how->model->parent});
    if (how->failed)
        return;
    if (how->to == NAMING_HF && how->returns)
        translation_check(how, lend_config(how));
    else if (how->to == NAMING_GGUF && undone)
        translation_check(how, take_config_back(how->model, undone, how->error));
}

int pass_objects_on(ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    for (size_t i = 0; i < all->object_count; i++)
        if (model_add_object(model, all->objects[i], error))
            return -1;
    return 0;
}

static int choose_architecture(struct translation *how, json_t **config, ztfs_error *error)
{
    const ztfs_model *parent = how->model->parent;
    if (has_keys(parent)) {
        ztfs_bytes name;
        cbor_text(cbor_get(parent->info.attributes, "general.architecture"), &name);
        how->architecture = architecture_for_keys(parent->info.attributes);
        if (how->architecture || how->to == NAMING_GGUF)
            return 0;
        return fail(error, ENOTSUP, "ztfs cannot translate the architecture '%.*s'",
                    BYTES_ARG(name));
    }
    if (model_config(config, how->model, parent, error))
        return -1;
    const char *outer = model_type_of(*config);
    const char *inner = model_type_of(json_object_get(*config, "text_config"));
    if (!outer)
        return fail(error, EINVAL,
                    "the model's kind is unknown; it needs a model_type in a config.json beside "
                    "it, or the attribute general.architecture");
    if ((how->architecture = architecture_for_type(outer)) ||
        (how->architecture = architecture_for_type(inner)))
        return 0;
    return fail(error, ENOTSUP, "ztfs cannot translate the model_type '%.100s'", outer);
}

static int translate(struct translation *how, bool whole)
{
    ztfs_model *model = how->model;
    json_auto_t *config = NULL;
    if (choose_architecture(how, &config, how->error))
        return -1;
    bool must_describe = config && how->to == NAMING_GGUF;
    if (!how->architecture ||
        (!must_describe && !has_names(model->parent, how->architecture, !how->to)))
        return pass_objects_on(model, how->error);

    json_auto_t *settings = how->settings = json_object();
    if (!settings)
        return fail_memory(how->error);
    const ztfs_model *undone = layer_to_undo(model->parent, how->to);
    if (config)
        settings_from_config(how, config);
    else
        settings_from_keys(how);
    if (must_describe)
        from_config_to_gguf(how, undone, whole);
    else if (config)
        translate_tensors(how, undone, false);
    else
        between_names_of_a_gguf(how, undone);

    cbor_end_map(&how->keys, 0);
    if (!how->failed && how->keys.failed)
        translation_check(how, fail_memory(how->error));
    if (!how->failed)
        translation_check(how, model_merge_attributes(model, buffer_bytes(&how->keys), how->error));
    buffer_free(&how->keys);
    return how->failed ? -1 : model_keep_state(model, &namings[how->to], model, how->error);
}

/* ---- Where nobody has asked for it --------------------------------------------------------- */

static ztfs_model *translated(ztfs_model *parent, enum naming to, ztfs_error *error)
{
    struct translation how = {model_derive(parent, error), .to = to, .returns = true,
                              .error = error};
    if (!how.model || (translate(&how, true) == 0 && model_finish(how.model, error) == 0))
        return how.model;
    ztfs_error cause = *error;
    if (to == NAMING_GGUF && !has_keys(parent))
        ztfs_error_set(error, cause.code, "%s (-o noconfig gives a plain container instead)",
                       cause.message);
    ztfs_error_prefix(error, "%s", model_base(parent)->files[0].file->path);
    ztfs_close(how.model);
    return NULL;
}

ztfs_model *hf_layer(ztfs_model *model, ztfs_error *error)
{
    return translated(model, NAMING_HF, error);
}

bool has_hf_names(const ztfs_model *model)
{
    const struct gguf_architecture *architecture = architecture_for_keys(model->info.attributes);
    return architecture && has_keys(model) && has_names(model, architecture, NAMING_HF);
}

/* A config.json that happens to lie beside a GGUF is not its own. */
int needs_gguf_layer(bool *out, ztfs_model *model, ztfs_error *error)
{
    *out = has_hf_names(model);
    if (has_keys(model) || same_text(model->info.format, "gguf"))
        return 0;
    ztfs_model *scratch = model_derive(model, error);
    json_auto_t *config = NULL;
    int result = scratch ? model_config(&config, scratch, model, error) : -1;
    *out = model_type_of(config) != NULL;
    ztfs_close(scratch);
    return result;
}

ztfs_model *gguf_layer(ztfs_model *model, ztfs_error *error)
{
    bool needed;
    if (needs_gguf_layer(&needed, model, error))
        return NULL;
    return needed ? translated(model, NAMING_GGUF, error) : ztfs_retain(model);
}

/* An input that cannot be opened is for the step itself to report. */
bool input_needs_hf_names(ztfs_model *model, const struct planned_step *given)
{
    const struct gguf_architecture *architecture = architecture_for_keys(model->info.attributes);
    if (!given->input || !architecture || !has_keys(model) ||
        !has_names(model, architecture, NAMING_GGUF) || has_hf_names(model))
        return false;
    ztfs_error ignored;
    ztfs_model *scratch = model_derive(model, &ignored);
    const ztfs_model *input = scratch ? step_open_input(scratch, given, &ignored) : NULL;
    bool needs = input && has_names(input, architecture, NAMING_HF);
    ztfs_close(scratch);
    return needs;
}

/* ---- The step ------------------------------------------------------------------------------ */

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    struct translation how = {
        .model = model,
        .to = *(const enum naming *)given->parsed,
        .returns = same_text(step_find(model, "names")->value, namings[NAMING_GGUF]),
        .error = error,
    };
    return translate(&how, false);
}

static int parse(void *parsed, const char *value, ztfs_error *error)
{
    *(enum naming *)parsed = same_text(value, namings[NAMING_HF]) ? NAMING_HF : NAMING_GGUF;
    return is_one_of(value, "hf gguf") ? 0 : fail(error, EINVAL, "it takes hf or gguf");
}

DEFINE_STEP(.name = "names", .argument = "hf|gguf",
            .help = "translate a model between transformers and llama.cpp", .parse = parse,
            .parsed_size = sizeof(enum naming), .apply = apply)
