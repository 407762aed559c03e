/* Which files of a folder are models, which others belong to those, and what a view calls them. */
#include "catalog.h"

#include <fnmatch.h>
#include <stdio.h>

const char other_weights[] = "the loader does not need these weights; -o all shows them";

bool may_differ(const struct scan *scan, const struct catalog_item *model)
{
    return scan->settings->options.step_count > 0 || (model->entry.traits & TRAIT_HAS_OVERLAY);
}

/* ---- The further files of a model ---------------------------------------------------------- */

static void claim(struct catalog_item *model, struct catalog_item *file)
{
    if (is_model(model) && file && file != model && !file->owner &&
        (file->entry.kind == ZTFS_ENTRY_FILE || file->entry.kind == ZTFS_ENTRY_MODEL))
        file->owner = model;
}

/* An index that cannot be read claims nothing, and fails when it is opened. */
static void claim_shards(struct scan *scan, struct catalog_item *index)
{
    AUTO_LISTING struct listing shards = {0};
    index_shards(&shards, scan->store, index->entry.path);
    for (size_t i = 0; i < shards.count; i++) {
        struct catalog_item *shard = scan_find(scan, shards.names[i]);
        if (shard && !is_index_name(shards.names[i]))
            claim(index, shard);
    }
}

static void claim_files(struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct catalog_item *item = scan->items[i];
        char entry[NAME_MAX + 1];
        if (is_model(item) && is_index_name(item->entry.name))
            claim_shards(scan, item);
        else if (item->entry.name && name_of_entry(entry, item->entry.name))
            claim(scan_find(scan, entry), item);
    }
}

/* The model that config.json describes: the one that a loader would take, if that is clear. */
static struct catalog_item *main_model(const struct scan *scan)
{
    struct catalog_item *best = NULL;
    bool tied = false;
    for (size_t i = 0; i < scan->count; i++) {
        struct catalog_item *item = scan->items[i];
        if (!is_model(item))
            continue;
        int order = best ? name_preference(item->entry.name, best->entry.name) : 1;
        tied = order == 0 || (tied && order < 0);
        best = order > 0 ? item : best;
    }
    return tied ? NULL : best;
}

/* ---- Weights that a loader does not need --------------------------------------------------- */

bool name_matches(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

/* Whether a file of this name holds weights or their index, also in a format that ztfs lacks. */
static bool is_weights_name(const char *name)
{
    static const char *const certain[] = {
        "*.safetensors", "*.gguf",       "*.zt",           "*.h5",
        "*.hdf5",        "*.keras",      "*.onnx",         "*.onnx[._]data*",
        "*.ckpt",        "*.ckpt.*",     "*.msgpack",      "*.ot",
        "*.tflite",      "*.nemo",       "*.pt2",          "*.distcp",
        "*.pdparams",    "*.index.json", "*.index.*.json", NULL,
    };
    /* These also hold tokenizers, voices and training arguments, so the stem must tell. */
    static const char *const doubtful[] = {"*.bin", "*.pt", "*.pth", "*.pkl", "*.npz", NULL};
    static const char *const stems[] = {
        "*model*", "*weights*", "consolidated*", "checkpoint*", "optimizer*", NULL,
    };
    return name_matches(name, certain) ||
           (name_matches(name, doubtful) && name_matches(name, stems));
}

/* As model.fp16.safetensors is of model.safetensors. A pipeline is loaded in either. */
static bool is_variant_of(const char *name, const char *chosen)
{
    char stem[NAME_MAX + 1], chosen_stem[NAME_MAX + 1];
    name_stem(stem, name);
    name_stem(chosen_stem, chosen);
    size_t length = strcspn(chosen_stem, ".");
    const char *extension = strstr(chosen, ".safetensors") ? ".safetensors" : ".bin";
    return strncmp(stem, chosen_stem, length) == 0 && stem[length] == '.' &&
           strcmp(stem, chosen_stem) != 0 && strstr(name, extension);
}

/* A loader might prefer them, and they lack the changes. `chosen` is the model that stays. */
static void leave_out_other_weights(struct scan *scan, const struct catalog_item *chosen)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct catalog_item *item = scan->items[i];
        const struct catalog_item *model = item->owner ? item->owner : item;
        if (item->entry.kind == ZTFS_ENTRY_FOLDER || model == chosen ||
            (chosen && is_model(model) && is_variant_of(model->entry.name, chosen->entry.name)))
            continue;
        if (item->owner || is_weights_name(item->entry.name))
            leave_out(item, other_weights);
        else if (item->entry.kind == ZTFS_ENTRY_MODEL)
            item->entry.kind = ZTFS_ENTRY_FILE;
        item->owner = NULL;
        item->needed = false;
    }
}

/* ---- Names in a view that makes one file of each model ------------------------------------- */

static const char *wanted_name(struct scan *scan, const char *name, const char *extension)
{
    char stem[NAME_MAX + 1];
    name_stem(stem, name);
    bool is_standard =
        bytes_are((ztfs_bytes){(uint8_t *)stem, strcspn(stem, ".")}, "pytorch_model");
    return scan_text(scan, "%s%s", stem + (is_standard ? strlen("pytorch_") : 0), extension);
}

/* Positive if `a` has the better right to the name that both want. */
static int compare_rights(const struct catalog_item *a, const struct catalog_item *b)
{
    int order = same_text(a->wanted, a->entry.name) - same_text(b->wanted, b->entry.name);
    return order ? order : name_preference(a->entry.name, b->entry.name);
}

static void take_name(struct scan *scan, struct catalog_item *item, const char *name)
{
    table_add(&scan->names, &item->by_name, key_of_text(name), item);
}

static void contend(struct scan *scan, struct catalog_item *item)
{
    struct catalog_item *holder = scan_find(scan, item->wanted);
    int order = !holder ? 1 : holder->wanted ? compare_rights(item, holder) : -1;
    if (order == 0)
        holder->tied = true;
    if (order <= 0)
        return;
    if (holder)
        table_remove(&scan->names, &holder->by_name);
    take_name(scan, item, item->wanted);
}

/* Whoever does not win the name that it wants keeps its own, before the view's extension. */
static void settle_name(struct scan *scan, struct catalog_item *item, const char *extension)
{
    bool holds = scan_find(scan, item->wanted) == item;
    const char *name = item->wanted;
    if (holds && item->tied)
        table_remove(&scan->names, &item->by_name);
    if (!holds || item->tied) {
        name = item->entry.name;
        do
            name = scan_text(scan, "%s%s", name, extension);
        while (!scan->failed && scan_find(scan, name));
        take_name(scan, item, name);
    }
    item->entry.name = name;
}

static void name_in_view(struct scan *scan, const char *extension)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct catalog_item *item = scan->items[i];
        if (!is_model(item))
            continue;
        table_remove(&scan->names, &item->by_name);
        item->wanted = wanted_name(scan, item->entry.name, extension);
    }
    for (size_t i = 0; i < scan->count; i++)
        if (is_model(scan->items[i]))
            contend(scan, scan->items[i]);
    for (size_t i = 0; i < scan->count; i++)
        if (is_model(scan->items[i]))
            settle_name(scan, scan->items[i], extension);
}

/* ---- The models of a folder ---------------------------------------------------------------- */

static void recognize(struct scan *scan, struct catalog_item *item)
{
    ztfs_entry *entry = &item->entry;
    if (entry->kind == ZTFS_ENTRY_FILE && is_model_file(scan->store, entry->path))
        entry->kind = ZTFS_ENTRY_MODEL;
    item->needed = entry->kind == ZTFS_ENTRY_LEFT_OUT && is_weights_name(entry->name);
    if (entry->kind != ZTFS_ENTRY_MODEL)
        return;
    entry->traits = scan->traits >> TRAIT_BITS << TRAIT_BITS;
    if (!scan->settings->options.no_overlay && has_own_overlay(scan->store, entry->path))
        entry->traits |= TRAIT_HAS_OVERLAY;
}

void find_models(struct scan *scan)
{
    bool of_one = scan->traits & TRAIT_ONE_MODEL;
    if (of_one && !is_in_component(scan->traits)) {
        leave_out_other_weights(scan, NULL);
        return;
    }
    for (size_t i = 0; i < scan->count; i++)
        if (scan->items[i]->entry.name)
            recognize(scan, scan->items[i]);
    claim_files(scan);
    struct catalog_item *chosen = main_model(scan);
    if (chosen && of_one)
        leave_out_other_weights(scan, chosen);
    /* The files beside a blob of ollama are not the model's. */
    if (chosen && is_loadable(scan->view) && may_differ(scan, chosen) &&
        !scan->settings->options.no_config &&
        same_text(path_name(chosen->entry.path), chosen->entry.name))
        chosen->entry.traits |= TRAIT_OWNS_FILES;
    const char *extension = extension_of_view(scan->view);
    for (size_t i = 0; extension && i < scan->count; i++)
        if (scan->items[i]->owner)
            scan_withdraw(scan, scan->items[i]);
    if (extension)
        name_in_view(scan, extension);
}
