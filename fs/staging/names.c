#include "names.h"

#include "path.h"
#include "tree.h"

bool object_is_file(const ztfs_object *object)
{
    return object->part_count == 1 && strcmp(object->parts[0].role, "data") == 0;
}

bool object_is_bare(const ztfs_object *object)
{
    return object_is_file(object) && strcmp(object->layout, "dense") == 0 && object->rank == 1 &&
           object->parts[0].dtype == ZTFS_U8 && !object->parts[0].type &&
           object->attributes.size == 0;
}

bool parts_agree_in_type(const ztfs_part *a, const ztfs_part *b)
{
    return a->dtype == b->dtype &&
           (a->type && b->type ? strcmp(a->type, b->type) == 0 : a->type == b->type);
}

ztfs_encoding object_encoding(const ztfs_object *object)
{
    ztfs_encoding encoding = {0};
    for (size_t i = 0; object && i < object->part_count; i++) {
        const ztfs_part *part = &object->parts[i];
        if (strcmp(ztfs_locate(part).encoding, "zstd") == 0)
            encoding.zstd = true;
        if (part->digest && strncmp(part->digest, "sha256:", strlen("sha256:")) == 0)
            encoding.digest = ZTFS_DIGEST_SHA256;
    }
    return encoding;
}

const ztfs_part *part_named(const ztfs_object *object, const char *file)
{
    if (!strchr(file, '%'))
        return strcmp(file, STAGING_NAME) == 0 ? NULL : ztfs_object_part(object, file);
    for (size_t i = 0; i < object->part_count; i++) {
        char escaped[PATH_COMPONENT_MAX + 1];
        path_escape(escaped, object->parts[i].role, 0);
        if (strcmp(escaped, file) == 0)
            return &object->parts[i];
    }
    return NULL;
}

int name_at(char **out, struct filesystem *fs, const char *path, ztfs_error *error)
{
    bool shortened = path_is_shortened(path);
    *out = shortened ? tree_name_at(fs->tree, path) : path_unescape(path);
    return *out || shortened ? 0 : fail_no_memory(error);
}

int object_at(const ztfs_object **out, struct filesystem *fs, const ztfs_model *model,
              const char *path, ztfs_error *error)
{
    AUTO_FREE char *name = NULL;
    if (name_at(&name, fs, path, error) != 0)
        return -1;
    *out = name ? ztfs_find(model, name) : NULL;
    return 0;
}

/* Orders `name` against the names that start with `path` and a slash: 0 if it is one of them. */
static int compare_with_directory(const void *path, const void *object)
{
    const char *name = (*(const ztfs_object *const *)object)->name;
    size_t length = strlen(path);
    int order = strncmp(path, name, length);
    return order != 0 ? order : '/' - (unsigned char)name[length];
}

static bool leads_to_tensors(const ztfs_model *model, const char *path)
{
    const ztfs_info *info = ztfs_model_info(model);
    return info->object_count > 0 && bsearch(path, info->objects, info->object_count,
                                             sizeof(const ztfs_object *), compare_with_directory);
}

static int part_at(struct meaning *out, struct filesystem *fs, const ztfs_model *model,
                   const char *path, ztfs_error *error)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return 0;
    AUTO_FREE char *above = strndup(path, (size_t)(slash - path));
    if (!above)
        return fail_no_memory(error);
    const ztfs_object *object;
    if (object_at(&object, fs, model, above, error) != 0)
        return -1;
    const ztfs_part *part = object && !object_is_file(object) ? part_named(object, slash + 1) : NULL;
    if (part)
        *out = (struct meaning){.object = object, .part = part};
    return 0;
}

int meaning_at(struct meaning *out, struct filesystem *fs, const ztfs_model *model, const char *path,
             ztfs_error *error)
{
    *out = (struct meaning){0};
    if (path[0] == '.' || strstr(path, "/.") || text_ends_with(path, SIDECAR_SUFFIX))
        return 0;
    if (part_at(out, fs, model, path, error) != 0)
        return -1;
    if (out->part)
        return 0;

    const ztfs_object *object;
    if (object_at(&object, fs, model, path, error) != 0)
        return -1;
    bool directory = leads_to_tensors(model, path);
    if (object && directory) { /* `a` and `a/b` both exist, and the tree has given one the path */
        AUTO_FREE char *shown = tree_name_at(fs->tree, path);
        object = shown ? object : NULL;
    }
    if (object && object_is_file(object))
        *out = (struct meaning){.object = object, .part = object->parts};
    else
        *out = (struct meaning){.object = object, .is_directory = object || directory};
    return 0;
}
