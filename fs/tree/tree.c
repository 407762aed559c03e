/* Where each object of a model goes in the tree, at the mount and after each commit. */
#include "tree.h"

#include "notifier.h"
#include "path.h"
#include "util.h"

#include <stdio.h>

struct tree_slot {
    struct node *directory;
    char name[NAME_MAX + 1];
};

static struct tree_slot place_of_sidecar(const struct node *directory, const char *name)
{
    struct tree_slot place = {.directory = (struct node *)directory};
    size_t length = strnlen(name, PATH_COMPONENT_MAX);
    memcpy(mempcpy(place.name, name, length), SIDECAR_SUFFIX, sizeof SIDECAR_SUFFIX);
    return place;
}

static struct node *sidecar_of(const struct tree *tree, const struct node *body)
{
    return node_find(&tree->nodes, body->parent, place_of_sidecar(body->parent, body->name).name);
}

/* Copies the first component of `*path` and steps past it. False if it was the last. */
static bool take_component(char name[NAME_MAX + 1], const char **path)
{
    size_t length = strcspn(*path, "/"), kept = length < NAME_MAX ? length : NAME_MAX;
    *(char *)mempcpy(name, *path, kept) = '\0';
    *path += length;
    return *(*path)++ == '/';
}

/* ---- Choosing a place ---------------------------------------------------------------------- */

/* Makes the directories of the name's own path, from `place` down. False if one is taken. */
static bool take_own_path(struct tree *tree, struct tree_slot *place, const char *name)
{
    while (take_component(place->name, &name)) {
        struct node *next = node_find(&tree->nodes, place->directory, place->name);
        if (!next)
            next = node_attach(&tree->nodes, place->directory, place->name, NODE_DIRECTORY);
        if (!next || next->kind != NODE_DIRECTORY || next->object)
            return false;
        place->directory = next;
    }
    return !node_find(&tree->nodes, place->directory, place->name);
}

static void take_escaped_path(const struct tree *tree, struct tree_slot *place, const char *name,
                              const char *extension)
{
    unsigned attempt = 0;
    do {
        path_escape(place->name, name, attempt++);
        memcpy(strchr(place->name, '\0'), extension, strlen(extension) + 1);
    } while (node_find(&tree->nodes, place->directory, place->name));
}

/* A view's file keeps its extension, in the room that a sidecar's suffix would take. */
static bool take_escaped_file(const struct tree *tree, struct tree_slot *place, const char *name)
{
    const char *extension = strrchr(name, '.');
    if (!extension || strlen(extension) > strlen(SIDECAR_SUFFIX) || !extension[1] ||
        strchr(extension, '/') || !path_is_ordinary(extension + 1))
        extension = strchr(name, '\0');
    char *stem = strndup(name, (size_t)(extension - name));
    if (!stem)
        return false;
    take_escaped_path(tree, place, stem, extension);
    free(stem);
    return true;
}

static bool choose_place(struct tree *tree, struct tree_slot *place, const char *name)
{
    place->directory = tree->root;
    if ((tree->style.is_view ? path_is_valid(name) : path_is_ordinary(name)) &&
        take_own_path(tree, place, name))
        return true;
    place->directory = tree->root;
    if (tree->style.is_view)
        return take_escaped_file(tree, place, name);
    take_escaped_path(tree, place, name, "");
    return true;
}

/* ---- Attaching objects --------------------------------------------------------------------- */

static struct node *attach(struct tree *tree, const struct tree_slot *place, enum node_kind kind,
                           const ztfs_object *object, const ztfs_part *part)
{
    struct node *node = node_attach(&tree->nodes, place->directory, place->name, kind);
    if (node) {
        node->object = object;
        node->part = part;
        node->size = part ? part->nbytes : 0;
    }
    return node;
}

static bool attach_parts(struct tree *tree, struct node *directory)
{
    const ztfs_object *object = directory->object;
    for (size_t i = 0; i < object->part_count; i++) {
        const char *role = object->parts[i].role;
        struct tree_slot place = {.directory = directory};
        if (!path_is_ordinary(role) || !take_own_path(tree, &place, role)) {
            place.directory = directory;
            take_escaped_path(tree, &place, role, "");
        }
        if (!attach(tree, &place, NODE_PART, object, &object->parts[i]))
            return false;
    }
    return true;
}

static bool attach_sidecar(struct tree *tree, const struct node *body)
{
    ztfs_buffer content;
    ztfs_error error;
    if (ztfs_describe(&content, body->object, &error))
        return false;
    free(content.data);
    struct tree_slot place = place_of_sidecar(body->parent, body->name);
    struct node *sidecar = attach(tree, &place, NODE_SIDECAR, body->object, NULL);
    if (sidecar)
        sidecar->size = content.size;
    return sidecar != NULL;
}

/* Attaches all of the object's nodes and returns its body, or attaches none. */
static struct node *attach_object(struct tree *tree, const struct tree_slot *place,
                                  const ztfs_object *object)
{
    const ztfs_part *sole = object->part_count == 1 ? ztfs_object_part(object, "data") : NULL;
    struct node *body = attach(tree, place, sole ? NODE_PART : NODE_DIRECTORY, object, sole);
    if (!body)
        return NULL;
    if ((sole || attach_parts(tree, body)) && (tree->style.is_view || attach_sidecar(tree, body)))
        return body;
    node_detach(&tree->nodes, body, tree->model);
    return NULL;
}

static bool attach_attributes(struct tree *tree)
{
    struct node *node = node_find(&tree->nodes, tree->root, SIDECAR_SUFFIX);
    if (!node && (node = node_attach(&tree->nodes, tree->root, SIDECAR_SUFFIX, NODE_ATTRIBUTES)))
        node->size = ztfs_model_info(tree->model)->attributes.size;
    return node != NULL;
}

/* The kernel knows only the root and what it has looked up. */
static void forget_listing(const struct node *directory, struct notifier *notifier)
{
    if (directory->lookups > 0 || !directory->parent)
        notifier_forget_content(notifier, directory->id);
}

static void forget_listings(const struct node *directory, struct notifier *notifier)
{
    for (; notifier && directory; directory = directory->parent)
        forget_listing(directory, notifier);
}

/* Gives a place to each object that has none. Names are sorted, so `a` is placed before `a/b`. */
static bool attach_missing(struct tree *tree, struct notifier *notifier)
{
    const ztfs_info *info = ztfs_model_info(tree->model);
    const struct node *latest = NULL;
    bool complete = tree->style.is_view || attach_attributes(tree);
    tree->total_bytes = 0;
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        struct tree_slot place;
        for (size_t part = 0; part < object->part_count; part++)
            tree->total_bytes += object->parts[part].nbytes;
        if (tree->bodies[i])
            continue;
        if (!choose_place(tree, &place, object->name) ||
            !(tree->bodies[i] = attach_object(tree, &place, object)))
            complete = false;
        if (place.directory != latest)
            forget_listings(place.directory, notifier);
        latest = place.directory;
    }
    node_table_sweep(&tree->nodes);
    return complete;
}

static struct node **new_bodies(const ztfs_model *model)
{
    return calloc(ztfs_model_info(model)->object_count + 1, sizeof(struct node *));
}

static bool attach_fixed_nodes(struct tree *tree)
{
    if (!tree->style.lists_status)
        return true;
    struct node *control = node_attach(&tree->nodes, tree->root, CONTROL_NAME, NODE_DIRECTORY);
    return control && node_attach(&tree->nodes, control, STATUS_NAME, NODE_STATUS) &&
           (!tree->style.lists_staging ||
            node_attach(&tree->nodes, tree->root, STAGING_NAME, NODE_STAGING));
}

struct tree *tree_new(ztfs_model *model, struct tree_style style)
{
    struct tree *tree = calloc(1, sizeof *tree);
    if (!tree)
        return NULL;
    pthread_mutex_init(&tree->lock, NULL);
    tree->model = ztfs_retain(model);
    tree->style = style;
    tree->root = node_table_init(&tree->nodes, style.root_id, style.root_serial, style.modified);
    tree->bodies = new_bodies(model);
    if (tree->root && tree->bodies && attach_fixed_nodes(tree) && attach_missing(tree, NULL))
        return tree;
    tree_free(tree);
    return NULL;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    node_table_destroy(&tree->nodes);
    free(tree->bodies);
    ztfs_close(tree->model);
    pthread_mutex_destroy(&tree->lock);
    free(tree);
}

/* ---- A later generation -------------------------------------------------------------------- */

struct update {
    struct tree *tree; /* shows the new model already */
    ztfs_model *old_model;
    struct notifier *notifier;
};

static void retire(const struct update *update, struct node *node)
{
    if (node->lookups > 0)
        notifier_forget_entry(update->notifier, node->parent->id, node->name);
    forget_listing(node->parent, update->notifier);
    node_detach(&update->tree->nodes, node, update->old_model);
}

static void rebind(struct node *node, const ztfs_object *object)
{
    if (node->part)
        node->part = &object->parts[node->part - node->object->parts];
    if (node->object)
        node->object = object;
    for (size_t i = 0; i < node->child_count; i++)
        rebind(node->children[i], object);
}

/* Returns the body that shows `successor`, which is NULL for an object that is gone. */
static struct node *carry_over(const struct update *update, struct node *body,
                               const ztfs_object *successor)
{
    struct tree *tree = update->tree;
    struct node *sidecar = tree->style.is_view ? NULL : sidecar_of(tree, body);
    if (successor && ztfs_object_unchanged(body->object, successor)) {
        rebind(body, successor);
        if (sidecar)
            rebind(sidecar, successor);
        return body;
    }
    struct tree_slot place = {.directory = body->parent};
    snprintf(place.name, sizeof place.name, "%s", body->name);
    if (sidecar)
        retire(update, sidecar);
    retire(update, body);
    if (successor)
        return attach_object(tree, &place, successor);
    while (place.directory->child_count == place.directory->unswept) {
        struct node *empty = place.directory;
        place.directory = empty->parent;
        retire(update, empty);
    }
    return NULL;
}

static void carry_over_all(const struct update *update, struct node **old_bodies)
{
    struct tree *tree = update->tree;
    const ztfs_info *old = ztfs_model_info(update->old_model), *new = ztfs_model_info(tree->model);
    for (size_t from = 0, to = 0; from < old->object_count; from++) {
        int order = 1;
        while (to < new->object_count &&
               (order = strcmp(new->objects[to]->name, old->objects[from]->name)) < 0)
            to++;
        if (old_bodies[from] && order == 0)
            tree->bodies[to] = carry_over(update, old_bodies[from], new->objects[to]);
        else if (old_bodies[from])
            carry_over(update, old_bodies[from], NULL);
    }
    struct node *attributes = node_find(&tree->nodes, tree->root, SIDECAR_SUFFIX);
    if (attributes && attributes->kind == NODE_ATTRIBUTES &&
        !bytes_equal(old->attributes, new->attributes))
        retire(update, attributes);
}

bool tree_update(struct tree *tree, ztfs_model *model, struct notifier *notifier)
{
    struct node **bodies = new_bodies(model);
    if (!bodies)
        return false;
    pthread_mutex_lock(&tree->lock);
    struct update update = {tree, tree->model, notifier};
    struct node **old_bodies = tree->bodies;
    tree->model = ztfs_retain(model);
    tree->bodies = bodies;
    clock_gettime(CLOCK_REALTIME, &tree->nodes.now);
    carry_over_all(&update, old_bodies);
    bool complete = attach_missing(tree, notifier);
    pthread_mutex_unlock(&tree->lock);
    free(old_bodies);
    ztfs_close(update.old_model);
    return complete;
}

static void excerpt(struct node *node)
{
    ztfs_model *small;
    ztfs_error ignored; /* the whole generation serves as well */
    if (ztfs_excerpt(&small, node->old_model, node->object, &ignored))
        return;
    if (node->object)
        rebind(node, ztfs_model_info(small)->objects[0]);
    ztfs_close(node->old_model);
    node->old_model = small;
    node->excerpted = true;
}

void tree_release_generations(struct tree *tree, const ztfs_model *previous)
{
    pthread_mutex_lock(&tree->lock);
    for (size_t i = 0; i < tree->nodes.slot_count; i++) {
        struct node *node = tree->nodes.slots[i];
        /* What the last commit replaced and nobody has open, the kernel is about to forget. */
        if (node && node->old_model && !node->excerpted &&
            (node->opens > 0 || node->old_model != previous))
            excerpt(node);
    }
    pthread_mutex_unlock(&tree->lock);
}

/* ---- Looking in ---------------------------------------------------------------------------- */

struct node *tree_lock(struct tree *tree, fuse_ino_t id)
{
    pthread_mutex_lock(&tree->lock);
    return tree->nodes.slots[id - tree->nodes.root_id];
}

void tree_unlock(struct tree *tree)
{
    pthread_mutex_unlock(&tree->lock);
}

fuse_ino_t tree_id_of(struct tree *tree, const ztfs_object *object)
{
    tree_lock(tree, tree->nodes.root_id);
    size_t index = 0;
    while (ztfs_model_info(tree->model)->objects[index] != object)
        index++;
    fuse_ino_t id = tree->bodies[index]->id;
    tree_unlock(tree);
    return id;
}

ztfs_model *tree_model(struct tree *tree)
{
    tree_lock(tree, tree->nodes.root_id);
    ztfs_model *model = ztfs_retain(tree->model);
    tree_unlock(tree);
    return model;
}

char *tree_name_at(struct tree *tree, const char *path)
{
    const struct node *node = tree_lock(tree, tree->nodes.root_id);
    bool more = true;
    while (node && more && !node->object) {
        char component[NAME_MAX + 1];
        more = take_component(component, &path);
        node = node_find(&tree->nodes, node, component);
    }
    bool is_body = node && !more && node->object && node->kind != NODE_SIDECAR;
    char *name = is_body ? strdup(node->object->name) : NULL;
    tree_unlock(tree);
    return name;
}
