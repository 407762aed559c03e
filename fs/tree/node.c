#include "node.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define FIRST_BUCKETS 256

static struct node *node_new(struct node_table *table, const char *name, enum node_kind kind)
{
    struct node *node = calloc(1, sizeof *node + strlen(name) + 1);
    if (node) {
        node->kind = kind;
        node->serial = ++table->last_serial;
        node->modified = table->now;
        memcpy(node->name, name, strlen(name) + 1);
    }
    return node;
}

static void node_free(struct node *node)
{
    ztfs_close(node->old_model);
    free(node->children);
    free(node);
}

struct node *node_table_init(struct node_table *table, struct timespec now)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    /* A seed that no file's author can know keeps names from being made to collide. */
    *table = (struct node_table){.buckets = calloc(FIRST_BUCKETS, sizeof(struct node *)),
                                 .seed = (uintptr_t)table ^ (uint64_t)clock.tv_nsec << 32,
                                 .now = now};
    if (!table->buckets)
        return NULL;
    table->bucket_count = FIRST_BUCKETS;
    return node_new(table, "", NODE_DIRECTORY);
}

void node_table_destroy(struct node_table *table, struct node *root)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct node *node = table->buckets[i], *next; node; node = next) {
            next = node->next_in_bucket;
            node_free(node);
        }
    }
    free(table->buckets);
    if (root)
        node_free(root);
}

static struct node **bucket_for(const struct node_table *table, const struct node *directory,
                                const char *name)
{
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), table->seed + (uintptr_t)directory);
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static struct node **bucket_of(const struct node_table *table, const struct node *node)
{
    /* Detached nodes often share a name, so they are spread by address. */
    return node->parent ? bucket_for(table, node->parent, node->name) : bucket_for(table, node, "");
}

static void put_in_bucket(struct node_table *table, struct node *node)
{
    struct node **bucket = bucket_of(table, node);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static void take_from_bucket(struct node_table *table, const struct node *node)
{
    struct node **link = bucket_of(table, node);
    while (*link != node)
        link = &(*link)->next_in_bucket;
    *link = node->next_in_bucket;
}

/* Without memory the table stays as it is, and is only slower. */
void node_table_reserve(struct node_table *table, size_t count)
{
    struct node **old = table->buckets;
    size_t old_count = table->bucket_count, new_count = old_count;
    while (new_count < count)
        new_count *= 2;
    struct node **buckets = new_count > old_count ? calloc(new_count, sizeof(struct node *)) : NULL;
    if (!buckets)
        return;
    table->buckets = buckets;
    table->bucket_count = new_count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            put_in_bucket(table, node);
        }
    }
    free(old);
}

struct node *node_find(const struct node_table *table, const struct node *directory,
                       const char *name)
{
    struct node *node = *bucket_for(table, directory, name);
    while (node && (node->parent != directory || strcmp(node->name, name) != 0))
        node = node->next_in_bucket;
    return node;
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
    node_table_reserve(table, ++table->node_count);
    put_in_bucket(table, node);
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
    for (size_t i = node->child_count; i > 0; i--)
        node_detach(table, node->children[i - 1], model);

    struct node *directory = node->parent;
    size_t next = node_child_after(directory, node->serial);
    memmove(directory->children + next - 1, directory->children + next,
            (directory->child_count-- - next) * sizeof(struct node *));
    directory->subdirectories -= node_is_directory(node);
    directory->modified = table->now;

    take_from_bucket(table, node);
    node->parent = NULL;
    node->old_model = ztfs_retain(model);
    put_in_bucket(table, node);
    node_collect(table, node);
}

void node_collect(struct node_table *table, struct node *node)
{
    if (!node->old_model || node->lookups > 0 || node->opens > 0)
        return;
    take_from_bucket(table, node);
    table->node_count--;
    node_free(node);
}
