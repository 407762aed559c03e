/*
 * The container before PyTorch 1.6: five pickles in a row, then the storages.
 *
 *     a magic number;  the version, 1001;  facts about the machine;  the object;  a list of keys
 *     for each key: a 64-bit count, then that many elements, little-endian on every machine
 *
 * Only a storage's persistent id in the object says how wide its elements are. That id may end with
 * (key, first, count), for a view of part of the storage. Classes of modules are persistent ids
 * too: ("module", class, file, source).
 */
#include "checkpoint.h"

#define MAGIC "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
#define VERSION 1001

/* One mention of a storage in the pickle. */
struct use {
    struct torch_storage *storage;
    const struct py *view;
};

struct legacy {
    struct checkpoint *checkpoint;
    ztfs_storage *embedded;
    struct use *uses; /* from malloc */
    size_t count;
    size_t capacity;
};

bool legacy_is_magic(const struct py *value)
{
    return py_is(value, PY_BIG_INT) && bytes_are(value->text, MAGIC);
}

static struct py *resolve_id(void *context, struct py *id)
{
    struct legacy *legacy = context;
    if (py_is_text(py_item(id, 0), "module") && py_length(id) > 1)
        return py_item(id, 1);
    struct py *value = storage_from_id(legacy->checkpoint, id);
    if (!value)
        return NULL;
    if (!array_grow(&legacy->uses, &legacy->capacity, legacy->count, sizeof(struct use))) {
        (void)fail_memory(legacy->checkpoint->error);
        return NULL;
    }
    legacy->uses[legacy->count++] = (struct use){value->foreign, py_item(id, 5)};
    return value;
}

static int compare_uses(const void *left, const void *right)
{
    return key_compare(((const struct use *)left)->storage->key,
                       ((const struct use *)right)->storage->key);
}

/* The first of the uses with this key, which are sorted, or NULL. */
static struct use *first_use(const struct legacy *legacy, const struct py *key)
{
    if (!py_is(key, PY_TEXT) || legacy->count == 0)
        return NULL;
    struct use wanted = {.storage = &(struct torch_storage){.key = key->text}};
    struct use *use = bsearch(&wanted, legacy->uses, legacy->count, sizeof wanted, compare_uses);
    while (use && use > legacy->uses && compare_uses(use - 1, use) == 0)
        use--;
    return use;
}

static int read_storage(struct legacy *legacy, const struct py *key, struct cursor *in)
{
    struct checkpoint *checkpoint = legacy->checkpoint;
    struct use *first = first_use(legacy, key);
    if (!first || first->storage->bytes)
        return fail(checkpoint->error, EINVAL, "the list of storages does not match the pickle");
    struct torch_storage stored = *first->storage;
    if (storage_take(checkpoint, &stored, in, legacy->embedded) < 0)
        return -1;
    const struct use *end = legacy->uses + legacy->count;
    for (const struct use *use = first; use < end && compare_uses(use, first) == 0; use++) {
        if (!use->storage->dtype || use->storage->size != stored.size)
            return fail(checkpoint->error, EINVAL,
                        "storage '%.*s' has %" PRIu64 " bytes, but its size is %" PRIu64,
                        BYTES_ARG(stored.key), stored.size, use->storage->size);
        use->storage->bytes = stored.bytes;
        if (py_length(use->view) > 0 &&
            storage_narrow(checkpoint, use->storage, py_item(use->view, 1), py_item(use->view, 2)) <
                0)
            return -1;
    }
    return 0;
}

static int read_storages(struct legacy *legacy, struct cursor *in)
{
    const struct py *keys = pickle_load(&legacy->checkpoint->heap, in, NULL, NULL);
    if (!keys)
        return -1;
    if (legacy->count > 1)
        qsort(legacy->uses, legacy->count, sizeof(struct use), compare_uses);
    for (size_t i = 0; i < py_length(keys); i++)
        if (read_storage(legacy, py_item(keys, i), in) < 0)
            return -1;
    for (size_t i = 0; i < legacy->count; i++)
        if (!legacy->uses[i].storage->bytes)
            return fail(legacy->checkpoint->error, EINVAL,
                        "storage '%.*s' is missing from the file",
                        BYTES_ARG(legacy->uses[i].storage->key));
    return 0;
}

static int skip_preamble(struct checkpoint *checkpoint, struct cursor *in)
{
    const struct py *version = pickle_load(&checkpoint->heap, in, NULL, NULL);
    if (!version)
        return -1;
    if (!py_is(version, PY_INT) || version->integer != VERSION)
        return fail(checkpoint->error, EINVAL, "unknown version of the legacy PyTorch format");
    return pickle_load(&checkpoint->heap, in, NULL, NULL) ? 0 : -1;
}

struct py *legacy_load(struct checkpoint *checkpoint, struct cursor *in, ztfs_storage *embedded)
{
    if (skip_preamble(checkpoint, in) < 0)
        return NULL;
    struct legacy legacy = {.checkpoint = checkpoint, .embedded = embedded};
    struct py *root = pickle_load(&checkpoint->heap, in, resolve_id, &legacy);
    if (root && read_storages(&legacy, in) < 0)
        root = NULL;
    free(legacy.uses);
    return root;
}
