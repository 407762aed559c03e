/* Which files of a folder are models, which others belong to those, and what a view calls them. */
#include "catalog.h"
#include "layers.h"
#include "views/view.h"

#include <stdio.h>

static bool is_model(const struct item *item)
{
    return item && item->entry.name && item->entry.kind == ZTFS_ENTRY_MODEL && !item->owner;
}

bool may_differ(const ztfs_entry *model, const struct open_options *options)
{
    return options->step_count > 0 || (model->traits & TRAIT_HAS_OVERLAY);
}

/* ---- The further files of a model ---------------------------------------------------------- */

static void claim(struct item *model, struct item *file)
{
    if (is_model(model) && file && file != model && !file->owner &&
        (file->entry.kind == ZTFS_ENTRY_FILE || file->entry.kind == ZTFS_ENTRY_MODEL))
        file->owner = model;
}

/* An index that cannot be read claims nothing, and fails when it is opened. */
static void claim_shards(struct draft *draft, struct item *index)
{
    AUTO_LISTING struct listing shards = {0};
    index_shards(&shards, draft->store, index->entry.path);
    for (size_t i = 0; i < shards.count; i++) {
        struct item *shard = draft_find(draft, shards.names[i]);
        if (shard && !is_index_name(shards.names[i]))
            claim(index, shard);
    }
}

static void claim_files(struct draft *draft)
{
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i];
        char entry[NAME_MAX + 1];
        if (is_model(item) && is_index_name(item->entry.name))
            claim_shards(draft, item);
        else if (item->entry.name && name_of_entry(entry, item->entry.name))
            claim(draft_find(draft, entry), item);
    }
}

/* The model that config.json describes: the one that a loader would take, if that is clear. */
static struct item *main_model(const struct draft *draft)
{
    struct item *best = NULL;
    bool tied = false;
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i];
        if (!is_model(item))
            continue;
        int order = best ? name_preference(item->entry.name, best->entry.name) : 1;
        tied = order == 0 || (tied && order < 0);
        best = order > 0 ? item : best;
    }
    return tied ? NULL : best;
}

static void become_file_of(struct item *item, struct item *model)
{
    item->entry.kind = ZTFS_ENTRY_VIEW_FILE;
    item->entry.detail = item->entry.name;
    item->entry.path = model->entry.path;
    item->owner = model;
}

/* Steps and overlays can make it untrue, so it then comes from the model's view. */
static void claim_config(struct draft *draft, const struct open_options *options)
{
    struct item *config = draft_find(draft, CONFIG_NAME);
    struct item *model = config && config->entry.kind == ZTFS_ENTRY_FILE ? main_model(draft) : NULL;
    if (!model || config->owner || !may_differ(&model->entry, options))
        return;
    become_file_of(config, model);
    model->entry.traits |= TRAIT_OWNS_CONFIG;
}

/* Such a file stays true where dequant= does not know the scheme, which only parsing tells. */
static void leave_out_untrue(struct draft *draft, const ztfs_catalog *catalog)
{
    for (size_t i = 0; i < draft->count; i++) {
        ztfs_entry *file = &draft->items[i]->entry;
        if (file->kind != ZTFS_ENTRY_FILE || catalog->empty.options.step_count == 0 ||
            !strstr(file->name, "quant"))
            continue;
        const struct item *owner = main_model(draft);
        ztfs_model *model;
        ztfs_error ignored; /* told when the model is used */
        if (!owner || open_tensors(&model, catalog, &owner->entry, &ignored))
            return;
        const struct side_file *known = side_file_known(model, file->name);
        if (known && known->changed && !known->content) {
            file->kind = ZTFS_ENTRY_LEFT_OUT;
            file->detail = "it no longer holds after the steps";
        }
        ztfs_close(model);
    }
}

/* ---- Names in a view that makes one file of each model ------------------------------------- */

static const char *wanted_name(struct draft *draft, const char *name, const char *extension)
{
    char stem[NAME_MAX + 1];
    name_stem(stem, name);
    bool is_standard =
        bytes_are((ztfs_bytes){(uint8_t *)stem, strcspn(stem, ".")}, "pytorch_model");
    return draft_text(draft, "%s%s", stem + (is_standard ? strlen("pytorch_") : 0), extension);
}

/* Positive if `a` has the better right to the name that both want. */
static int compare_rights(const struct item *a, const struct item *b)
{
    int order = same_text(a->wanted, a->entry.name) - same_text(b->wanted, b->entry.name);
    return order ? order : name_preference(a->entry.name, b->entry.name);
}

static void take_name(struct draft *draft, struct item *item, const char *name)
{
    table_add(&draft->names, &item->by_name, key_of_text(name), item);
}

static void contend(struct draft *draft, struct item *item)
{
    struct item *holder = draft_find(draft, item->wanted);
    int order = !holder ? 1 : holder->wanted ? compare_rights(item, holder) : -1;
    if (order == 0)
        holder->tied = true;
    if (order <= 0)
        return;
    if (holder)
        table_remove(&draft->names, &holder->by_name);
    take_name(draft, item, item->wanted);
}

/* Whoever does not win the name that it wants keeps its own, before the view's extension. */
static void settle_name(struct draft *draft, struct item *item, const char *extension)
{
    bool holds = draft_find(draft, item->wanted) == item;
    const char *name = item->wanted;
    if (holds && item->tied)
        table_remove(&draft->names, &item->by_name);
    if (!holds || item->tied) {
        name = item->entry.name;
        do
            name = draft_text(draft, "%s%s", name, extension);
        while (!draft->failed && draft_find(draft, name));
        take_name(draft, item, name);
    }
    item->entry.kind = ZTFS_ENTRY_VIEW_FILE;
    item->entry.name = name;
}

static void name_in_view(struct draft *draft, const char *extension)
{
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i];
        if (!is_model(item))
            continue;
        table_remove(&draft->names, &item->by_name);
        item->wanted = wanted_name(draft, item->entry.name, extension);
    }
    for (size_t i = 0; i < draft->count; i++)
        if (is_model(draft->items[i]))
            contend(draft, draft->items[i]);
    for (size_t i = 0; i < draft->count; i++)
        if (is_model(draft->items[i]))
            settle_name(draft, draft->items[i], extension);
}

/* ---- The views ----------------------------------------------------------------------------- */

static void hide_further_files(struct draft *draft)
{
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i];
        if (item->owner && item->entry.kind != ZTFS_ENTRY_VIEW_FILE) {
            table_remove(&draft->names, &item->by_name);
            item->entry.name = NULL;
        }
    }
}

/* The further files of a model that nothing changes pass through, and so need no parsing. */
static void name_as_source(struct draft *draft, const struct open_options *options)
{
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i], *model = is_model(item) ? item : item->owner;
        if (!model)
            continue;
        if (item != model && !may_differ(&model->entry, options)) {
            item->entry.kind = ZTFS_ENTRY_FILE;
            continue;
        }
        const char *own_name = item == model ? path_name(item->entry.path) : item->entry.name;
        become_file_of(item, model);
        item->entry.detail = own_name;
        model->entry.traits += 1 << TRAIT_BITS;
    }
}

void draft_name_models(struct draft *draft, const ztfs_catalog *catalog)
{
    const struct open_options *options = &catalog->empty.options;
    for (size_t i = 0; i < draft->count; i++) {
        ztfs_entry *entry = &draft->items[i]->entry;
        if (entry->name && entry->kind == ZTFS_ENTRY_FILE &&
            is_model_file(draft->store, entry->path))
            entry->kind = ZTFS_ENTRY_MODEL;
        if (entry->kind == ZTFS_ENTRY_MODEL && !options->no_overlay &&
            has_own_overlay(draft->store, entry->path))
            entry->traits |= TRAIT_HAS_OVERLAY;
    }
    claim_files(draft);
    const char *extension = extension_of_view(options->view);
    if (extension || options->view == ZTFS_VIEW_SOURCE) {
        claim_config(draft, options);
        leave_out_untrue(draft, catalog);
    }
    if (options->view == ZTFS_VIEW_SOURCE)
        name_as_source(draft, options);
    else
        hide_further_files(draft);
    if (extension)
        name_in_view(draft, extension);
    for (size_t i = 0; i < draft->count; i++) {
        struct item *item = draft->items[i];
        if (item->owner && item->entry.kind == ZTFS_ENTRY_VIEW_FILE)
            item->entry.traits = item->owner->entry.traits;
    }
}
