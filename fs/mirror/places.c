/* The names that the kernel knows, and their attributes. */
#include "../tree/requests.h"
#include "../tree/tree.h"
#include "digest.h"
#include "state.h"

#include <fcntl.h>

uint64_t place_serial(const struct place *folder, const char *name)
{
    /* The nodes of a model's tree count up from it, and a listing's offsets are signed. */
    const uint64_t parts[] = {folder->serial, xxh3_of(bytes_of(name))};
    return xxh3_of((ztfs_bytes){(const uint8_t *)parts, sizeof parts}) >> 2;
}

static struct table_key name_key(const struct place *folder, const char *name)
{
    return (struct table_key){folder->id, bytes_of(name)};
}

static int look_at_folder(struct looks *looks, struct way *way, const struct mirror *mirror,
                          const ztfs_entry *folder)
{
    struct stat status;
    if (entry_stat(folder, &status))
        return errno;
    if (!S_ISDIR(status.st_mode))
        return ENOTDIR;
    struct survey survey = survey_start(&status, mirror->mount->options, way->above);
    survey_file(&survey, folder->path, &status);
    *looks = (struct looks){.access = survey_finish(&survey), .modified = status.st_mtim};
    way->device = status.st_dev;
    way->inode = status.st_ino;
    return 0;
}

/* ---- Coming and going ---------------------------------------------------------------------- */

static struct place *place_new(const ztfs_entry *entry)
{
    struct place *place = with_entry(sizeof *place, offsetof(struct place, entry), entry);
    if (place)
        place->users = 1;
    return place;
}

int place_make_root(struct mirror *mirror)
{
    const char *path = mirror->mount->options->source;
    struct place *root = mirror->root =
        place_new(&(ztfs_entry){.name = ".", .store = mirror->mount->options->store, .path = path});
    if (!root)
        return ENOMEM;
    root->serial = root->id = new_id(mirror);
    table_add(&mirror->places, &root->by_id, key_of_number(root->id), root);
    int code = look_at_folder(&root->looks, &root->way, mirror, &root->entry);
    if (code || root->entry.store)
        return code;
    return faccessat(AT_FDCWD, path, R_OK | X_OK, AT_EACCESS) ? errno : 0;
}

struct place *place_get(struct mirror *mirror, fuse_ino_t id)
{
    lock(mirror);
    struct place *place =
        table_find(&mirror->places, key_of_number(id >> PLACE_SHIFT << PLACE_SHIFT | FUSE_ROOT_ID));
    if (place)
        place->users++;
    unlock(mirror);
    return place;
}

static void place_free(void *entry)
{
    struct place *place = entry;
    if (place->source)
        source_put(place->source);
    snapshot_put(place->snapshot);
    free(place);
}

void place_put(struct mirror *mirror, struct place *place, uint64_t users)
{
    for (struct place *parent; place; place = parent, users = 1) {
        lock(mirror);
        bool last = (place->users -= users) == 0;
        if (last)
            table_remove(&mirror->places, &place->by_id);
        if (last && !place->replaced)
            table_remove(&mirror->names, &place->by_name);
        unlock(mirror);
        parent = last ? place->parent : NULL;
        if (last)
            place_free(place);
    }
}

void places_destroy(struct mirror *mirror)
{
    struct source *source;
    TAILQ_FOREACH (source, &mirror->open, by_use)
        read_abandon_all(source->volume);
    table_clear(&mirror->names, NULL);
    table_clear(&mirror->places, place_free);
    table_clear(&mirror->sources, NULL);
}

static bool is_same(const struct place *a, const struct place *b)
{
    return a->source == b->source && a->way.device == b->way.device &&
           a->way.inode == b->way.inode && a->entry.traits == b->entry.traits &&
           same_text(a->entry.path, b->entry.path) && same_text(a->entry.detail, b->entry.detail);
}

/* Returns the place that the name has already if nothing has changed, and else enters `fresh`. */
static struct place *enter(struct mirror *mirror, struct place *fresh)
{
    struct table_key key = name_key(fresh->parent, fresh->entry.name);
    lock(mirror);
    struct place *place = table_find(&mirror->names, key);
    /* Of two lookups at once, the slower may bring a source whose place has been replaced. */
    struct place *former =
        fresh->source ? table_find(&mirror->places, key_of_number(fresh->source->root_id)) : NULL;
    if (former || (place && is_same(place, fresh))) {
        place = former ? former : place;
        place->users++;
    } else {
        if (place) {
            table_remove(&mirror->names, &place->by_name);
            place->replaced = true;
        }
        place = fresh;
        bool has_tree = place->source && place->entry.kind == ZTFS_ENTRY_MODEL;
        place->id = has_tree ? place->source->root_id : new_id(mirror);
        place->parent->users++;
        table_add(&mirror->places, &place->by_id, key_of_number(place->id), place);
        table_add(&mirror->names, &place->by_name, key, place);
    }
    place->looks = fresh->looks;
    place->looked_at = now();
    unlock(mirror);
    if (place != fresh)
        place_free(fresh);
    return place;
}

static int place_of_entry(struct place **out, struct mirror *mirror, struct place *folder,
                          const ztfs_entry *entry)
{
    struct place *fresh = place_new(entry);
    if (!fresh)
        return ENOMEM;
    fresh->parent = folder;
    fresh->serial = place_serial(folder, entry->name);
    fresh->way.above = &folder->way;
    int code = entry->kind == ZTFS_ENTRY_FOLDER
                   ? look_at_folder(&fresh->looks, &fresh->way, mirror, entry)
                   : source_get(&fresh->source, mirror, folder, entry);
    if (code)
        place_free(fresh);
    else
        *out = enter(mirror, fresh);
    return code;
}

static int look_up(struct place **out, struct mirror *mirror, struct place *folder,
                   const char *name, bool exact)
{
    struct snapshot *snapshot;
    int code = snapshot_get(&snapshot, mirror, folder, exact);
    if (code)
        return code;
    const ztfs_entry *entry = ztfs_listing_find(snapshot->listing, name);
    code = entry && entry->kind != ZTFS_ENTRY_LEFT_OUT ? place_of_entry(out, mirror, folder, entry)
                                                       : ENOENT;
    snapshot_put(snapshot);
    return code;
}

int place_look_up(struct place **out, struct mirror *mirror, struct place *folder, const char *name)
{
    int code = look_up(out, mirror, folder, name, false);
    return code ? look_up(out, mirror, folder, name, true) : 0;
}

/* ---- Attributes ---------------------------------------------------------------------------- */

/* Needs the lock. Parsing tells the size of a view's file, and whose permissions count. */
static bool awaits_parsing(const struct mirror *mirror, const struct place *place)
{
    if (!place->source || place->source->failure)
        return false;
    if (place->entry.kind == ZTFS_ENTRY_MODEL)
        return mirror->mount->options->allow_other && !place->source->stamp;
    return place->entry.kind == ZTFS_ENTRY_VIEW_FILE && !place->sized;
}

bool place_stat(struct stat *out, struct mirror *mirror, const struct place *place)
{
    bool is_file = !entry_is_directory(&place->entry);
    lock(mirror);
    struct looks looks = place->source ? place->source->looks : place->looks;
    bool settled = is_file ? place->sized : !awaits_parsing(mirror, place);
    /* Programs take an empty file for read without opening it, and so would miss that it fails. */
    if (place->sized || place->entry.kind == ZTFS_ENTRY_VIEW_FILE)
        looks.size = place->sized ? place->size : max_u64(looks.size, 1);
    unlock(mirror);

    mode_t read = looks.access.read, search = place->source ? read >> 2 : looks.access.search;
    *out = (struct stat){.st_ino = place->serial,
                         .st_mode = is_file ? S_IFREG | read : S_IFDIR | read | search,
                         .st_nlink = 1, /* in a directory: its subdirectories are not counted */
                         .st_uid = looks.access.uid,
                         .st_gid = looks.access.gid,
                         .st_size = is_file ? (off_t)looks.size : 0,
                         .st_blocks = is_file ? (blkcnt_t)divide_up(looks.size, 512) : 0,
                         .st_blksize = FS_REQUEST_SIZE,
                         .st_atim = looks.modified,
                         .st_mtim = looks.modified,
                         .st_ctim = looks.modified};
    return settled;
}

int place_find_content(fuse_ino_t *out, struct mirror *mirror, struct place *place,
                       struct volume *volume)
{
    const ztfs_object *object = ztfs_entry_content(&place->entry, volume->tree->model);
    if (!object)
        return ENOENT;
    *out = tree_id_of(volume->tree, object);
    lock(mirror);
    place->size = object->parts->nbytes;
    place->sized = true;
    unlock(mirror);
    return 0;
}

static int refresh_folder(struct mirror *mirror, struct place *place)
{
    struct looks looks;
    struct way way = place->way;
    int code = look_at_folder(&looks, &way, mirror, &place->entry);
    if (code || way.device != place->way.device || way.inode != place->way.inode)
        return place->parent ? ESTALE : 0; /* the mount must stay one that can be unmounted */
    lock(mirror);
    place->looks = looks;
    place->looked_at = now();
    unlock(mirror);
    return 0;
}

int place_settle(struct mirror *mirror, struct place *place)
{
    lock(mirror);
    bool is_old = now() - place->looked_at > FRESH_SECONDS * SECOND;
    bool parses = awaits_parsing(mirror, place);
    unlock(mirror);
    if (!place->source)
        return is_old ? refresh_folder(mirror, place) : 0;
    if (!parses)
        return 0;
    struct volume *volume;
    int code = source_open(&volume, place->source);
    if (code)
        return code == ESTALE || code == ENOMEM ? code
                                                : 0; /* a bad model fails when it is opened */
    fuse_ino_t content;
    if (place->entry.kind == ZTFS_ENTRY_VIEW_FILE)
        code = place_find_content(&content, mirror, place, volume);
    volume_release(volume);
    return code;
}
