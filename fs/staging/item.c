#include "item.h"

#include "../tree/path.h"

/* ---- The tree ------------------------------------------------------------------------------ */

static struct table_key place_of(const struct item *parent, const char *name)
{
    return (struct table_key){parent->ino, bytes_of(name)};
}

struct item *item_by_ino(const struct items *items, fuse_ino_t ino)
{
    return table_find(&items->by_ino, key_of_number(ino));
}

struct item *item_child(const struct items *items, const struct item *parent, const char *name)
{
    return table_find(&items->by_name, place_of(parent, name));
}

static void attach(struct items *items, struct item *item, struct item *parent)
{
    item->parent = parent;
    TAILQ_INSERT_TAIL(&parent->children, item, siblings);
    table_add(&items->by_name, &item->by_name, place_of(parent, item->name), item);
}

void item_detach(struct items *items, struct item *item)
{
    table_remove(&items->by_name, &item->by_name);
    TAILQ_REMOVE(&item->parent->children, item, siblings);
    item->parent = NULL;
}

struct item *item_add(struct items *items, struct item *parent, const char *name, mode_t mode,
                      uid_t uid)
{
    char *copy = strdup(name);
    struct item *item = copy ? malloc(sizeof *item) : NULL;
    if (!item) {
        free(copy);
        return NULL;
    }
    items->last_ino = parent ? items->last_ino + 1 : STAGING_ROOT;
    *item = (struct item){.ino = items->last_ino, .name = copy, .mode = mode, .uid = uid, .fd = -1};
    TAILQ_INIT(&item->children);
    TAILQ_INIT(&item->handles);
    table_add(&items->by_ino, &item->by_ino, key_of_number(item->ino), item);
    if (parent)
        attach(items, item, parent);
    return item;
}

void item_move(struct items *items, struct item *item, struct item *parent, char *name)
{
    item_detach(items, item);
    free(item->name);
    item->name = name;
    attach(items, item, parent);
}

void item_collect(struct items *items, struct item *item)
{
    while (item && !item_is_listed(item) && item->lookups == 0 && item->pins == 0 &&
           TAILQ_EMPTY(&item->children)) {
        struct item *parent = item->parent;
        if (parent)
            item_detach(items, item);
        table_remove(&items->by_ino, &item->by_ino);
        item_free(item);
        item = parent;
    }
}

/* ---- Places -------------------------------------------------------------------------------- */

struct item *item_next(const struct item *top, const struct item *item)
{
    if (!TAILQ_EMPTY(&item->children))
        return TAILQ_FIRST(&item->children);
    for (; item != top; item = item->parent)
        if (TAILQ_NEXT(item, siblings))
            return TAILQ_NEXT(item, siblings);
    return NULL;
}

char *item_child_path(const struct item *parent, const char *name)
{
    size_t start = 0;
    for (const struct item *above = parent; above && above->parent; above = above->parent)
        start += strlen(above->name) + 1;
    char *path = malloc(start + strlen(name) + 1);
    if (!path)
        return NULL;
    memcpy(path + start, name, strlen(name) + 1);
    for (const struct item *above = parent; above && above->parent; above = above->parent) {
        size_t length = strlen(above->name);
        path[--start] = '/';
        start -= length;
        memcpy(path + start, above->name, length);
    }
    return path;
}

char *item_path(const struct item *item)
{
    return item_child_path(item->parent, item->name);
}

bool item_is_sidecar(const struct item *item)
{
    return S_ISREG(item->mode) && text_ends_with(item->name, SIDECAR_SUFFIX);
}

bool item_is_dotted(const struct item *item)
{
    if (item->parent && item_is_root(item->parent) && S_ISREG(item->mode) &&
        strcmp(item->name, ATTRIBUTES_NAME) == 0)
        return false;
    for (; item; item = item->parent)
        if (item->name[0] == '.')
            return true;
    return false;
}

/* ---- What an item keeps -------------------------------------------------------------------- */

void item_forget_text(struct item *item)
{
    free(item->text.data);
    item->text = (ztfs_buffer){0};
}

void item_forget_origin(struct item *item)
{
    ztfs_close(item->origin.model);
    item->origin = (struct origin){0};
}

void item_free(struct item *item)
{
    cleanup_close(&item->fd);
    item_forget_origin(item);
    item_forget_text(item);
    free(item->reason);
    free(item->name);
    free(item);
}
