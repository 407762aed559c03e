/* Files and models: opening them when they are used, noticing changes, and closing them again. */
#include "../tree/tree.h"
#include "digest.h"
#include "state.h"

#include <malloc.h>

/* What stays open though nobody has a file of it open: the latest few, and more within bounds. */
enum { IDLE_ALWAYS = 4, IDLE_FILES_MAX = 128, IDLE_TENSORS_MAX = 100000 };

#define OPEN_ATTEMPTS 16 /* for a model whose files are replaced while they are being opened */

/* ---- The state of the files ---------------------------------------------------------------- */

/* A remote file never changes, and so adds nothing. */
static uint64_t hash_of(const char *path, const struct stat *file)
{
    if (ztfs_is_remote(path))
        return 0;
    const uint64_t facts[] = {file->st_dev,         file->st_ino,          file->st_size,
                              file->st_mtim.tv_sec, file->st_mtim.tv_nsec, file->st_ctim.tv_sec,
                              file->st_ctim.tv_nsec};
    return xxh3_of((ztfs_bytes){(const uint8_t *)facts, sizeof facts});
}

static struct stamp *stamp_new(const char *const *paths, size_t count, uint64_t hash)
{
    size_t size = sizeof(struct stamp) + count * sizeof(char *);
    for (size_t i = 0; i < count; i++)
        size += strlen(paths[i]) + 1;
    struct stamp *stamp = malloc(size);
    if (!stamp)
        return NULL;
    *stamp = (struct stamp){hash, count};
    char *next = (char *)&stamp->paths[count];
    for (size_t i = 0; i < count; i++) {
        stamp->paths[i] = next;
        next = stpcpy(next, paths[i]) + 1;
    }
    return stamp;
}

static bool stamp_holds(const struct stamp *stamp)
{
    uint64_t hash = 0;
    struct stat file;
    for (size_t i = 0; i < stamp->count; i++)
        if (stat(stamp->paths[i], &file) == 0)
            hash += hash_of(stamp->paths[i], &file);
    return hash == stamp->hash;
}

/* Judges the very files that the model has opened, whatever their paths lead to by now. */
static uint64_t inspect(struct looks *looks, const struct mirror *mirror,
                        const struct source *source, const ztfs_model *model)
{
    const ztfs_info *info = ztfs_model_info(model);
    struct survey survey =
        survey_start(&source->found, mirror->mount->options, &source->folder->way);
    uint64_t hash = 0;
    *looks = (struct looks){.size = (uint64_t)source->found.st_size};
    for (size_t i = 0; i < info->file_count; i++) {
        struct stat file;
        ztfs_file_status(&file, model, i);
        survey_file(&survey, info->files[i], &file);
        hash += hash_of(info->files[i], &file);
        looks->modified = later_of(looks->modified, file.st_mtim);
    }
    looks->access = survey_finish(&survey);
    return hash;
}

/* ---- Finding sources ----------------------------------------------------------------------- */

/* The files of a view share their model. A directory has its own, whose ids are its ids. */
static struct table_key key_of(const struct place *folder, const ztfs_entry *entry)
{
    return (struct table_key){
        folder->id, bytes_of(entry->kind == ZTFS_ENTRY_VIEW_FILE ? entry->path : entry->name)};
}

/* Needs the lock. */
static void outdate(struct mirror *mirror, struct source *source)
{
    if (!source->outdated)
        table_remove(&mirror->sources, &source->by_name);
    source->outdated = true;
}

/* Needs the lock. The caller releases the volume without it. */
static struct volume *take_volume(struct mirror *mirror, struct source *source)
{
    struct volume *volume = source->volume;
    if (volume)
        TAILQ_REMOVE(&mirror->open, source, by_use);
    source->volume = NULL;
    return volume;
}

void source_put(struct source *source)
{
    struct mirror *mirror = source->mirror;
    lock(mirror);
    bool last = --source->users == 0;
    struct volume *volume = last ? take_volume(mirror, source) : NULL;
    if (last)
        outdate(mirror, source);
    unlock(mirror);
    if (!last)
        return;
    volume_release(volume);
    free(source->stamp);
    free(source->guess);
    free(source);
}

static int source_new(struct source **out, struct mirror *mirror, struct place *folder,
                      const ztfs_entry *entry)
{
    struct stat found;
    if (entry_stat(entry, &found))
        return errno;
    struct source *source = with_entry(sizeof *source, offsetof(struct source, entry), entry);
    if (!source || !(source->guess = stamp_new(&entry->path, 1, hash_of(entry->path, &found)))) {
        free(source);
        return ENOMEM;
    }
    struct survey survey = survey_start(&found, mirror->mount->options, &folder->way);
    survey.granted &= found.st_mode;
    /* This asks the disk again while other lookups in the folder wait, so only where it matters. */
    if (survey.options->allow_other)
        survey_file(&survey, entry->path, &found);
    source->looks = (struct looks){survey_finish(&survey), found.st_mtim, found.st_size};
    source->found = found;
    source->mirror = mirror;
    source->folder = folder;
    source->users = 1;

    lock(mirror);
    struct source *older = table_find(&mirror->sources, key_of(folder, entry));
    if (older)
        outdate(mirror, older);
    source->root_id = new_id(mirror);
    table_add(&mirror->sources, &source->by_name, key_of(folder, &source->entry), source);
    unlock(mirror);
    *out = source;
    return 0;
}

int source_get(struct source **out, struct mirror *mirror, struct place *folder,
               const ztfs_entry *entry)
{
    lock(mirror);
    struct source *source = table_find(&mirror->sources, key_of(folder, entry));
    if (source && (source->entry.kind != entry->kind || source->entry.traits != entry->traits ||
                   !same_text(source->entry.path, entry->path) ||
                   (source->failure && now() > source->retry_at)))
        source = NULL;
    const struct stamp *stamp = !source ? NULL : source->stamp ? source->stamp : source->guess;
    if (source) {
        source->users++;
        source->used_at = now(); /* so that it is not closed between a lookup and an open */
    }
    unlock(mirror);
    if (source && stamp_holds(stamp)) {
        *out = source;
        return 0;
    }
    if (source)
        source_put(source);
    return source_new(out, mirror, folder, entry);
}

/* ---- Closing ------------------------------------------------------------------------------- */

/* Needs the lock. The first source that has been idle for too long, or is beyond the bounds. */
static struct source *find_spare(struct mirror *mirror)
{
    uint64_t time = now(), patience = max_u64(mirror->mount->options->idle, FRESH_SECONDS) * SECOND;
    size_t count = 0, files = 0, tensors = 0;
    struct source *source;
    TAILQ_FOREACH (source, &mirror->open, by_use) {
        if (source->volume->users > 1) {
            source->used_at = time;
            continue;
        }
        files += source->stamp->count;
        tensors += source->tensors;
        if (time - source->used_at > patience ||
            (++count > IDLE_ALWAYS && (files > IDLE_FILES_MAX || tensors > IDLE_TENSORS_MAX)))
            break;
    }
    return source;
}

static bool close_spares(struct mirror *mirror)
{
    for (bool any = false;; any = true) {
        lock(mirror);
        struct source *spare = find_spare(mirror);
        struct volume *volume = spare ? take_volume(mirror, spare) : NULL;
        unlock(mirror);
        if (!volume)
            return any;
        volume_release(volume);
    }
}

void mirror_tidy(struct mirror *mirror)
{
    if (close_spares(mirror))
        malloc_trim(0);
}

/* ---- Opening ------------------------------------------------------------------------------- */

struct opened {
    struct volume *volume;
    struct stamp *stamp;
    struct looks looks;
    size_t tensors;
};

static bool reads_file(const ztfs_model *model, const struct stat *file)
{
    for (size_t i = 0; i < ztfs_model_info(model)->file_count; i++) {
        struct stat opened;
        ztfs_file_status(&opened, model, i);
        if (opened.st_dev == file->st_dev && opened.st_ino == file->st_ino)
            return true;
    }
    return false;
}

/*
 * The kernel may hold pages and nodes of a source that has been open, which must stay true. Any
 * other takes the version that it finds, unless the kernel let in users whom that one keeps out.
 */
static int adopt(struct opened *out, struct mirror *mirror, const struct source *source,
                 ztfs_model *model)
{
    const ztfs_info *info = ztfs_model_info(model);
    uint64_t hash = inspect(&out->looks, mirror, source, model);
    bool narrower = mirror->mount->options->allow_other && !reads_file(model, &source->found) &&
                    source->looks.access.read & ~out->looks.access.read;
    if (source->stamp ? hash != source->stamp->hash : narrower)
        return ESTALE;
    if (!source->stamp && !(out->stamp = stamp_new(info->files, info->file_count, hash)))
        return ENOMEM;
    struct tree_style style = {.is_view = source->entry.kind != ZTFS_ENTRY_MODEL ||
                                          mirror->mount->options->model.view != ZTFS_VIEW_TENSORS,
                               .root_id = source->root_id,
                               .root_serial = place_serial(source->folder, source->entry.name),
                               .modified = out->looks.modified};
    out->volume = volume_new(mirror->mount, model, style, out->looks.access);
    out->tensors = ztfs_model_info(ztfs_tensors(model))->object_count;
    return out->volume ? 0 : ENOMEM;
}

/* Whether the paths of a model still lead to the files that it opened, one after the other. */
static bool is_one_version(const ztfs_model *model)
{
    const ztfs_info *info = ztfs_model_info(model);
    for (size_t i = 0; info->file_count > 1 && i < info->file_count; i++) {
        struct stat opened, found;
        ztfs_file_status(&opened, model, i);
        if (ztfs_is_remote(info->files[i]))
            continue;
        if (stat(info->files[i], &found) || found.st_ino != opened.st_ino ||
            found.st_dev != opened.st_dev)
            return false;
    }
    return true;
}

/* Tries again if the model was replaced meanwhile, which also explains a failure. */
static int open_one_version(ztfs_model **out, const struct mirror *mirror, const ztfs_entry *entry,
                            ztfs_error *error)
{
    for (int i = 0; i < OPEN_ATTEMPTS; i++) {
        struct stat before = {0}, after = {0};
        stat(entry->path, &before);
        if (ztfs_catalog_open(out, mirror->catalog, entry, error)) {
            stat(entry->path, &after);
            if (hash_of(entry->path, &before) == hash_of(entry->path, &after))
                return -1;
        } else if (is_one_version(*out)) {
            return 0;
        } else {
            ztfs_close(*out);
        }
    }
    return fail(error, EIO, "%s: its files are replaced faster than they can be opened",
                entry->path);
}

static int open_volume(struct opened *out, struct mirror *mirror, const struct source *source)
{
    ztfs_model *model;
    ztfs_error error;
    if (open_one_version(&model, mirror, &source->entry, &error)) {
        if (source->stamp && !stamp_holds(source->stamp))
            return ESTALE;
        remark_on_failure(mirror, source->folder, source->entry.name, &error);
        return error.code == EACCES || error.code == ENOMEM ? error.code : EIO;
    }
    int code = adopt(out, mirror, source, model);
    if (code == 0)
        remark_on_model(mirror, source->folder, source->entry.name, ztfs_model_info(model));
    ztfs_close(model);
    return code;
}

/* Needs the lock, and drops it meanwhile. */
static int open_now(struct mirror *mirror, struct source *source)
{
    struct opened opened = {0};
    uint64_t start = now();
    source->opening = true;
    unlock(mirror);
    int code = open_volume(&opened, mirror, source);
    close_spares(mirror);
    lock(mirror);
    source->opening = false;
    announce_change(mirror);
    if (code) {
        free(opened.stamp);
        source->failure = code == ENOMEM ? 0 : code;
        source->retry_at = code == ESTALE ? 0 : expiry_of(start);
        return code;
    }
    if (!source->stamp)
        source->stamp = opened.stamp;
    source->looks = opened.looks;
    source->tensors = opened.tensors;
    source->volume = opened.volume;
    TAILQ_INSERT_HEAD(&mirror->open, source, by_use);
    return 0;
}

int source_open(struct volume **out, struct source *source)
{
    struct mirror *mirror = source->mirror;
    lock(mirror);
    while (source->opening)
        await_change(mirror);
    int code = source->failure || source->volume ? source->failure : open_now(mirror, source);
    if (code == 0) {
        TAILQ_REMOVE(&mirror->open, source, by_use);
        TAILQ_INSERT_HEAD(&mirror->open, source, by_use);
        source->used_at = now();
        *out = volume_retain(source->volume);
    }
    unlock(mirror);
    return code;
}
