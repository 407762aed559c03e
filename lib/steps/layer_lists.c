#include "layer_lists.h"

#include "encoding/cbor.h"

/* NULL for what no key of layers holds. */
static json_t *json_of(ztfs_bytes value, bool may_be_array)
{
    uint64_t whole;
    double real;
    bool flag;
    if (cbor_uint(value, &whole) && whole <= INT64_MAX)
        return json_integer((json_int_t)whole);
    if (cbor_float(value, &real))
        return json_real(real);
    if (cbor_bool(value, &flag))
        return json_boolean(flag);
    struct cbor_items items = cbor_items(value);
    if (!may_be_array || cbor_kind(value) != CBOR_ARRAY || items.count > LAYERS_MAX)
        return NULL;
    json_t *array = json_array();
    for (ztfs_bytes element; cbor_next(&items, &element);)
        json_array_append_new(array, json_of(element, false));
    return array;
}

static int read_keys(struct layering *layering, ztfs_bytes attributes, ztfs_error *error)
{
    size_t stem = layering->architecture.size;
    struct cbor_items entries = cbor_items(attributes);
    if (!(layering->config = json_object()))
        return fail_memory(error);
    for (ztfs_bytes key, value, name; cbor_next_entry(&entries, &key, &value);) {
        if (!cbor_text(key, &name) || name.size <= stem || name.data[stem] != '.' ||
            memcmp(name.data, layering->architecture.data, stem) != 0)
            continue;
        json_t *tree = json_of(value, true);
        if (tree && json_object_setn_new(layering->config, (const char *)name.data + stem + 1,
                                         name.size - stem - 1, tree))
            return fail_memory(error);
    }
    return 0;
}

/* The first component of the name that is a number, or NULL. */
static const char *first_number(const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
        size_t digits = strspn(dot + 1, "0123456789");
        if (digits > 0 && dot[1 + digits] == '.')
            return dot + 1;
    }
    return NULL;
}

/* The one list that has the last layer of `count`, or if that is 0, the one list that there is. */
static ztfs_bytes infer_prefix(const ztfs_info *info, json_int_t count)
{
    ztfs_bytes found = {0};
    for (size_t i = 0; i < info->object_count; i++) {
        const char *name = info->objects[i]->name, *number = first_number(name);
        if (!number || (count > 0 && strtoll(number, NULL, 10) != count - 1))
            continue;
        ztfs_bytes prefix = {(const uint8_t *)name, number - name};
        if (found.size > 0 && !bytes_equal(found, prefix))
            return (ztfs_bytes){0};
        found = prefix;
    }
    return found;
}

/* A checkpoint may name its layers in a way that the family's table does not tell. */
static int finds_layers(bool *out, const struct family *family, const ztfs_info *info,
                        ztfs_error *error)
{
    AUTO_RENAMER struct renamer *renamer = NULL;
    struct loaded_name loaded = {0};
    if (renamer_open(&renamer, family, error))
        return -1;
    for (size_t i = 0; !loaded.list && i < info->object_count; i++)
        if (renamer_load(renamer, info->objects[i]->name, &loaded, error))
            return error->code == ENOTSUP ? 0 : -1;
    *out = loaded.list != NULL;
    return 0;
}

static const char *usual_count(const json_t *config)
{
    static const char *const keys[] = {"num_hidden_layers", "n_layers", "n_layer", "num_layers"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(config, keys[i]))
            return keys[i];
    return keys[0];
}

int layering_read(struct layering *layering, ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &model->parent->info;
    struct layer_list *list = layering->only_list;
    layering->family = &layering->inferred;
    if (cbor_text(cbor_get(info->attributes, "general.architecture"), &layering->architecture)) {
        *list = (struct layer_list){.prefix = "blk.", .section = "", .count = "block_count"};
        layering->inferred.layers = list;
        return read_keys(layering, info->attributes, error);
    }
    if (model_config(&layering->config, model, model, error))
        return -1;
    const struct family *family = family_of(layering->config);
    bool fits = false;
    if (family && finds_layers(&fits, family, info, error))
        return -1;
    if (fits) {
        layering->family = family;
        return 0;
    }
    *list = (struct layer_list){.section = "", .count = usual_count(layering->config)};
    json_int_t count = json_integer_value(json_object_get(layering->config, list->count));
    ztfs_bytes prefix = infer_prefix(info, count);
    if (prefix.size == 0 || (layering->config && count <= 0 && !model->options.no_config))
        return 0;
    layering->inferred.layers = list;
    return (list->prefix = model_text(model, prefix)) ? 0 : fail_memory(error);
}

void layering_free(struct layering *layering)
{
    json_decref(layering->config);
}

/* A layer may have thousands of tensors, and the family's rules are slow to apply to each. */
static bool shares_layer(struct layer_ref *out, const char *name, struct layer_ref known,
                         const char *known_name)
{
    size_t start = known.list ? (const char *)known.digits.data - known_name : 0;
    if (!known.list || strncmp(name, known_name, start + known.digits.size + 1) != 0)
        return false;
    *out = known;
    out->digits.data = (const uint8_t *)name + start;
    return true;
}

int layering_locate(struct layer_ref **out, const struct layering *layering, const ztfs_info *info,
                    ztfs_error *error)
{
    AUTO_RENAMER struct renamer *renamer = NULL;
    if (!(*out = calloc(info->object_count + 1, sizeof **out)))
        return fail_memory(error);
    if (renamer_open(&renamer, layering->family, error))
        return -1;
    for (size_t i = 0; i < info->object_count; i++) {
        struct loaded_name loaded;
        if (i > 0 && shares_layer(&(*out)[i], info->objects[i]->name, (*out)[i - 1],
                                  info->objects[i - 1]->name))
            continue;
        if (renamer_load(renamer, info->objects[i]->name, &loaded, error))
            return -1;
        if (!loaded.list || loaded.layer >= LAYERS_MAX)
            continue;
        const struct layer_list *first = layering->family->layers;
        while (!same_text(first->section, loaded.list->section) ||
               !same_text(first->count, loaded.list->count))
            first++;
        (*out)[i] = (struct layer_ref){first, loaded.layer, loaded.digits};
    }
    return 0;
}

uint64_t layering_count(const struct layering *layering, const struct layer_list *list,
                        const struct layer_ref *refs, size_t ref_count)
{
    const json_t *section = config_section(layering->config, list->section);
    json_int_t stated = json_integer_value(json_object_get(section, list->count));
    if (stated > 0 && stated <= LAYERS_MAX)
        return stated;
    uint64_t count = 0;
    for (size_t i = 0; i < ref_count; i++)
        if (refs[i].list == list)
            count = max_u64(count, refs[i].layer + 1);
    return count;
}
