/* A whole tree as one model whose objects are its files. Mounts and exports show it alike. */
#include "catalog.h"
#include "layers.h"
#include "model/side_files.h"
#include "steps/misses.h"

#include <stdio.h>

/* Why a path of the tree is not filled from the disk. */
enum claim { CLAIM_REMOVED, CLAIM_REPLACED, CLAIM_SHOWN }; /* the later overrule */

struct claimed_path {
    struct table_link link;
    enum claim claim;
};

struct tree_builder {
    ztfs_model *tree;
    const struct view_request *request;
    struct table claimed;
    struct common_misses misses;
    size_t models;
    struct tally weights, outdated;
};

static const char *joined(ztfs_model *tree, const char *folder, const char *name)
{
    AUTO_FREE char *path = name ? text_format("%s%s", folder, name) : NULL;
    return path ? model_copy(tree, path, strlen(path) + 1) : NULL;
}

static int claim_path(struct tree_builder *all, const char *path, enum claim claim,
                      ztfs_error *error)
{
    struct claimed_path *entry = path ? table_find(&all->claimed, key_of_text(path)) : NULL;
    if (path && !entry && (entry = model_alloc(all->tree, 1, sizeof *entry)))
        table_add(&all->claimed, &entry->link, key_of_text(path), entry);
    if (!entry)
        return fail_memory(error);
    entry->claim = claim > entry->claim ? claim : entry->claim;
    return 0;
}

static int skip(struct tree_builder *all, const char *path, const char *why, ztfs_error *error)
{
    return model_skip(all->tree, bytes_of(path), error, "%s", why);
}

/* A mount is useful without it, but a copy would stay incomplete for good. */
static int lose(struct tree_builder *all, const char *path, const char *why, ztfs_error *error)
{
    const char *way_out = all->request->if_lost;
    return way_out ? fail(error, EINVAL, LOST, path, why, way_out) : skip(all, path, why, error);
}

/* The same for the failure that `error` holds. */
static int lose_to_failure(struct tree_builder *all, const char *path, ztfs_error *error)
{
    ztfs_error cause = *error;
    return cause.code == ENOMEM ? -1 : lose(all, path, cause.message, error);
}

/* ---- Models -------------------------------------------------------------------------------- */

/* It comes from the model's own folder, perhaps edited, or from another such as an adapter's. */
static const char *why_side_file_is_private(const ztfs_model *tree, const ztfs_model *view,
                                            const struct side_file *file)
{
    const char *origin = passed_file_path(file->content);
    AUTO_FREE char *own = path_beside(view->info.entry, file->path);
    const char *path = origin ? origin : own;
    struct stat status;
    if (!path)
        return "out of memory";
    if (ztfs_is_remote(path) || lstat(path, &status))
        return NULL;
    const char *why = why_private(NULL, tree->folder, path);
    if (!why || !origin)
        return why;
    size_t within =
        text_ends_with(origin, file->path) ? strlen(file->path) : strlen(path_name(origin));
    AUTO_FREE char *folder = text_format("%.*s.", (int)(strlen(origin) - within), origin);
    AUTO_FREE char *root = folder ? realpath(folder, NULL) : NULL;
    return root ? why_private(NULL, root, origin) : why;
}

static int add_view_file(struct tree_builder *all, const ztfs_model *view,
                         const ztfs_object *object, const char *path, ztfs_error *error)
{
    if (!path)
        return fail_memory(error);
    const struct claimed_path *taken = table_find(&all->claimed, key_of_text(path));
    if (taken && taken->claim == CLAIM_SHOWN)
        return lose(all, path, "two models have a file of that name", error);
    if (claim_path(all, path, CLAIM_SHOWN, error))
        return -1;
    const struct side_file *side = side_file_known(view, object->name);
    const char *why = all->request->to_share && side && side->content
                          ? why_side_file_is_private(all->tree, view, side)
                          : NULL;
    if (why)
        return (side->changed ? lose : skip)(all, path, why, error);
    return view_add_file(all->tree, path, &object->parts->storage, 1, error);
}

/* Whether the weights are one file, which then gets the name that the tree has for the model. */
static bool is_one_file(const ztfs_model *view, ztfs_view kind)
{
    size_t count = 0;
    for (size_t i = 0; i < view->info.object_count; i++)
        count += !side_file_known(view, view->info.objects[i]->name);
    return count == 1 && is_loadable(kind) &&
           (kind != ZTFS_VIEW_SOURCE || view->stored->file_count == 1);
}

/* Adds a model's files, and keeps out those of the disk that they stand for. */
static int add_view(struct tree_builder *all, ztfs_model *view, const char *folder,
                    const ztfs_entry *entry, ztfs_error *error)
{
    bool renamed = entry && is_one_file(view, all->request->view);
    for (size_t i = 0; i < view->info.object_count; i++) {
        const ztfs_object *file = view->info.objects[i];
        const char *name = renamed && !side_file_known(view, file->name) ? entry->name : file->name;
        if (add_view_file(all, view, file, joined(all->tree, folder, name), error))
            return -1;
    }
    bool owns_files = !entry || entry->traits & TRAIT_OWNS_FILES;
    for (const struct side_file *file = view->side_files; owns_files && file; file = file->next)
        if (claim_path(all, joined(all->tree, folder, file->path), CLAIM_REMOVED, error))
            return -1;
    for (size_t i = 0; i < view->stored->file_count; i++) {
        const char *name = view_path_of(view, view->stored->files[i].file);
        if (claim_path(all, joined(all->tree, folder, name), CLAIM_REPLACED, error))
            return -1;
    }
    all->models++;
    return misses_add_model(&all->misses, view, error);
}

/* Takes the view over. Its notes and skipped tensors are told under its path. */
static int keep_view(ztfs_model *tree, ztfs_model *view, const char *path, ztfs_error *error)
{
    size_t notes = tree->info.note_count;
    if (model_add_input(tree, view, error))
        return -1;
    tree->info.note_count = notes;
    for (size_t i = 0; i < view->info.note_count; i++)
        if (model_note(tree, error, "%s: %s", path, view->info.notes[i]))
            return -1;
    for (size_t i = 0; i < view->info.skipped_count; i++) {
        const ztfs_skipped *entry = &view->info.skipped[i];
        AUTO_FREE char *name = text_format("%s: %s", path, entry->name);
        if (!name)
            return fail_memory(error);
        if (model_skip(tree, bytes_of(name), error, "%s", entry->reason))
            return -1;
    }
    return 0;
}

static int add_model(struct tree_builder *all, const struct scan *scan,
                     const struct catalog_item *item, const char *path, ztfs_error *error)
{
    struct view_request request = *all->request;
    request.with_files = item->entry.traits & TRAIT_OWNS_FILES;
    char stem[NAME_MAX + 1];
    name_stem(stem, item->entry.name);
    request.stem = stem;
    ztfs_model *tensors;
    if (open_tensors(&tensors, scan->settings, scan->view, &item->entry, error))
        return lose_to_failure(all, path, error);
    ztfs_model *view = view_make(tensors, &request, error);
    ztfs_close(tensors);
    if (!view)
        return request.if_lost ? -1 : lose_to_failure(all, path, error);
    AUTO_FREE char *folder = request.view == ZTFS_VIEW_NPY
                                 ? text_format("%s/", path)
                                 : strndup(path, strlen(path) - strlen(item->entry.name));
    if (keep_view(all->tree, view, path, error))
        return -1;
    return folder ? add_view(all, view, folder, &item->entry, error) : fail_memory(error);
}

/* ---- Other files --------------------------------------------------------------------------- */

static bool is_overlay(const ztfs_model *tree, const char *path)
{
    struct stat file, overlay;
    return tree->info.overlay && same_text(path_name(path), path_name(tree->info.overlay)) &&
           stat(path, &file) == 0 && stat(tree->info.overlay, &overlay) == 0 &&
           file.st_dev == overlay.st_dev && file.st_ino == overlay.st_ino;
}

/* People take a folder of safetensors for one that can run no code. */
static bool keeps_out_pickles(const struct tree_builder *all)
{
    const char *format = all->tree->info.format;
    if (all->request->view == ZTFS_VIEW_SOURCE)
        return all->request->to_share && (!format || same_text(format, "safetensors"));
    return all->request->view == ZTFS_VIEW_SAFETENSORS;
}

static int add_file(struct tree_builder *all, const struct catalog_item *item, const char *path,
                    ztfs_error *error)
{
    if (all->tree->options.no_config && !item->owner && !is_model(item))
        return 0;
    if (is_overlay(all->tree, item->entry.path))
        return 0;
    if (keeps_out_pickles(all) && check_no_pickle(&item->entry, error)) {
        ztfs_error cause = *error;
        return cause.code == EPERM ? skip(all, path, cause.message, error)
                                   : lose_to_failure(all, path, error);
    }
    ztfs_storage *content = passed_file(all->tree, item->entry.path, error);
    return content ? view_add_file(all->tree, path, &content, 1, error)
                   : lose_to_failure(all, path, error);
}

/* A mount need not parse a component that nothing changes. An export checks what it shares. */
static bool passes_whole(const struct tree_builder *all, const struct scan *scan,
                         const struct catalog_item *model)
{
    return scan->view == ZTFS_VIEW_SOURCE && !all->request->to_share && !may_differ(scan, model);
}

/* A delta holds a component's file whole, and the one on disk then says nothing of it. */
static bool is_replaced(const struct tree_builder *all, const struct catalog_item *model,
                        const char *path)
{
    char own[PATH_MAX];
    snprintf(own, sizeof own, "%.*s%s", (int)(path_name(path) - path), path,
             path_name(model->entry.path));
    const struct side_file *file = side_file_known(all->tree, own);
    return file && file->changed;
}

static int add_item(void *context, const struct scan *scan, const struct catalog_item *item,
                    const char *path, ztfs_error *error)
{
    struct tree_builder *all = context;
    const ztfs_entry *entry = &item->entry;
    const struct claimed_path *claimed = table_find(&all->claimed, key_of_text(path));
    bool is_renamed = is_model(item) && !same_text(entry->name, path_name(entry->path));
    if (claimed && entry->kind != ZTFS_ENTRY_FOLDER && !is_renamed) {
        if (claimed->claim == CLAIM_REMOVED)
            tally_add_bytes(&all->outdated, all->tree, bytes_of(path));
        return WALK_ON;
    }
    if (is_renamed && is_replaced(all, item, path))
        return WALK_ON;
    if (is_model(item) && !passes_whole(all, scan, item))
        return add_model(all, scan, item, path, error);
    if (item->owner && !passes_whole(all, scan, item->owner))
        return WALK_ON;
    if (entry->kind == ZTFS_ENTRY_LEFT_OUT && entry->detail == other_weights) {
        tally_add_bytes(&all->weights, all->tree, bytes_of(path));
        return WALK_ON;
    }
    if (entry->kind == ZTFS_ENTRY_LEFT_OUT)
        return (item->needed ? lose : skip)(all, path, entry->detail, error);

    bool is_folder = entry->kind == ZTFS_ENTRY_FOLDER;
    const char *why =
        all->request->to_share ? why_private(entry->store, all->tree->folder, entry->path) : NULL;
    bool needed = is_folder && is_in_component(entry->traits);
    if (why)
        return (needed ? lose : skip)(all, path, why, error) ? -1 : WALK_PAST;
    if (is_folder)
        return *entry->name == '.' ? WALK_PAST : WALK_ON;
    return add_file(all, item, path, error);
}

/* ---- The tree ------------------------------------------------------------------------------ */

static int fill_tree(struct tree_builder *all, ztfs_model *main_view, ztfs_error *error)
{
    ztfs_model *tree = all->tree;
    const struct view_request *request = all->request;
    struct scan first = {.settings = tree, .view = request->view, .has_model = main_view != NULL};
    ztfs_entry top = {
        .store = tree->store, .path = tree->folder, .traits = TRAIT_ONE_MODEL | TRAIT_TOP};
    if (!main_view)
        top = top_of_tree(tree->store, tree->folder, request->view, request->all);
    if ((main_view && add_view(all, main_view, "", NULL, error)) ||
        walk_tree(first, &top, add_item, all, error))
        return -1;
    if (misses_check(&all->misses, error))
        return all->models > 1 ? fail_within(error, "in none of its models") : -1;
    if (tally_note(&all->weights, tree, error, "other weights are left out of the view") ||
        tally_note(&all->outdated, tree, error, "files that no longer hold are left out"))
        return -1;
    return model_finish(tree, error);
}

ztfs_model *assemble_view(ztfs_model *tensors, const struct view_request *request,
                          ztfs_error *error)
{
    struct view_request own = *request;
    own.with_files = shows_tree(tensors, request->view);
    bool has_source = tensors->info.entry != NULL;
    ztfs_model *main_view = has_source ? view_make(tensors, &own, error) : NULL;
    if (has_source && (!main_view || !own.with_files))
        return main_view;

    struct tree_builder all = {.tree = model_derive(main_view ? main_view : tensors, error),
                               .request = request};
    if (all.tree)
        all.tree->is_view = true;
    int result = all.tree ? fill_tree(&all, main_view, error) : -1;
    table_clear(&all.claimed, NULL);
    misses_free(&all.misses);
    ztfs_close(main_view);
    if (result == 0)
        return all.tree;
    ztfs_error_prefix(error, "%s", tensors->folder);
    ztfs_close(all.tree);
    return NULL;
}

ztfs_model *view_layer(ztfs_model *model, ztfs_error *error)
{
    struct view_request request = {.view = model->options.view};
    return request.view == ZTFS_VIEW_TENSORS ? ztfs_retain(model)
                                             : assemble_view(model, &request, error);
}
