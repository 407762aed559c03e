#include "node.h"

#include "shortcuts.h"

static struct node *node_new(struct node_table *table, const char *name, enum node_kind kind)
{
    while (table->first_free < table->slot_count && table->slots[table->first_free])
        table->first_free++;
    struct node *node = calloc(1, sizeof *node + strlen(name) + 1);
    if (!node || !array_grow(&table->slots, &table->slot_capacity, table->first_free,
                             sizeof(struct node *))) {
        free(node);
        return NULL;
    }
    node->kind = kind;
    node->id = table->root_id + table->first_free;
    node->serial = table->next_serial++;
    node->modified = table->now;
    memcpy(node->name, name, strlen(name) + 1);
    table->slot_count += table->first_free == table->slot_count;
    table->slots[table->first_free] = node;
    return node;
}

static void node_free(struct node *node)
{
    ztfs_close(node->old_model);
    shortcut_free(node->shortcut);
    free(node->children);
    free(node);
}

struct node *node_table_init(struct node_table *table, fuse_ino_t root_id, uint64_t root_serial,
                             struct timespec now)
{
    *table = (struct node_table){.root_id = root_id, .next_serial = root_serial, .now = now};
    return node_new(table, "", NODE_DIRECTORY);
}

void node_table_destroy(struct node_table *table)
{
    table_clear(&table->names, NULL);
    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i])
            node_free(table->slots[i]);
    free(table->slots);
}

struct node *node_find(const struct node_table *table, const struct node *directory,
                       const char *name)
{
    return table_find(&table->names, (struct table_key){directory->serial, bytes_of(name)});
}

struct node *node_attach(struct node_table *table, struct node *directory, const char *name,
                         enum node_kind kind)
{
    if (directory->child_count == directory->child_capacity) {
        uint32_t capacity = directory->child_capacity * 2 + 2;
        struct node **children = reallocarray(directory->children, capacity, sizeof(struct node *));
        if (!children)
            return NULL;
        directory->children = children;
        directory->child_capacity = capacity;
    }
    struct node *node = node_new(table, name, kind);
    if (!node)
        return NULL;
    node->parent = directory;
    directory->children[directory->child_count++] = node;
    directory->subdirectories += node_is_directory(node);
    directory->modified = table->now;
    table_add(&table->names, &node->by_name,
              (struct table_key){directory->serial, bytes_of(node->name)}, node);
    return node;
}

size_t node_child_after(const struct node *directory, uint64_t serial)
{
    size_t low = 0, high = directory->child_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (directory->children[middle]->serial <= serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void node_detach(struct node_table *table, struct node *node, ztfs_model *model)
{
    for (size_t i = 0; i < node->child_count; i++)
        if (!node->children[i]->detached)
            node_detach(table, node->children[i], model);

    struct node *directory = node->parent;
    directory->unswept++;
    directory->subdirectories -= node_is_directory(node);
    directory->modified = table->now;

    table_remove(&table->names, &node->by_name);
    node->parent = NULL;
    node->detached = true;
    if (node->object || node->kind == NODE_ATTRIBUTES)
        node->old_model = ztfs_retain(model);
}

static void drop_detached_children(struct node *directory)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < directory->child_count; i++)
        if (!directory->children[i]->detached)
            directory->children[kept++] = directory->children[i];
    directory->child_count = kept;
    directory->unswept = 0;
}

void node_table_sweep(struct node_table *table)
{
    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i] && table->slots[i]->unswept > 0)
            drop_detached_children(table->slots[i]);
    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i])
            node_collect(table, table->slots[i]);
}

void node_collect(struct node_table *table, struct node *node)
{
    if (!node->detached || node->lookups > 0 || node->opens > 0)
        return;
    size_t slot = node->id - table->root_id;
    table->slots[slot] = NULL;
    table->first_free = min_u64(table->first_free, slot);
    node_free(node);
}
