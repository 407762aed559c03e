/* Committing a model's other files, whole or by one key. zt.h says how a .zt carries them. */
#include "model/chat_templates.h"
#include "model/config.h"
#include "plan.h"
#include "source/source.h"
#include "steps/overlay.h"
#include "target.h"
#include "views/view.h"

#define TEMPLATE_KEY "chat_template"
#define TOKENIZER_CONFIG "tokenizer_config.json"

/* Loaders look for these, so nobody means a tensor by one, even in a model that lacks it so far. */
#define USUAL_FILES                                                                                \
    CONFIG_NAME ":generation_config.json:preprocessor_config.json:tokenizer.json:tokenizer.model:" \
                "special_tokens_map.json:" TOKENIZER_CONFIG ":" TEMPLATE_FILE

/* ---- Which files a model has --------------------------------------------------------------- */

int source_has_file(bool *out, const ztfs_model *model, const char *path, ztfs_error *error)
{
    *out = false;
    if (model->lone)
        return 0;
    AUTO_FREE char *whole = path_beside(model->info.entry, path);
    struct stat status;
    if (!whole)
        return fail_memory(error);
    if (ztfs_stat(model->store, whole, &status) == 0)
        *out = S_ISREG(status.st_mode) && !is_model_file(model->store, whole) &&
               !strstr(path, OVERLAY_SUFFIX);
    else if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
        return fail_errno(error, "%s", whole);
    return 0;
}

/* What lies beside a model that was named as a file may be anything, unless it has a config.json.
 */
int ztfs_names_file(bool *out, const ztfs_model *model, const char *path, ztfs_error *error)
{
    bool is_usual = list_has(USUAL_FILES, bytes_of(path));
    *out = ztfs_committed_file(model, path) || (is_usual && model->folder);
    if (*out || !zt_is_file_path(path) || !(is_usual || model->folder))
        return 0;
    return source_has_file(out, model, is_usual ? CONFIG_NAME : path, error);
}

const ztfs_part *ztfs_committed_file(const ztfs_model *model, const char *path)
{
    for (; model; model = model->parent) {
        const struct zt_root *root = zt_root_of(model->overlay ? model->overlay : model);
        for (const struct zt_file *file = root->files; file; file = file->next)
            if (same_text(file->path, path))
                return file->part;
    }
    return NULL;
}

/* ---- Whole files --------------------------------------------------------------------------- */

int ztfs_writer_put_file(ztfs_writer *writer, const char *path, const ztfs_input *input,
                         uint64_t size, ztfs_error *error)
{
    if (!zt_is_file_path(path))
        return fail(error, EINVAL,
                    "'%.200s': a model's file needs a relative path in which no name starts with "
                    "a dot",
                    path);
    AUTO_FREE char *name = text_format(ZT_FILE_PREFIX "%s", path);
    const ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = size};
    const ztfs_object file = {name, ZT_FILE_LAYOUT, &size, 1, .parts = &part, .part_count = 1};
    return name ? ztfs_writer_add(writer, &file, input, NULL, error) : fail_memory(error);
}

int writer_show_files(ztfs_model *model, const ztfs_writer *writer, ztfs_error *error)
{
    for (size_t i = 0; i < writer->object_count; i++) {
        const ztfs_object *object = &writer->objects[i]->object;
        const char *path = zt_file_of(object);
        if (path && side_file_put(model, path, object->parts->storage, error) < 0)
            return -1;
    }
    return 0;
}

/* What the overlay layer changes to suit the tensors is not stored, so that it goes on following.
 */
ztfs_model *writer_files(ztfs_writer *writer, ztfs_error *error)
{
    ztfs_model *current = target_model(writer->target, error);
    ztfs_model *files = current ? model_derive(model_base(current), error) : NULL;
    if (!files || model_add_input(writer->arena, files, error) < 0)
        return NULL;
    /* It keeps the overlay open, whatever becomes of the target. */
    files->overlay = current->overlay ? ztfs_retain(current->overlay) : NULL;
    return overlay_show_files(files, error) < 0 || writer_show_files(files, writer, error) < 0
               ? NULL
               : files;
}

int writer_check_config(ztfs_writer *writer, ztfs_error *error)
{
    const struct planned *planned = writer_find(writer, ZT_FILE_PREFIX CONFIG_NAME);
    if (!planned || planned->removed)
        return 0;
    json_auto_t *config = NULL;
    ztfs_model *files = writer_files(writer, error);
    return files ? side_file_json(&config, files, files, CONFIG_NAME, error) : -1;
}

/* ---- One key ------------------------------------------------------------------------------- */

int writer_store_file(ztfs_writer *writer, ztfs_model *files, const char *path, ztfs_error *error)
{
    ztfs_part *part = model_alloc(writer->arena, 1, sizeof *part);
    if (!part)
        return fail_memory(error);
    if (side_file_open(&part->storage, files, files, path, error) < 0)
        return -1;
    part->nbytes = part->storage->size;
    return ztfs_writer_put_file(writer, path, &(ztfs_input){.part = part}, part->nbytes, error);
}

static int edit_file(ztfs_writer *writer, ztfs_model *files, const char *path, const char *key,
                     const char *json, ztfs_error *error)
{
    return side_file_edit(files, path, key, json, error) < 0
               ? -1
               : writer_store_file(writer, files, path, error);
}

static int edit_with(ztfs_writer *writer, ztfs_model *files, const char *path, const char *key,
                     const json_t *value, ztfs_error *error)
{
    AUTO_FREE char *json = json_dumps(value, JSON_ENCODE_ANY);
    return json ? edit_file(writer, files, path, key, json, error) : fail_memory(error);
}

/* Of a list of named templates, the default one is meant. */
static int edit_template(ztfs_writer *writer, ztfs_model *files, const char *path, json_t *settings,
                         json_t *template, ztfs_error *error)
{
    json_t *present = json_object_get(settings, TEMPLATE_KEY), *value = template;
    for (size_t i = 0; i < json_array_size(present); i++) {
        json_t *entry = json_array_get(present, i);
        if (!same_text(json_string_value(json_object_get(entry, "name")), "default"))
            continue;
        if (json_object_set(entry, "template", template) < 0)
            return fail_memory(error);
        value = present;
    }
    return edit_with(writer, files, path, TEMPLATE_KEY, value, error);
}

/* Loaders differ in which of three places they prefer, so each that has a template gets this one.
 */
static int set_template(ztfs_writer *writer, ztfs_model *files, json_t *template, ztfs_error *error)
{
    static const char processor_file[] = "chat_template.json";
    json_auto_t *tokenizer = NULL, *processor = NULL;
    ztfs_storage *own;
    if (!json_is_string(template))
        return fail(error, EINVAL, TEMPLATE_KEY " takes text");
    if (side_file_open(&own, files, files, TEMPLATE_FILE, error) < 0 ||
        side_file_json(&tokenizer, files, files, TOKENIZER_CONFIG, error) < 0 ||
        side_file_json(&processor, files, files, processor_file, error) < 0)
        return -1;
    if (tokenizer && (!own || json_object_get(tokenizer, TEMPLATE_KEY)) &&
        edit_template(writer, files, TOKENIZER_CONFIG, tokenizer, template, error) < 0)
        return -1;
    if (processor && edit_template(writer, files, processor_file, processor, template, error) < 0)
        return -1;
    if (tokenizer && !own)
        return 0;
    ztfs_bytes text = {(const uint8_t *)json_string_value(template), json_string_length(template)};
    own = storage_memory(files, text, error);
    if (!own || side_file_put(files, TEMPLATE_FILE, own, error) < 0)
        return -1;
    return writer_store_file(writer, files, TEMPLATE_FILE, error);
}

/* Leaves `*out` NULL if the value is to be taken as text. */
static int parse_value(json_t **out, const char *key, const json_t *present, ztfs_bytes value,
                       ztfs_value_form form, ztfs_error *error)
{
    bool is_new = !present || json_is_null(present);
    if (form != ZTFS_VALUE_JSON && (json_is_string(present) || same_text(key, TEMPLATE_KEY)))
        return 0;
    json_error_t fault;
    *out = json_loadb((const char *)value.data, value.size, JSON_DECODE_ANY, &fault);
    if (*out || (is_new && form != ZTFS_VALUE_JSON))
        return 0;
    return fail(error, EINVAL, "'%.200s' takes JSON, such as 26, 1e-5, true or [1, 2]: %s", key,
                fault.text);
}

static int set_key(ztfs_writer *writer, ztfs_model *files, const char *key, const json_t *present,
                   ztfs_bytes value, ztfs_value_form form, ztfs_error *error)
{
    json_auto_t *parsed = NULL;
    if (parse_value(&parsed, key, present, value, form, error) < 0)
        return -1;
    bool is_json = parsed != NULL;
    if (!is_json && !(parsed = json_stringn((const char *)value.data, value.size)))
        return fail_memory(error);
    if (same_text(key, TEMPLATE_KEY))
        return set_template(writer, files, parsed, error);
    if (!is_json)
        return edit_with(writer, files, CONFIG_NAME, key, parsed, error);
    /* As the user spelled it: printed anew, 1e-5 would get seventeen digits. */
    while (strchr(" \t\r\n", value.data[value.size - 1]))
        value.size--;
    const char *json = model_text(files, value);
    return json ? edit_file(writer, files, CONFIG_NAME, key, json, error) : fail_memory(error);
}

int ztfs_writer_set_config(ztfs_writer *writer, const char *key, ztfs_bytes value,
                           ztfs_value_form form, bool may_add, ztfs_error *error)
{
    AUTO_BUFFER struct buffer decoded = {0};
    json_auto_t *config = NULL;
    if (!writer->target)
        return fail(error, EINVAL, "%s: a new file has no configuration", writer->path);
    ztfs_model *files = writer_files(writer, error);
    if (!files || value_as_text(&value, &decoded, key, error) < 0 ||
        model_config(&config, files, files, error) < 0)
        return -1;
    const json_t *present = config_get(config, key);
    bool is_template = same_text(key, TEMPLATE_KEY) && !same_text(files->info.format, "gguf");
    if (!is_template && !(present || (config && may_add)))
        return config ? fail(error, ENOENT, CONFIG_NAME " has no key '%.200s'", key)
                      : fail(error, ENOENT, "the model has no " CONFIG_NAME);
    return set_key(writer, files, key, present, value, form, error);
}
