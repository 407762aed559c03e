/* The catalog's own life, its listings, and opening what they name. */
#include "catalog.h"

#include "arena.h"
#include "layers.h"
#include "views/view.h"

#define PLAIN_NAME "file"

int ztfs_catalog_new(ztfs_catalog **out, const struct open_options *options, ztfs_error *error)
{
    if (options && options->overlay)
        return fail(error, EINVAL, "-o overlay=PATH is for one model; each of many has its own");
    ztfs_model *empty = model_new(options, NULL, error);
    if (!empty || formats_check(empty->options.formats, error)) {
        ztfs_close(empty);
        return -1;
    }
    *out = (ztfs_catalog *)empty;
    return 0;
}

void ztfs_catalog_free(ztfs_catalog *catalog)
{
    ztfs_close((ztfs_model *)catalog);
}

ztfs_cache_stats ztfs_catalog_cache_stats(const ztfs_catalog *catalog)
{
    return ztfs_model_cache_stats(&catalog->empty);
}

/* ---- Listing ------------------------------------------------------------------------------- */

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const ztfs_entry *)left)->name, ((const ztfs_entry *)right)->name);
}

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *put_text(char **next, const char *text)
{
    char *copy = text ? *next : NULL;
    if (text)
        *next = stpcpy(copy, text) + 1;
    return copy;
}

/* Thousands of listings may be kept, so each is one block of just the size that it needs. */
static int finish(ztfs_listing **out, const struct draft *draft, ztfs_error *error)
{
    size_t count = 0, text_size = size_of_text(draft->folder);
    for (size_t i = 0; i < draft->count; i++) {
        ztfs_entry *entry = &draft->items[i]->entry;
        if (size_of_text(entry->name) > NAME_MAX + 1) {
            entry->kind = ZTFS_ENTRY_LEFT_OUT;
            entry->detail = "its name would be too long";
        }
        count += entry->name != NULL;
        text_size +=
            size_of_text(entry->name) + size_of_text(entry->path) + size_of_text(entry->detail);
    }
    ztfs_listing *listing =
        draft->failed ? NULL : malloc(sizeof *listing + count * sizeof(ztfs_entry) + text_size);
    if (!listing)
        return fail_memory(error);
    ztfs_entry *entries = (ztfs_entry *)(listing + 1);
    char *text = (char *)(entries + count);
    *listing = (ztfs_listing){
        entries, 0, put_text(&text, draft->unwatched || draft->store ? NULL : draft->folder)};
    for (size_t i = 0; i < draft->count; i++) {
        ztfs_entry entry = draft->items[i]->entry;
        if (!entry.name)
            continue;
        entry.name = put_text(&text, entry.name);
        entry.path = put_text(&text, entry.path);
        entry.detail = put_text(&text, entry.detail);
        entries[listing->count++] = entry;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    *out = listing;
    return 0;
}

int ztfs_catalog_list(ztfs_listing **out, const ztfs_catalog *catalog, const ztfs_entry *folder,
                      ztfs_error *error)
{
    AUTO_FREE char *home = NULL;
    if (folder_home(&home, folder->store, folder->path, error))
        return fail_within(error, "%s", folder->path);
    struct draft draft = {
        .store = folder->store, .folder = home, .within = folder->detail ? folder->detail : ""};
    int result = draft_gather(&draft, error);
    if (result == 0 && !draft.failed)
        draft_name_models(&draft, catalog);
    if (result == 0)
        result = finish(out, &draft, error);
    table_clear(&draft.names, NULL);
    free(draft.items);
    arena_free(draft.arena);
    return result;
}

const ztfs_entry *ztfs_listing_find(const ztfs_listing *listing, const char *name)
{
    return bsearch(&(ztfs_entry){.name = name}, listing->entries, listing->count,
                   sizeof(ztfs_entry), compare_entries);
}

void ztfs_listing_free(ztfs_listing *listing)
{
    free(listing);
}

/* ---- Opening ------------------------------------------------------------------------------- */

static int add_plain_file(ztfs_model *model, const ztfs_entry *entry, ztfs_error *error)
{
    struct file *file;
    if (file_open(&file, entry->store, entry->path, error) || model_add_file(model, file, error))
        return -1;
    file_expect_streaming(file);
    model->lone = true;
    model->info.format = "";
    model->info.entry = file->path;
    ztfs_storage *content = storage_raw(model, file, 0, file->size, error);
    return content ? view_add_file(model, PLAIN_NAME, &content, 1, error) : -1;
}

static ztfs_model *open_plain(const ztfs_catalog *catalog, const ztfs_entry *entry,
                              ztfs_error *error)
{
    ztfs_model *model = model_new(NULL, catalog->empty.pool.cache, error);
    if (model && add_plain_file(model, entry, error) == 0 && model_finish(model, error) == 0)
        return model;
    ztfs_close(model);
    return NULL;
}

/* A file of the model that the listing took for any other would be shown without the changes. */
static int check_all_shown(const ztfs_model *view, const ztfs_entry *entry, ztfs_error *error)
{
    if (view->info.object_count <= entry->traits >> TRAIT_BITS ||
        !may_differ(entry, &view->options))
        return 0;
    return fail(error, EINVAL,
                "%s: some of its files are in other folders or have unusual names, so they cannot "
                "show its changes here; mount it by itself",
                entry->path);
}

int open_tensors(ztfs_model **out, const ztfs_catalog *catalog, const ztfs_entry *entry,
                 ztfs_error *error)
{
    struct open_options options = catalog->empty.options;
    options.view = ZTFS_VIEW_TENSORS;
    /* No index names it, and looking for one would read the whole folder again for each model. */
    const struct format *format = format_by_extension(entry->path);
    return (format && format->indexed ? open_entry : open_listed)(
        out, entry->store, entry->path, &options, catalog->empty.pool.cache, error);
}

static ztfs_model *open_model(const ztfs_catalog *catalog, const ztfs_entry *entry,
                              ztfs_error *error)
{
    struct view_request request = {.view = catalog->empty.options.view,
                                   .alone = true,
                                   .with_config = entry->traits & TRAIT_OWNS_CONFIG};
    ztfs_model *tensors;
    if (open_tensors(&tensors, catalog, entry, error))
        return NULL;
    if (request.view == ZTFS_VIEW_TENSORS)
        return tensors;
    ztfs_model *view = view_make(tensors, &request, error);
    ztfs_close(tensors);
    if (view && request.view == ZTFS_VIEW_SOURCE && check_all_shown(view, entry, error)) {
        ztfs_close(view);
        return NULL;
    }
    return view;
}

int ztfs_catalog_open(ztfs_model **out, const ztfs_catalog *catalog, const ztfs_entry *entry,
                      ztfs_error *error)
{
    ztfs_model *model = entry->kind == ZTFS_ENTRY_FILE ? open_plain(catalog, entry, error)
                                                       : open_model(catalog, entry, error);
    if (!model)
        return -1;
    *out = model;
    return 0;
}

const ztfs_object *ztfs_entry_content(const ztfs_entry *entry, const ztfs_model *model)
{
    for (size_t i = 0; i < model->info.object_count; i++) {
        const ztfs_object *file = model->info.objects[i];
        if (entry->detail ? same_text(file->name, entry->detail)
                          : !same_text(file->name, CONFIG_NAME))
            return file;
    }
    /* A name that is not UTF-8 is spelled another way in a view. */
    return entry->detail && model->info.object_count == 1 && !utf8_valid(bytes_of(entry->detail))
               ? model->info.objects[0]
               : NULL;
}

/* The layers list the very strings that their files own. */
static const struct file *file_at(const ztfs_model *model, const char *path)
{
    if (!model)
        return NULL;
    for (size_t i = 0; i < model->file_count; i++)
        if (model->files[i].file->path == path)
            return model->files[i].file;
    const ztfs_model *below[] = {model->parent, model->overlay, model->inputs, model->next_input};
    const struct file *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(below); i++)
        file = file_at(below[i], path);
    return file;
}

void ztfs_file_status(struct stat *out, const ztfs_model *model, size_t index)
{
    const struct file *file = file_at(model, model->info.files[index]);
    *out = file ? file->status : (struct stat){0};
}
