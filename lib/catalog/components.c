/*
 * Which subfolders are components, and so hold a model that the loader needs: those of a diffusers
 * pipeline, the modules of sentence-transformers, or a speech_tokenizer/. The others hold copies
 * of the main model, checkpoints, or no weights.
 */
#include "catalog.h"
#include "encoding/json_edit.h"
#include "encoding/scanner.h"
#include "model/attributes.h"
#include "model/config.h"

#define DEPTH_MAX 8 /* of a component's name; a router of sentence-transformers needs 2 */

static const char *const names_of_copies[] = {
    ".*", "original*", "onnx*", "openvino*", "coreml*", "*checkpoint*", "global_step*", NULL,
};

/* These need no configuration to tell. */
static const char *const names_of_components[] = {
    "*tokenizer", "*encoder", "*decoder", "*vocoder", "*codec", "*projector", "*tower", NULL,
};

/* As in 2_Dense. */
static bool is_numbered(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && name[digits] == '_';
}

/* `*out` is NULL if there is no such file, and JSON's null if it makes no sense. */
static int read_json(json_t **out, struct scan *scan, const char *folder, const char *name,
                     ztfs_error *error)
{
    struct file *file;
    *out = NULL;
    if (file_open(&file, scan->store, scan_text(scan, "%s/%s", folder, name), error))
        return error->code == ENOENT || (!scan->store && error->code != ENOMEM) ? 0 : -1;
    AUTO_BUFFER struct buffer text = {0};
    ztfs_bytes bytes = without_bom(file_peek(file, 0, JSON_SIZE_MAX));
    buffer_put(&text, bytes.data, bytes.size);
    int result = text.failed ? fail_memory(error) : file_check(file, error);
    file_close(file);
    json_adapt_numbers(text.data, text.size);
    ztfs_error ignored;
    if (result == 0 && (text.size == 0 || json_parse(out, buffer_bytes(&text), &ignored)))
        *out = json_null();
    return result;
}

/* What transformers, diffusers or timm would build from a configuration, or NULL. */
static const json_t *kind_of(const json_t *config)
{
    static const char *const keys[] = {"model_type", "_class_name", "architectures",
                                       "architecture"};
    const json_t *kind = NULL;
    for (size_t i = 0; !kind && i < COUNT_OF(keys); i++)
        kind = json_object_get(config, keys[i]);
    return kind;
}

/* What the files of a folder say about its subfolders. */
struct clues {
    json_t *pipeline; /* its keys are the components */
    json_t *config;
    bool has_modules;
};

static bool names_any_folder(const struct scan *scan, const json_t *pipeline)
{
    for (size_t i = 0; i < scan->count; i++) {
        const ztfs_entry *entry = &scan->items[i]->entry;
        if (entry->name && entry->kind == ZTFS_ENTRY_FOLDER &&
            json_object_get(pipeline, entry->name))
            return true;
    }
    return false;
}

/* Returns 1 or 0, or -1 if a server would not tell. */
static int is_component(struct scan *scan, const struct clues *clues, bool named,
                        const struct catalog_item *folder, ztfs_error *error)
{
    const char *name = folder->entry.name;
    if (named)
        return json_object_get(clues->pipeline, name) != NULL;
    if (name_matches(name, names_of_copies))
        return 0;
    if (clues->pipeline || is_in_component(scan->traits) ||
        ((is_numbered(name) || name_matches(name, names_of_components)) &&
         (clues->has_modules || scan->has_model)))
        return 1;
    /* Another mount may be this very one, and must not be asked. */
    if (folder->is_mount || !(clues->config || clues->has_modules))
        return 0;
    json_auto_t *own = NULL;
    if (read_json(&own, scan, folder->entry.path, CONFIG_NAME, error))
        return -1;
    return own && !json_equal(kind_of(own), kind_of(clues->config));
}

static int judge_folders(struct scan *scan, struct clues *clues, ztfs_error *error)
{
    bool named = names_any_folder(scan, clues->pipeline);
    unsigned depth = (scan->traits >> TRAIT_BITS) + 1;
    for (size_t i = 0; i < scan->count; i++) {
        struct catalog_item *item = scan->items[i];
        if (!item->entry.name || item->entry.kind != ZTFS_ENTRY_FOLDER || item->entry.detail)
            continue;
        int needed = depth <= DEPTH_MAX ? is_component(scan, clues, named, item, error) : 0;
        if (needed < 0)
            return -1;
        item->entry.traits = (scan->traits & TRAIT_ONE_MODEL) | (needed ? depth << TRAIT_BITS : 0);
        if (!needed && scan->traits & TRAIT_ONE_MODEL && (item->is_link || item->is_mount))
            leave_out(item, item->is_link ? "a link to a folder" : "another mount");
    }
    return 0;
}

static bool has_subfolders(const struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++)
        if (scan->items[i]->entry.kind == ZTFS_ENTRY_FOLDER)
            return true;
    return false;
}

int find_components(struct scan *scan, ztfs_error *error)
{
    bool of_one = scan->traits & TRAIT_ONE_MODEL;
    if ((!of_one && scan->settings->options.step_count == 0) || !has_subfolders(scan))
        return 0;
    /* What lies beside a model, such as a checkpoint, has no components that count. */
    bool counts = !of_one || scan->traits & TRAIT_TOP;
    struct clues clues = {.has_modules = counts && scan_find(scan, MODULE_LIST)};
    int result = 0;
    if (counts && !scan->has_model && scan_find(scan, PIPELINE_INDEX))
        result = read_json(&clues.pipeline, scan, scan->folder, PIPELINE_INDEX, error);
    if (result == 0 && counts && scan_find(scan, CONFIG_NAME))
        result = read_json(&clues.config, scan, scan->folder, CONFIG_NAME, error);
    if (result == 0)
        result = judge_folders(scan, &clues, error);
    json_decref(clues.pipeline);
    json_decref(clues.config);
    return result;
}

ztfs_entry top_of_tree(ztfs_store *store, const char *folder, ztfs_view view, bool all)
{
    ztfs_entry top = {.name = ".", .store = store, .path = folder};
    AUTO_FREE char *home = NULL;
    ztfs_error ignored; /* listing it tells */
    if (!all && is_loadable(view) && folder_home(&home, store, folder, &ignored) == 0 &&
        (folder_has(store, home, PIPELINE_INDEX) || folder_has(store, home, MODULE_LIST)))
        top.traits = TRAIT_ONE_MODEL | TRAIT_TOP;
    return top;
}
