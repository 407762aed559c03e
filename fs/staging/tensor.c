#include "tensor.h"

#include "../tree/path.h"

#include <stdio.h>

/* ---- What is there ------------------------------------------------------------------------- */

void tensor_free(struct staged_tensor *tensor)
{
    if (tensor->sidecar)
        ztfs_sidecar_free(tensor->sidecar);
    free(tensor->path);
    free(tensor->name);
}

static int load_sidecar(struct staged_tensor *tensor, struct batch *batch, ztfs_error *error)
{
    ztfs_bytes text;
    if (batch_text(&text, batch, tensor->sidecar_file.member, error) != 0 ||
        ztfs_sidecar_parse(&tensor->sidecar, text, error) != 0) {
        ztfs_error_prefix(error, "staging/%s" SIDECAR_SUFFIX, tensor->path);
        return -1;
    }
    return 0;
}

/* Looks at the first `length` bytes of `stem` in `parent`, and at their sidecar. */
static int tensor_load(struct staged_tensor *tensor, struct batch *batch, const struct item *parent,
                       const char *stem, size_t length, ztfs_error *error)
{
    char name[NAME_MAX + sizeof SIDECAR_SUFFIX];
    snprintf(name, sizeof name, "%.*s" SIDECAR_SUFFIX, (int)length, stem);
    tensor->sidecar_file = batch_find(batch, parent, name);
    name[length] = '\0';
    tensor->body = batch_find(batch, parent, name);
    if (tensor->body.member && item_is_sidecar(tensor->body.member))
        tensor->body = (struct staged){0};
    tensor->path = item_child_path(parent, name);
    if (!tensor->path)
        return fail_memory(error);
    if (tensor->sidecar_file.state == STATE_CLOSED && load_sidecar(tensor, batch, error) != 0)
        return -1;

    if (name_at(&tensor->name, batch->staging->volume, tensor->path, error) != 0)
        return -1;
    const char *stated = tensor->sidecar ? tensor->sidecar->object.name : NULL;
    if (!tensor->name && stated && !(tensor->name = strdup(stated)))
        return fail_memory(error);
    tensor->existing = tensor->name ? ztfs_find(batch->model, tensor->name) : NULL;

    /* After a backup, bytes of another size are a mistake. After another rename, they are new. */
    if (tensor->name && !tensor->existing && tensor->body.state == STATE_CLOSED) {
        struct former former = batch_former(batch, tensor->name);
        if (former.description &&
            (former.was_backed_up ||
             former.description->object.parts[0].nbytes == tensor->body.member->size))
            tensor->former = former.description;
    }
    return 0;
}

const ztfs_object *tensor_origin(const struct staged_tensor *tensor)
{
    const ztfs_object *origin = tensor->body.member ? tensor->body.member->origin.object : NULL;
    return origin && object_is_file(origin) != staged_is_directory(tensor->body) ? origin : NULL;
}

/* ---- What describes it --------------------------------------------------------------------- */

const ztfs_object *tensor_description(const struct staged_tensor *tensor)
{
    if (tensor->sidecar)
        return &tensor->sidecar->object;
    const ztfs_object *origin = tensor_origin(tensor);
    if (origin && !object_is_bare(origin) &&
        (staged_is_directory(tensor->body) || origin->parts[0].nbytes == tensor->body.member->size))
        return origin;
    if (tensor->former)
        return &tensor->former->object;
    return tensor->existing && !object_is_bare(tensor->existing) ? tensor->existing : NULL;
}

bool tensor_has_parts(const struct staged_tensor *tensor)
{
    const ztfs_object *description = tensor_description(tensor);
    return description &&
           (!object_is_file(description) ||
            (tensor->sidecar && tensor->sidecar->has_parts && staged_is_directory(tensor->body)));
}

ztfs_encoding tensor_encoding(const struct staged_tensor *tensor)
{
    ztfs_encoding encoding =
        tensor->former
            ? tensor->former->encoding
            : object_encoding(tensor->existing ? tensor->existing : tensor_origin(tensor));
    const ztfs_sidecar *sidecar = tensor->sidecar;
    if (sidecar && sidecar->states_encoding) {
        encoding.zstd = sidecar->encoding.zstd;
        encoding.level = sidecar->encoding.level;
    }
    if (sidecar && sidecar->states_digest)
        encoding.digest = sidecar->encoding.digest;
    return encoding;
}

/* ---- Finding it, and its parts ------------------------------------------------------------- */

int tensor_find(struct staged_tensor *tensor, struct batch *batch, ztfs_error *error)
{
    struct item *file = tensor->trigger;
    size_t length = strlen(file->name);
    if (item_is_sidecar(file))
        return tensor_load(tensor, batch, file->parent, file->name, length - strlen(SIDECAR_SUFFIX),
                           error);

    for (const struct item *above = file->parent; !item_is_root(above); above = above->parent) {
        if (tensor_load(tensor, batch, above->parent, above->name, strlen(above->name), error) != 0)
            return -1;
        if (tensor_has_parts(tensor)) {
            AUTO_FREE char *path = item_path(file);
            if (!path)
                return fail_memory(error);
            const char *within = path + strlen(tensor->path) + 1;
            if (!part_named(tensor_description(tensor), within))
                return fail(error, EINVAL, "staging/%s: the object has no part '%s'", tensor->path,
                            within);
            return 0;
        }
        tensor_free(tensor);
        *tensor = (struct staged_tensor){.trigger = file};
    }
    return tensor_load(tensor, batch, file->parent, file->name, length, error);
}

static struct staged find_beneath(struct batch *batch, struct staged at, const char *path)
{
    while (*path) {
        if (!staged_is_directory(at))
            return (struct staged){0};
        char name[NAME_MAX + 1];
        size_t length = strcspn(path, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, path);
        at = batch_find(batch, at.member, name);
        path += length + (path[length] == '/');
    }
    return at;
}

struct staged tensor_part(const struct staged_tensor *tensor, struct batch *batch, const char *role)
{
    if (path_is_ordinary(role)) {
        struct staged own = find_beneath(batch, tensor->body, role);
        if (own.state != STATE_IMPLIED)
            return own;
    }
    char escaped[PATH_COMPONENT_MAX + 1];
    path_escape(escaped, role, 0);
    return find_beneath(batch, tensor->body, escaped);
}
