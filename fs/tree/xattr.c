/* The user.ztfs.* attributes: a tensor's description and storage, as text for shells. */
#include "requests.h"
#include "tree.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PREFIX "user.ztfs."

enum key { NAME, SHAPE, LAYOUT, DTYPE, TYPE, DIGEST, ENCODING, SOURCE, OFFSET, KEY_COUNT };

static const char *const keys[KEY_COUNT] = {
    [NAME] = PREFIX "name",         [SHAPE] = PREFIX "shape",   [LAYOUT] = PREFIX "layout",
    [DTYPE] = PREFIX "dtype",       [TYPE] = PREFIX "type",     [DIGEST] = PREFIX "digest",
    [ENCODING] = PREFIX "encoding", [SOURCE] = PREFIX "source", [OFFSET] = PREFIX "offset",
};

#define NUMBER_SIZE sizeof "18446744073709551615"

struct facts {
    const char *values[KEY_COUNT]; /* NULL where a key does not apply */
    char shape[ZTFS_MAX_RANK * NUMBER_SIZE];
    char offset[NUMBER_SIZE];
};

static void gather_object(struct facts *facts, const ztfs_object *object)
{
    for (size_t i = 0, used = 0; i < object->rank; i++)
        used += (size_t)snprintf(facts->shape + used, sizeof facts->shape - used, "%s%" PRIu64,
                                 i ? "," : "", object->shape[i]);
    facts->values[NAME] = object->name;
    facts->values[SHAPE] = facts->shape;
    facts->values[LAYOUT] = object->layout;
}

static void gather_part(struct facts *facts, const ztfs_part *part)
{
    ztfs_location location = ztfs_locate(part);
    snprintf(facts->offset, sizeof facts->offset, "%" PRIu64, location.offset);
    facts->values[DTYPE] = ztfs_dtype_name(part->dtype);
    facts->values[TYPE] = part->type;
    facts->values[DIGEST] = part->digest;
    facts->values[ENCODING] = location.encoding;
    facts->values[SOURCE] = location.source;
    facts->values[OFFSET] = location.source ? facts->offset : NULL;
}

/* The facts point into the model that is returned, which the caller closes. */
static ztfs_model *gather(struct facts *facts, struct volume *volume, fuse_ino_t id)
{
    *facts = (struct facts){0};
    if (!volume)
        return NULL;
    struct tree *tree = volume->tree;
    const struct node *node = tree_lock(tree, id);
    ztfs_model *model = ztfs_retain(tree_model_of(tree, node));
    if (!tree->style.is_view && node->object && node->kind != NODE_SIDECAR) {
        gather_object(facts, node->object);
        if (node->part)
            gather_part(facts, node->part);
    }
    tree_unlock(tree);
    return model;
}

static void reply_sized(fuse_req_t request, const char *bytes, size_t length, size_t room)
{
    if (room == 0)
        fuse_reply_xattr(request, length);
    else if (length > room)
        fuse_reply_err(request, ERANGE);
    else
        fuse_reply_buf(request, bytes, length);
}

void xattr_get(fuse_req_t request, struct volume *volume, fuse_ino_t id, const char *name,
               size_t size)
{
    /* On this answer, `ls -l` stops asking every file for its ACL and security label. */
    if (strncmp(name, "user.", strlen("user.")) != 0) {
        fuse_reply_err(request, ENOTSUP);
        return;
    }
    struct facts facts;
    ztfs_model *model = gather(&facts, volume, id);
    const char *value = NULL;
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (strcmp(name, keys[key]) == 0)
            value = facts.values[key];
    if (value)
        reply_sized(request, value, strlen(value), size);
    else
        fuse_reply_err(request, ENODATA);
    ztfs_close(model);
}

void xattr_list(fuse_req_t request, struct volume *volume, fuse_ino_t id, size_t size)
{
    struct facts facts;
    char list[KEY_COUNT * sizeof PREFIX "encoding"] = "", *end = list;
    ztfs_close(gather(&facts, volume, id));
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (facts.values[key])
            end = mempcpy(end, keys[key], strlen(keys[key]) + 1);
    reply_sized(request, list, (size_t)(end - list), size);
}
