#include "names.h"

#include "../tree/path.h"
#include "../tree/tree.h"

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
    return a->dtype == b->dtype && same_text(a->type, b->type);
}

size_t array_stem_length(const char *file)
{
    const char *dot = strrchr(file, '.');
    return dot && strcasecmp(dot, ".npy") == 0 ? (size_t)(dot - file) : 0;
}

ztfs_encoding object_encoding(const ztfs_object *object)
{
    ztfs_encoding encoding = {0};
    for (size_t i = 0; object && i < object->part_count; i++) {
        const ztfs_part *part = &object->parts[i];
        if (strcmp(ztfs_locate(part).encoding, "zstd") == 0)
            encoding.zstd = true;
        if (part->digest && bytes_start_with(bytes_of(part->digest), "sha256:"))
            encoding.digest = ZTFS_DIGEST_SHA256;
    }
    return encoding;
}

const ztfs_part *part_named(const ztfs_object *object, const char *path)
{
    if (path_is_ordinary(path))
        return ztfs_object_part(object, path);
    for (size_t i = 0; i < object->part_count; i++) {
        char escaped[PATH_COMPONENT_MAX + 1];
        path_escape(escaped, object->parts[i].role, 0);
        if (strcmp(escaped, path) == 0)
            return &object->parts[i];
    }
    return NULL;
}

int name_at(char **out, struct volume *volume, const char *path, ztfs_error *error)
{
    bool shortened = path_is_shortened(path);
    *out = shortened ? tree_name_at(volume->tree, path) : path_unescape(path);
    return *out || shortened ? 0 : fail_memory(error);
}

int object_at(const ztfs_object **out, struct volume *volume, const ztfs_model *model,
              const char *path, ztfs_error *error)
{
    AUTO_FREE char *name = NULL;
    if (name_at(&name, volume, path, error) != 0)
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

static bool leads_to_parts(const ztfs_object *object, const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; i < object->part_count; i++) {
        const char *role = object->parts[i].role;
        if (strncmp(role, path, length) == 0 && role[length] == '/')
            return true;
    }
    return false;
}

/* Looks for the path in the nearest object whose directory it lies in. */
static int meaning_in_object(struct meaning *out, struct volume *volume, const ztfs_model *model,
                             const char *path, ztfs_error *error)
{
    AUTO_FREE char *above = strdup(path);
    if (!above)
        return fail_memory(error);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        const ztfs_object *object;
        if (object_at(&object, volume, model, above, error) != 0)
            return -1;
        if (!object || object_is_file(object))
            continue;
        const char *within = path + (slash + 1 - above);
        out->part = part_named(object, within);
        out->object = out->part ? object : NULL;
        out->is_directory = !out->part && leads_to_parts(object, within);
        break;
    }
    return 0;
}

int meaning_at(struct meaning *out, struct volume *volume, const ztfs_model *model,
               const char *path, ztfs_error *error)
{
    *out = (struct meaning){0};
    if (path[0] == '.' || strstr(path, "/.") || text_ends_with(path, SIDECAR_SUFFIX))
        return 0;
    if (meaning_in_object(out, volume, model, path, error) != 0)
        return -1;
    if (out->part || out->is_directory)
        return 0;

    const ztfs_object *object;
    if (object_at(&object, volume, model, path, error) != 0)
        return -1;
    bool directory = leads_to_tensors(model, path);
    if (object && directory) { /* `a` and `a/b` both exist, and the tree has given one the path */
        AUTO_FREE char *shown = tree_name_at(volume->tree, path);
        object = shown ? object : NULL;
    }
    if (object && object_is_file(object))
        *out = (struct meaning){.object = object, .part = object->parts};
    else if (!object && !directory)
        out->part = ztfs_committed_file(model, path);
    else
        *out = (struct meaning){.object = object, .is_directory = true};
    return 0;
}
