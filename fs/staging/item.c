#include "item.h"

#include "../tree/path.h"
#include "staging.h"

enum { FIRST_BUCKETS = 64 };

/* ---- The two tables ------------------------------------------------------------------------ */

static struct item **ino_chain(const struct items *items, fuse_ino_t ino)
{
    return &items->by_ino[ino % items->buckets];
}

static struct item **name_chain(const struct items *items, const struct item *parent,
                                const char *name)
{
    uint64_t hash = parent->ino; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return &items->by_name[(hash ^ hash >> 32) % items->buckets];
}

static void index_by_ino(struct items *items, struct item *item)
{
    struct item **chain = ino_chain(items, item->ino);
    item->next_by_ino = *chain;
    *chain = item;
}

static void index_by_name(struct items *items, struct item *item)
{
    struct item **chain = name_chain(items, item->parent, item->name);
    item->next_by_name = *chain;
    *chain = item;
}

static bool resize(struct items *items, size_t buckets)
{
    struct item **tables = calloc(2 * buckets, sizeof(struct item *));
    if (!tables)
        return false;
    struct items old = *items;
    items->by_ino = tables;
    items->by_name = tables + buckets;
    items->buckets = buckets;
    for (size_t i = 0; i < old.buckets; i++) {
        for (struct item *item = old.by_ino[i], *next; item; item = next) {
            next = item->next_by_ino;
            index_by_ino(items, item);
            if (item->parent)
                index_by_name(items, item);
        }
    }
    free(old.by_ino);
    return true;
}

struct item *item_by_ino(const struct items *items, fuse_ino_t ino)
{
    struct item *item = *ino_chain(items, ino);
    while (item && item->ino != ino)
        item = item->next_by_ino;
    return item;
}

struct item *item_child(const struct items *items, const struct item *parent, const char *name)
{
    struct item *item = *name_chain(items, parent, name);
    while (item && (item->parent != parent || strcmp(item->name, name) != 0))
        item = item->next_by_name;
    return item;
}

/* ---- Making and freeing -------------------------------------------------------------------- */

static struct item *make_item(struct items *items, const char *name, mode_t mode, uid_t uid)
{
    if (items->count >= items->buckets &&
        !resize(items, items->buckets ? 4 * items->buckets : FIRST_BUCKETS))
        return NULL;
    struct item *item = malloc(sizeof *item);
    char *copy = strdup(name);
    if (!item || !copy) {
        free(item);
        free(copy);
        return NULL;
    }
    *item =
        (struct item){.ino = ++items->last_ino, .name = copy, .mode = mode, .uid = uid, .fd = -1};
    TAILQ_INIT(&item->children);
    index_by_ino(items, item);
    items->count++;
    return item;
}

static void free_item(struct item *item)
{
    if (item->fd >= 0)
        close(item->fd);
    item_forget_origin(item);
    item_forget_text(item);
    free(item->reason);
    free(item->name);
    free(item);
}

bool items_init(struct items *items, mode_t mode, uid_t uid)
{
    *items = (struct items){.last_ino = STAGING_ROOT - 1};
    items->root = make_item(items, "", mode, uid);
    if (items->root)
        items->root->listed = true;
    return items->root != NULL;
}

void items_destroy(struct items *items)
{
    for (size_t i = 0; i < items->buckets; i++) {
        for (struct item *item = items->by_ino[i], *next; item; item = next) {
            next = item->next_by_ino;
            free_item(item);
        }
    }
    free(items->by_ino);
}

static void attach(struct items *items, struct item *item, struct item *parent)
{
    item->parent = parent;
    TAILQ_INSERT_TAIL(&parent->children, item, siblings);
    index_by_name(items, item);
}

struct item *item_add(struct items *items, struct item *parent, const char *name, mode_t mode,
                      uid_t uid)
{
    struct item *item = make_item(items, name, mode, uid);
    if (item)
        attach(items, item, parent);
    return item;
}

void item_detach(struct items *items, struct item *item)
{
    struct item **link = name_chain(items, item->parent, item->name);
    while (*link != item)
        link = &(*link)->next_by_name;
    *link = item->next_by_name;
    TAILQ_REMOVE(&item->parent->children, item, siblings);
    item->parent = NULL;
    item->listed = false;
}

void item_move(struct items *items, struct item *item, struct item *parent, char *name)
{
    item_detach(items, item);
    free(item->name);
    item->name = name;
    attach(items, item, parent);
    item_list(item);
}

void item_collect(struct items *items, struct item *item)
{
    while (item && !item->listed && item->lookups == 0 && item->pins == 0 &&
           TAILQ_EMPTY(&item->children)) {
        struct item *parent = item->parent;
        if (parent)
            item_detach(items, item);
        struct item **link = ino_chain(items, item->ino);
        while (*link != item)
            link = &(*link)->next_by_ino;
        *link = item->next_by_ino;
        items->count--;
        free_item(item);
        item = parent;
    }
}

/* ---- Places -------------------------------------------------------------------------------- */

void item_list(struct item *item)
{
    for (; item->parent && !item->listed; item = item->parent)
        item->listed = true;
}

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

bool item_is_root(const struct item *item)
{
    return item->ino == STAGING_ROOT;
}

bool item_is_removed(const struct item *item)
{
    return !item->parent && !item_is_root(item);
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

/* ---- What an item keeps --------------------------------------------------------------------- */

void item_set_reason(struct item *item, const char *reason)
{
    free(item->reason);
    item->reason = reason ? strdup(reason) : NULL; /* the status has a fallback */
}

void item_forget_text(struct item *item)
{
    free(item->text.data);
    item->text = (ztfs_buffer){0};
    item->describes_parts = item->describes_file = false;
}

void item_forget_origin(struct item *item)
{
    ztfs_close(item->origin.model);
    item->origin = (struct origin){0};
}
