/* Going through a whole tree, and checking that the steps fit one. */
#include "arena.h"
#include "catalog.h"
#include "steps/misses.h"

#define ENTRIES_MAX 200000
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

struct waiting_folder {
    ztfs_entry entry;
    const char *path; /* from the top: empty, or ending in a slash */
};

struct tree_walk {
    item_visitor *visit;
    void *context;
    struct scan texts; /* only for its memory */
    struct waiting_folder *folders;
    size_t count, capacity;
    size_t visited;
};

static int enqueue(struct tree_walk *walk, ztfs_entry entry, const char *path, ztfs_error *error)
{
    entry.name = NULL;
    entry.path = scan_text(&walk->texts, "%s", entry.path);
    entry.detail = entry.detail ? scan_text(&walk->texts, "%s", entry.detail) : NULL;
    path = scan_text(&walk->texts, "%s%s", path, *path ? "/" : "");
    if (walk->texts.failed ||
        !array_grow(&walk->folders, &walk->capacity, walk->count, sizeof *walk->folders))
        return fail_memory(error);
    walk->folders[walk->count++] = (struct waiting_folder){entry, path};
    return WALK_ON;
}

static int visit_lost(struct tree_walk *walk, const struct scan *scan, const char *path,
                      const char *reason, ztfs_error *error)
{
    struct catalog_item lost = {.entry.name = "", .needed = true};
    leave_out(&lost, reason);
    return walk->visit(walk->context, scan, &lost, path, error);
}

static int visit_item(struct tree_walk *walk, struct scan *scan, const struct catalog_item *item,
                      const char *folder, ztfs_error *error)
{
    const char *path = scan_text(scan, "%s%s", folder, item->entry.name);
    if (scan->failed)
        return fail_memory(error);
    if (++walk->visited > ENTRIES_MAX) {
        const char *why = "it and the rest are past the limit of " TEXT_OF(ENTRIES_MAX) " entries";
        return visit_lost(walk, scan, path, why, error) < 0 ? -1 : WALK_STOP;
    }
    int next = walk->visit(walk->context, scan, item, path, error);
    if (next == WALK_ON && item->entry.kind == ZTFS_ENTRY_FOLDER)
        return enqueue(walk, item->entry, path, error);
    return next == WALK_PAST ? WALK_ON : next;
}

static int compare_items(const void *left, const void *right)
{
    const struct catalog_item *a = *(struct catalog_item *const *)left,
                              *b = *(struct catalog_item *const *)right;
    if (!a->entry.name || !b->entry.name)
        return !a->entry.name - !b->entry.name;
    int order = is_model(b) - is_model(a);
    return order ? order : strcmp(a->entry.name, b->entry.name);
}

static int visit_folder(struct tree_walk *walk, struct scan start, struct waiting_folder folder,
                        ztfs_error *error)
{
    AUTO_SCAN struct scan scan = start;
    ztfs_error cause;
    if (scan_read(&scan, &folder.entry, &cause)) {
        if (cause.code == ENOMEM)
            return fail_memory(error);
        return visit_lost(walk, &scan, *folder.path ? folder.path : "./", cause.message, error);
    }
    if (scan.count > 0)
        qsort(scan.items, scan.count, sizeof(struct catalog_item *), compare_items);
    int next = WALK_ON;
    for (size_t i = 0; next == WALK_ON && i < scan.count && scan.items[i]->entry.name; i++)
        next = visit_item(walk, &scan, scan.items[i], folder.path, error);
    return next;
}

int walk_tree(struct scan first, const ztfs_entry *top, item_visitor *visit, void *context,
              ztfs_error *error)
{
    struct tree_walk walk = {.visit = visit, .context = context};
    int next = enqueue(&walk, *top, "", error);
    for (size_t i = 0; next == WALK_ON && i < walk.count; i++) {
        next = visit_folder(&walk, first, walk.folders[i], error);
        first.has_model = false;
    }
    scan_free(&walk.texts);
    free(walk.folders);
    return next < 0 ? -1 : 0;
}

/* ---- Trying the steps before a mirror is mounted -------------------------------------------- */

struct trial {
    struct common_misses misses;
    ztfs_error failure; /* of the first model that did not open, if its code is set */
};

/* A pipeline needs all its components. Of other models, enough are tried to match everything. */
static int try_model(void *context, const struct scan *scan, const struct catalog_item *item,
                     const char *path, ztfs_error *error)
{
    (void)path;
    struct trial *trial = context;
    bool needs_all = scan->traits & TRAIT_ONE_MODEL;
    if (!is_model(item))
        return *item->entry.name == '.' ? WALK_PAST : WALK_ON;
    ztfs_model *model;
    if (open_tensors(&model, scan->settings, scan->view, &item->entry, error)) {
        if (!trial->failure.code)
            trial->failure = *error;
        return needs_all ? -1 : WALK_ON;
    }
    int result = misses_add_model(&trial->misses, model, error);
    ztfs_close(model);
    return result ? -1 : needs_all || trial->misses.count > 0 ? WALK_ON : WALK_STOP;
}

static int judge_trial(const struct trial *trial, const char *folder, ztfs_error *error)
{
    if (trial->failure.code && (!trial->misses.first || trial->misses.count > 0)) {
        *error = trial->failure;
        return fail_within(error, "%s: the steps fit none of its models", folder);
    }
    return misses_check(&trial->misses, error)
               ? fail_within(error, "%s: in none of its models", folder)
               : 0;
}

int ztfs_catalog_top(ztfs_entry *top, const ztfs_catalog *catalog, bool all, ztfs_error *error)
{
    struct scan first = {.settings = &catalog->empty, .view = catalog->empty.options.view};
    top->traits = top_of_tree(top->store, top->path, first.view, all).traits;
    if (catalog->empty.options.step_count == 0)
        return 0;
    struct trial trial = {0};
    int result = walk_tree(first, top, try_model, &trial, error)
                     ? -1
                     : judge_trial(&trial, top->path, error);
    misses_free(&trial.misses);
    return result;
}
