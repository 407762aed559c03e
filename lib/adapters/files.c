/* The tokenizer, chat template and generation configuration that a trainer saves with an adapter.
 */
#include "adapter.h"
#include "model/chat_templates.h"

#define TOKENIZER "tokenizer.json"
#define SETTINGS "tokenizer_config.json"
#define COMPARED_MAX (256 * MIB)

enum role { VOCABULARY, SPECIAL_TOKENS, CHAT, OTHER, ROLES };

static const struct {
    const char *name;
    enum role role;
} files[] = {
    {TOKENIZER, VOCABULARY},
    {"tokenizer.model", VOCABULARY},
    {"vocab.json", VOCABULARY},
    {"merges.txt", VOCABULARY},
    {"vocab.txt", VOCABULARY},
    {"spiece.model", VOCABULARY},
    {"spm.model", VOCABULARY},
    {"sentencepiece.bpe.model", VOCABULARY},
    {"tekken.json", VOCABULARY},
    {"special_tokens_map.json", SPECIAL_TOKENS},
    {"added_tokens.json", SPECIAL_TOKENS},
    {TEMPLATE_FILE, CHAT},
    {"chat_template.json", CHAT},
    {SETTINGS, OTHER},
    {"generation_config.json", OTHER},
};

/* How a run padded and cut its batches is no part of the tokenizer. */
static const char *const batch_keys[] = {
    "padding_side",        "truncation_side",    "model_max_length", "max_length",
    "truncation_strategy", "pad_to_multiple_of", "stride",           "pad_token_type_id",
    "name_or_path",        "is_local",           "local_files_only"};

/* Its address marks a model that has an adapter's files, with that adapter as its state. */
static const char brought;

static int read_whole(struct buffer *out, ztfs_storage *content, ztfs_error *error)
{
    uint8_t *bytes = buffer_extend(out, content->size + 1);
    if (!bytes)
        return fail_memory(error);
    bytes[--out->size] = '\0';
    return content->size > 0 ? storage_read_verified(content, bytes, 0, content->size, error) : 0;
}

/* tokenizer.json starts with its settings for batches too. */
static ztfs_bytes significant(const struct buffer *file, const char *name)
{
    const char *text = (const char *)file->data;
    const char *start = same_text(name, TOKENIZER) ? strstr(text, "\"added_tokens\"") : NULL;
    size_t skipped = start ? (size_t)(start - text) : 0;
    return (ztfs_bytes){file->data + skipped, file->size - skipped};
}

static int same_settings(bool *out, ztfs_model *model, const ztfs_model *a, const ztfs_model *b,
                         ztfs_error *error)
{
    json_auto_t *first = NULL, *second = NULL;
    if (side_file_json(&first, model, a, SETTINGS, error) ||
        side_file_json(&second, model, b, SETTINGS, error))
        return -1;
    for (size_t i = 0; i < COUNT_OF(batch_keys); i++) {
        json_object_del(first, batch_keys[i]);
        json_object_del(second, batch_keys[i]);
    }
    *out = json_equal(first, second);
    return 0;
}

enum likeness { NOT_IN_BOTH, SAME, DIFFERENT };

static int compare(enum likeness *out, ztfs_model *model, const ztfs_model *a, const ztfs_model *b,
                   const char *name, ztfs_error *error)
{
    ztfs_storage *contents[2];
    if (side_file_open(&contents[0], model, a, name, error) ||
        side_file_open(&contents[1], model, b, name, error))
        return -1;
    *out = contents[0] && contents[1] ? DIFFERENT : NOT_IN_BOTH;
    if (*out == NOT_IN_BOTH || max_u64(contents[0]->size, contents[1]->size) > COMPARED_MAX)
        return 0;
    AUTO_BUFFER struct buffer first = {0};
    AUTO_BUFFER struct buffer second = {0};
    if (read_whole(&first, contents[0], error) || read_whole(&second, contents[1], error))
        return -1;
    bool same = bytes_equal(significant(&first, name), significant(&second, name));
    if (!same && same_text(name, SETTINGS) && same_settings(&same, model, a, b, error))
        return -1;
    *out = same ? SAME : DIFFERENT;
    return 0;
}

static int check_agreement(ztfs_model *model, const ztfs_model *earlier, const ztfs_model *input,
                           const char *name, ztfs_error *error)
{
    enum likeness likeness;
    if (compare(&likeness, model, earlier, input, name, error))
        return -1;
    if (likeness != DIFFERENT)
        return 0;
    return fail(error, EINVAL,
                "its tokenizer differs from that of the adapter %s, in %s; a model can have only "
                "one, so remove the other's files",
                earlier->info.entry, name);
}

static int check_earlier_adapters(ztfs_model *model, const ztfs_model *input,
                                  const struct listing *templates, ztfs_error *error)
{
    for (const ztfs_model *layer = model->parent; layer; layer = layer->parent) {
        const ztfs_model *earlier = model_state(layer, &brought);
        for (size_t i = 0; earlier && i < COUNT_OF(files); i++)
            if ((files[i].role != OTHER || same_text(files[i].name, SETTINGS)) &&
                check_agreement(model, earlier, input, files[i].name, error))
                return -1;
        for (size_t i = 0; earlier && i < templates->count; i++)
            if (check_agreement(model, earlier, input, templates->names[i], error))
                return -1;
    }
    return 0;
}

/* A template file is preferred to the tokenizer's key, and a processor reads only the file. */
static int follow_template(ztfs_model *model, const json_t *template, ztfs_error *error)
{
    ztfs_storage *content;
    if (side_file_open(&content, model, model->parent, "preprocessor_config.json", error) ||
        (!content &&
         side_file_open(&content, model, model->parent, "processor_config.json", error)))
        return -1;
    if (!content || !json_is_string(template))
        return 0;
    content = storage_memory(model, bytes_of(json_string_value(template)), error);
    return content ? side_file_put(model, TEMPLATE_FILE, content, error) : -1;
}

static int remove_named_templates(ztfs_model *model, const struct listing *kept, ztfs_error *error)
{
    AUTO_LISTING struct listing paths = {0};
    if (list_named_templates(&paths, model, model->parent, error))
        return -1;
    for (size_t i = 0; i < paths.count; i++)
        if (!listing_has(kept, paths.names[i]) && side_file_put(model, paths.names[i], NULL, error))
            return -1;
    return 0;
}

/* Removes the model's files that a loader would prefer to the adapter's, or mix with them. */
static int remove_rivals(ztfs_model *model, const ztfs_model *input, ztfs_storage *const *contents,
                         bool has[ROLES], ztfs_error *error)
{
    json_auto_t *settings = NULL;
    if (side_file_json(&settings, model, input, SETTINGS, error))
        return -1;
    const json_t *template = has[CHAT] ? NULL : json_object_get(settings, "chat_template");
    has[CHAT] |= !is_off(template);
    has[SPECIAL_TOKENS] = settings != NULL;
    has[OTHER] = false;
    enum likeness likeness = NOT_IN_BOTH;
    if (has[VOCABULARY] && compare(&likeness, model, model->parent, input, TOKENIZER, error))
        return -1;
    has[VOCABULARY] &= likeness != SAME;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        ztfs_storage *rival = NULL;
        if (!contents[i] && has[files[i].role] &&
            side_file_open(&rival, model, model->parent, files[i].name, error))
            return -1;
        if (rival && side_file_put(model, files[i].name, NULL, error))
            return -1;
    }
    return follow_template(model, template, error);
}

/* `*content` is NULL if the adapter has no such file. `names` lists those that it has. */
static int bring_file(ztfs_storage **content, struct buffer *names, ztfs_model *model,
                      const ztfs_model *input, const char *path, ztfs_error *error)
{
    if (side_file_open(content, model, input, path, error))
        return -1;
    if (!*content)
        return 0;
    buffer_printf(names, "%s%s", names->size ? ", " : "", path);
    return names->failed ? fail_memory(error) : side_file_put(model, path, *content, error);
}

int adapter_bring_files(const struct adapter *adapter, ztfs_model *model, ztfs_error *error)
{
    /* Only that file shows that the folder is the adapter's own. A pipeline's tokenizer is apart.
     */
    if ((adapter->kind != ADAPTER_PEFT && adapter->kind != ADAPTER_MLX) || model->component)
        return 0;
    ztfs_storage *contents[COUNT_OF(files)];
    bool has[ROLES] = {0};
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (bring_file(&contents[i], &names, model, adapter->input, files[i].name, error))
            return -1;
        has[files[i].role] |= contents[i] != NULL;
    }
    if (names.size == 0)
        return 0;
    AUTO_LISTING struct listing templates = {0};
    if (list_named_templates(&templates, model, adapter->input, error))
        return -1;
    for (size_t i = 0; i < templates.count; i++) {
        ztfs_storage *content;
        if (bring_file(&content, &names, model, adapter->input, templates.names[i], error))
            return -1;
    }
    if (check_earlier_adapters(model, adapter->input, &templates, error) ||
        remove_rivals(model, adapter->input, contents, has, error) ||
        (has[CHAT] && remove_named_templates(model, &templates, error)) ||
        model_keep_state(model, &brought, (void *)adapter->input, error))
        return -1;
    return model_note(model, error, "these files are the adapter's: %s", (const char *)names.data);
}
