/* Chat templates. As in transformers, files of their own overrule the tokenizer's settings. */
#include "model/chat_templates.h"
#include "vocabulary.h"

#include <ctype.h>

#define MAIN_KEY "tokenizer.chat_template"

/* Real ones have up to 20 KiB. */
#define TEMPLATE_SIZE_MAX (4 * MIB)

/* Python reads a text file with any line ends as if it had newlines. */
static json_t *text_with_newlines(struct buffer *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] == '\r' && i + 1 < text->size && text->data[i + 1] == '\n')
            continue;
        text->data[kept++] = text->data[i] == '\r' ? '\n' : text->data[i];
    }
    return json_stringn(kept > 0 ? (const char *)text->data : "", kept);
}

static int add_file(json_t *templates, const char *name, const char *path,
                    struct vocabulary *vocabulary, ztfs_error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    bool found;
    if (tokenizer_file_text(&text, &found, vocabulary, path, TEMPLATE_SIZE_MAX, error))
        return -1;
    if (found && json_object_set_new(templates, name, text_with_newlines(&text)))
        return fail(error, EINVAL, "%s: it is not UTF-8", path);
    return 0;
}

static int add_named(json_t *templates, struct vocabulary *vocabulary, ztfs_error *error)
{
    ztfs_model *model = vocabulary->request->model;
    AUTO_LISTING struct listing paths = {0};
    if (list_named_templates(&paths, model, model, error))
        return -1;
    for (size_t i = 0; i < paths.count; i++) {
        const char *file = path_name(paths.names[i]);
        AUTO_FREE char *name = strndup(file, strlen(file) - strlen(TEMPLATE_ENDING));
        if (!name)
            return fail_memory(error);
        if (add_file(templates, name, paths.names[i], vocabulary, error))
            return -1;
    }
    return 0;
}

/* A setting is one template, or a list of named ones. */
static int add_setting(json_t *templates, const json_t *settings, ztfs_error *error)
{
    json_t *setting = json_object_get(settings, "chat_template"), *entry;
    size_t i;
    if (json_is_string(setting) && json_object_set(templates, "default", setting))
        return fail_memory(error);
    json_array_foreach(setting, i, entry)
    {
        const char *name = json_string_value(json_object_get(entry, "name"));
        json_t *template = json_object_get(entry, "template");
        if (!name || !json_is_string(template))
            return fail(error, EINVAL, "chat template %zu lacks its name or its text", i);
        if (json_object_set(templates, name, template))
            return fail_memory(error);
    }
    return 0;
}

/* Fills an object of texts by name. */
static int gather(json_t *templates, struct vocabulary *vocabulary, ztfs_error *error)
{
    if (add_file(templates, "default", TEMPLATE_FILE, vocabulary, error))
        return -1;
    if (json_object_size(templates) > 0)
        return add_named(templates, vocabulary, error);
    if (add_setting(templates, vocabulary->settings, error))
        return fail_within(error, TOKENIZER_CONFIG);
    if (json_object_size(templates) > 0)
        return 0;
    json_auto_t *processor = NULL;
    if (tokenizer_file_json(&processor, vocabulary, "chat_template.json", error))
        return -1;
    return add_setting(templates, processor, error) ? fail_within(error, "chat_template.json") : 0;
}

int put_chat_templates(struct buffer *out, struct vocabulary *vocabulary, ztfs_error *error)
{
    json_auto_t *templates = json_object();
    if (!templates)
        return fail_memory(error);
    if (gather(templates, vocabulary, error))
        return -1;
    /* A GGUF's old template for tools would otherwise outlive its default one. */
    if (json_object_size(templates) > 0 &&
        model_drop_attributes(vocabulary->request->model, MAIN_KEY, error))
        return -1;
    AUTO_BUFFER struct buffer names = {0}, key = {0};
    const char *name;
    json_t *template;
    json_object_foreach(templates, name, template)
    {
        key.size = 0;
        buffer_printf(&key, MAIN_KEY "%s", same_text(name, "default") ? "" : ".");
        size_t start = key.size;
        for (const char *at = name; !same_text(name, "default") && *at; at++)
            buffer_put(&key, isascii(*at) && isalnum(*at) ? at : "_", 1);
        if (key.failed)
            return fail_memory(error);
        if (key.size > start)
            cbor_put_text(&names, (ztfs_bytes){key.data + start, key.size - start});
        cbor_put_text(out, buffer_bytes(&key));
        cbor_put_text(out, json_bytes(template));
    }
    if (names.size > 0) {
        cbor_end_array(&names, 0);
        cbor_put_string(out, "tokenizer.chat_templates");
        cbor_put_value(out, buffer_bytes(&names));
    }
    return names.failed ? fail_memory(error) : 0;
}
