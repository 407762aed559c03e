/* What a model loses when its tensors alone are written to one file. */
#include "catalog/catalog.h"
#include "model/llama_types.h"

#define NAMES_SIZE_MAX 1200 /* bytes of them in the note */

struct leftovers {
    struct buffer names;
    size_t count, named;
};

static void name_leftover(struct leftovers *all, const char *name, bool is_folder)
{
    all->count++;
    if (all->names.size < NAMES_SIZE_MAX)
        buffer_printf(&all->names, "%s'%.200s%s'", all->named++ ? ", " : "", name,
                      is_folder ? "/" : "");
}

static bool is_read(const ztfs_model *stored, const char *name)
{
    for (size_t i = 0; i < stored->file_count; i++)
        if (same_text(path_name(stored->files[i].file->path), name))
            return true;
    return false;
}

/* Other weights and subfolders come first, since they are missed the most. */
enum { RANK_WEIGHTS, RANK_FOLDER, RANK_FILE };

static int rank_leftover(const struct catalog_item *item)
{
    if (item->entry.detail == other_weights)
        return RANK_WEIGHTS;
    return item->entry.kind == ZTFS_ENTRY_FOLDER ? RANK_FOLDER : RANK_FILE;
}

static int compare_leftovers(const void *left, const void *right)
{
    const struct catalog_item *a = *(struct catalog_item *const *)left,
                              *b = *(struct catalog_item *const *)right;
    int order = rank_leftover(a) - rank_leftover(b);
    return order ? order : strcmp(a->entry.name, b->entry.name);
}

/* A model for llama.cpp has all that it needs of the small files, and of a folder such as
 * 1_Pooling. */
static bool is_in_keys(const ztfs_model *tensors, const struct catalog_item *item)
{
    AUTO_FREE char *path = text_format("%s/config.json", item->entry.name);
    return rank_leftover(item) == RANK_FILE || (path && side_file_known(tensors, path));
}

static int name_folder(struct leftovers *all, const ztfs_model *tensors, bool carries_side_files)
{
    AUTO_SCAN struct scan scan = {.settings = tensors, .has_model = true};
    ztfs_entry top = {.store = tensors->store, .path = tensors->folder, .traits = TRAIT_ONE_MODEL};
    ztfs_error error;
    if (scan_read(&scan, &top, &error))
        return error.code == ENOMEM ? -1 : 0;
    if (scan.count > 0)
        qsort(scan.items, scan.count, sizeof(struct catalog_item *), compare_leftovers);
    bool needs_no_files = carries_side_files && llama_architecture(tensors).size > 0;
    for (size_t i = 0; i < scan.count; i++) {
        if (needs_no_files && is_in_keys(tensors, scan.items[i]))
            continue;
        const char *name = scan.items[i]->entry.name;
        if (*name != '.' && !is_read(tensors->stored, name) &&
            !(carries_side_files && side_file_known(tensors, name)))
            name_leftover(all, name, scan.items[i]->entry.kind == ZTFS_ENTRY_FOLDER);
    }
    return 0;
}

char *ztfs_left_behind(const ztfs_model *tensors, bool carries_side_files)
{
    struct leftovers all = {0};
    bool counts = tensors->folder && !tensors->options.no_config;
    bool failed = counts && name_folder(&all, tensors, carries_side_files);
    if (all.named < all.count)
        buffer_printf(&all.names, " and %zu more", all.count - all.named);
    char *note = failed || all.names.failed ? NULL
                 : all.count == 0           ? strdup("")
                                  : text_format("one file leaves the rest of the folder behind: %s",
                                                (const char *)all.names.data);
    buffer_free(&all.names);
    return note;
}
