/* A tree as a mirror shows it: listings of single folders, and opening what they name. */
#include "catalog.h"

#include "layers.h"

#define PLAIN_NAME "file"

int ztfs_catalog_new(ztfs_catalog **out, const struct open_options *options, ztfs_error *error)
{
    if (options && options->overlay)
        return fail(error, EINVAL, ONE_OVERLAY);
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

/* The last folders of the model's path, as many as its traits say. */
static ztfs_bytes component_of(const ztfs_entry *entry)
{
    const char *end = path_name(entry->path) - 1, *start = end + 1;
    for (unsigned depth = entry->traits >> TRAIT_BITS; depth > 0; depth--)
        for (start--; start > entry->path && start[-1] != '/';)
            start--;
    return (ztfs_bytes){(const uint8_t *)start, start < end ? end - start : 0};
}

int open_tensors(ztfs_model **out, const ztfs_model *settings, ztfs_view view,
                 const ztfs_entry *entry, ztfs_error *error)
{
    struct open_options options = settings->options;
    options.view = view;
    options.overlay = NULL;
    return open_in_tree(out, entry->store, entry->path, component_of(entry), &options,
                        settings->pool.cache, error);
}

/* A listing has only one folder, so such a file would be shown there without the changes. */
static int check_all_shown(const ztfs_model *view, const ztfs_entry *entry, ztfs_error *error)
{
    bool changed = view->options.step_count > 0 || view->info.overlay;
    for (size_t i = 0; changed && i < view->info.object_count; i++)
        if (strchr(view->info.objects[i]->name, '/'))
            return fail(error, EINVAL,
                        "%s: its file '%.200s' is in another folder, and cannot show its changes "
                        "here; mount it by itself",
                        entry->path, view->info.objects[i]->name);
    return 0;
}

static ztfs_model *open_model(const ztfs_model *settings, const ztfs_entry *entry,
                              ztfs_error *error)
{
    struct view_request request = {.view = settings->options.view,
                                   .with_files = entry->traits & TRAIT_OWNS_FILES};
    ztfs_model *tensors;
    if (open_tensors(&tensors, settings, request.view, entry, error))
        return NULL;
    if (request.view == ZTFS_VIEW_TENSORS)
        return tensors;
    ztfs_model *view = view_make(tensors, &request, error);
    ztfs_close(tensors);
    if (view && is_loadable(request.view) && check_all_shown(view, entry, error)) {
        ztfs_close(view);
        return NULL;
    }
    return view;
}

int ztfs_catalog_open(ztfs_model **out, const ztfs_catalog *catalog, const ztfs_entry *entry,
                      ztfs_error *error)
{
    ztfs_model *model = entry->kind == ZTFS_ENTRY_FILE ? open_plain(catalog, entry, error)
                                                       : open_model(&catalog->empty, entry, error);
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
                          : !side_file_known(model, file->name))
            return file;
    }
    /* A name that is not UTF-8 is spelled another way in a view. */
    return entry->detail && model->info.object_count == 1 && !utf8_valid(bytes_of(entry->detail))
               ? model->info.objects[0]
               : NULL;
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
static int finish(ztfs_listing **out, const struct scan *scan, ztfs_error *error)
{
    size_t count = 0, text_size = size_of_text(scan->folder);
    for (size_t i = 0; i < scan->count; i++) {
        ztfs_entry *entry = &scan->items[i]->entry;
        if (size_of_text(entry->name) > NAME_MAX + 1) {
            entry->kind = ZTFS_ENTRY_LEFT_OUT;
            entry->detail = "its name would be too long";
        }
        count += entry->name != NULL;
        text_size +=
            size_of_text(entry->name) + size_of_text(entry->path) + size_of_text(entry->detail);
    }
    ztfs_listing *listing =
        scan->failed ? NULL : malloc(sizeof *listing + count * sizeof(ztfs_entry) + text_size);
    if (!listing)
        return fail_memory(error);
    ztfs_entry *entries = (ztfs_entry *)(listing + 1);
    char *text = (char *)(entries + count);
    *listing = (ztfs_listing){
        entries, 0, put_text(&text, scan->unwatched || scan->store ? NULL : scan->folder)};
    for (size_t i = 0; i < scan->count; i++) {
        ztfs_entry entry = scan->items[i]->entry;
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

/* Puts a file of the model's view in the place of any other of that name. */
static void list_view_file(struct scan *scan, const ztfs_entry *model, const char *name)
{
    ztfs_entry file = *model;
    file.kind = ZTFS_ENTRY_VIEW_FILE;
    file.name = file.detail = scan_text(scan, "%s", name);
    scan_withdraw(scan, scan_find(scan, name));
    scan_add(scan, file);
}

/* Only the view itself tells which files the steps and the overlay have left, changed or added. */
static void list_view(struct scan *scan, const ztfs_entry *entry, ztfs_model *view)
{
    for (const struct side_file *file = view->side_files; file; file = file->next) {
        struct catalog_item *item = scan_find(scan, file->path);
        if (item && entry->traits & TRAIT_OWNS_FILES && !item->owner)
            leave_out(item, "it no longer holds after the steps");
    }
    bool as_source = scan->view == ZTFS_VIEW_SOURCE;
    for (size_t i = 0; as_source && i < view->stored->file_count; i++) {
        const char *name = view_path_of(view, view->stored->files[i].file);
        scan->failed |= !name;
        scan_withdraw(scan, name ? scan_find(scan, name) : NULL);
    }
    for (size_t i = 0; i < view->info.object_count; i++)
        if (as_source || side_file_known(view, view->info.objects[i]->name))
            list_view_file(scan, entry, view->info.objects[i]->name);
}

/* The further files of a model that nothing changes pass through, and so need no parsing. */
static void list_further_file(struct scan *scan, struct catalog_item *item)
{
    struct catalog_item *model = item->owner;
    model->has_further_files = true;
    if (scan->view != ZTFS_VIEW_SOURCE) {
        scan_withdraw(scan, item);
    } else if (may_differ(scan, model)) {
        ztfs_entry own = item->entry;
        item->entry = model->entry;
        item->entry.kind = ZTFS_ENTRY_VIEW_FILE;
        item->entry.name = item->entry.detail = own.name;
    } else {
        item->entry = (ztfs_entry){item->entry.name, ZTFS_ENTRY_FILE, .path = item->entry.path,
                                   .store = scan->store};
    }
}

static void list_model_as_files(struct scan *scan, struct catalog_item *model)
{
    ztfs_entry *entry = &model->entry;
    bool as_source = scan->view == ZTFS_VIEW_SOURCE, owns_files = entry->traits & TRAIT_OWNS_FILES;
    entry->kind = ZTFS_ENTRY_VIEW_FILE;
    entry->detail = as_source ? path_name(entry->path) : NULL;
    /* An ONNX model may keep its data under any name. */
    bool has_several = model->has_further_files || name_ends_with(entry->path, ".onnx");
    if (!owns_files && !(as_source && has_several && may_differ(scan, model)))
        return;
    ztfs_error error; /* told when the model is used */
    ztfs_entry whole = *entry;
    ztfs_model *view = open_model(scan->settings, &whole, &error);
    if (view)
        list_view(scan, &whole, view);
    else if (owns_files && scan_find(scan, CONFIG_NAME))
        list_view_file(scan, &whole, CONFIG_NAME);
    ztfs_close(view);
}

int ztfs_catalog_list(ztfs_listing **out, const ztfs_catalog *catalog, const ztfs_entry *folder,
                      ztfs_error *error)
{
    const struct open_options *options = &catalog->empty.options;
    AUTO_SCAN struct scan scan = {.settings = &catalog->empty, .view = options->view};
    if (scan_read(&scan, folder, error))
        return -1;
    for (size_t i = 0; i < scan.count; i++) {
        struct catalog_item *item = scan.items[i];
        ztfs_error cause;
        if (item->entry.name && item->owner)
            list_further_file(&scan, item);
        else if (options->no_config && item->entry.name && item->entry.kind == ZTFS_ENTRY_FILE)
            scan_withdraw(&scan, item);
        else if (item->entry.name && item->entry.kind == ZTFS_ENTRY_FILE &&
                 scan.view == ZTFS_VIEW_SAFETENSORS && check_no_pickle(&item->entry, &cause))
            leave_out(item, scan_text(&scan, "%s", cause.message));
    }
    for (size_t i = 0; is_loadable(scan.view) && i < scan.count; i++)
        if (is_model(scan.items[i]))
            list_model_as_files(&scan, scan.items[i]);
    return finish(out, &scan, error);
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
