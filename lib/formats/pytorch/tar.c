/*
 * The container of the first releases, in which some well-known weights are still handed out: a
 * tar archive, whose members mix pickles (in brackets) with little-endian integers.
 *
 *     storages    [count], then for each: [(key, device, class)], a 64-bit count, the elements;
 *                 then [a list of views: (key, key of a storage, first, count)]
 *     tensors     [count], then for each: [(key, key of a storage, class)], a 32-bit rank, 4 unused
 *                 bytes, and in 64 bits each the shape, the strides and the offset
 *     pickle      the object. A persistent id is a key as text, or (class, file, source).
 */
#include "formats/tar/tar.h"
#include "checkpoint.h"

struct tar_entry {
    int64_t key;
    struct py *value;
};

struct tar {
    struct checkpoint *checkpoint;
    struct tar_entry *entries; /* from malloc */
    size_t count;
    size_t sorted; /* how many of them can be looked up */
    size_t capacity;
};

static int malformed(const struct tar *tar, const char *what)
{
    return fail(tar->checkpoint->error, EINVAL, "malformed %s in the tar archive", what);
}

/* Gives a cursor over the file that starts and ends with the member. */
static int find_member(const struct tar *tar, const char *name, struct cursor *out)
{
    const struct file *file = tar->checkpoint->file;
    struct tar_reader reader = {.file = file};
    struct tar_member member;
    int result;
    while ((result = tar_next(&reader, &member, tar->checkpoint->error)) > 0) {
        if (bytes_are(member.name, name)) {
            *out = file_cursor(file);
            out->position = member.offset;
            out->size = member.offset + member.size;
            return 0;
        }
    }
    return result < 0 ? -1
                      : fail(tar->checkpoint->error, EINVAL,
                             "a tar archive without the member '%s' that torch.save wrote", name);
}

/* An archive that is cut short after the members that matter has no end. */
static uint64_t find_end(const struct file *file)
{
    struct tar_reader reader = {.file = file};
    ztfs_error ignored;
    int result;
    do
        result = tar_next(&reader, &(struct tar_member){0}, &ignored);
    while (result > 0);
    return result == 0 ? reader.position : file->size;
}

static int compare_entries(const void *left, const void *right)
{
    const struct tar_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_entries(struct tar *tar)
{
    if (tar->count > 1)
        qsort(tar->entries, tar->count, sizeof(struct tar_entry), compare_entries);
    tar->sorted = tar->count;
}

/* NULL stands for a failure that was reported already. */
static int define(struct tar *tar, const struct py *key, struct py *value)
{
    if (!value)
        return -1;
    if (!py_is(key, PY_INT))
        return malformed(tar, "key");
    if (!array_grow(&tar->entries, &tar->capacity, tar->count, sizeof(struct tar_entry)))
        return fail_memory(tar->checkpoint->error);
    tar->entries[tar->count++] = (struct tar_entry){key->integer, value};
    return 0;
}

static struct py *look_up(const struct tar *tar, const struct py *key)
{
    const struct tar_entry *entry = NULL;
    if (py_is(key, PY_INT) && tar->sorted > 0)
        entry = bsearch(&(struct tar_entry){.key = key->integer}, tar->entries, tar->sorted,
                        sizeof *entry, compare_entries);
    return entry ? entry->value : NULL;
}

static struct py *next_pickle(const struct tar *tar, struct cursor *in)
{
    return pickle_load(&tar->checkpoint->heap, in, NULL, NULL);
}

typedef int item_reader(struct tar *tar, const struct py *head, struct cursor *in);

/* Reads a count, and that many items that each start with a pickle. */
static int read_items(struct tar *tar, struct cursor *in, item_reader *read_item)
{
    const struct py *first = next_pickle(tar, in);
    uint64_t count;
    if (!py_size(first, &count))
        return first ? malformed(tar, "count") : -1;
    for (uint64_t i = 0; i < count; i++) {
        const struct py *head = next_pickle(tar, in);
        if (!head || read_item(tar, head, in) < 0)
            return -1;
    }
    sort_entries(tar);
    return 0;
}

static int read_storage(struct tar *tar, const struct py *head, struct cursor *in)
{
    struct torch_storage storage = {.dtype = torch_dtype_of_storage(py_item(head, 2))};
    if (storage_take(tar->checkpoint, &storage, in, NULL) < 0)
        return -1;
    return define(tar, py_item(head, 0), storage_value(tar->checkpoint, storage));
}

static int read_views(struct tar *tar, struct cursor *in)
{
    const struct py *views = next_pickle(tar, in);
    for (size_t i = 0; i < py_length(views); i++) {
        const struct py *view = py_item(views, i);
        const struct py *base = look_up(tar, py_item(view, 1));
        if (!base)
            return malformed(tar, "view of a storage");
        struct torch_storage storage = *(struct torch_storage *)base->foreign;
        if (storage_narrow(tar->checkpoint, &storage, py_item(view, 2), py_item(view, 3)) < 0 ||
            define(tar, py_item(view, 0), storage_value(tar->checkpoint, storage)) < 0)
            return -1;
    }
    sort_entries(tar);
    return views ? 0 : -1;
}

static struct py *read_integer(struct py_heap *heap, struct cursor *in)
{
    struct py *value = py_new(heap, PY_INT);
    if (value)
        value->integer = (int64_t)cursor_u64(in);
    return cursor_check(in, heap->error) < 0 ? NULL : value;
}

static struct py *read_integers(struct py_heap *heap, struct cursor *in, uint32_t count)
{
    struct py *tuple = py_new(heap, PY_TUPLE);
    for (uint32_t i = 0; tuple && i < count; i++) {
        struct py *item = read_integer(heap, in);
        if (!item || py_append(heap, &tuple->list, &item, 1) < 0)
            return NULL;
    }
    return tuple;
}

/* Builds the object that later releases pickled: its class, with the geometry as its state. */
static int read_tensor(struct tar *tar, const struct py *head, struct cursor *in)
{
    struct py_heap *heap = &tar->checkpoint->heap;
    struct py *storage = look_up(tar, py_item(head, 1));
    if (py_length(head) != 3 || (!storage && !py_is(py_item(head, 1), PY_NONE)))
        return malformed(tar, "tensor");
    uint32_t rank = cursor_u32(in);
    cursor_u32(in);
    struct py *shape = read_integers(heap, in, rank);
    struct py *strides = shape ? read_integers(heap, in, rank) : NULL;
    struct py *offset = strides ? read_integer(heap, in) : NULL;
    struct py *state = offset ? py_new(heap, PY_TUPLE) : NULL;
    struct py *geometry[] = {storage ? storage : py_item(head, 1), offset, shape, strides};
    if (!state || py_append(heap, &state->list, geometry, COUNT_OF(geometry)) < 0)
        return -1;
    struct py_object object = {.callable = py_item(head, 2), .state = state};
    return define(tar, py_item(head, 0), py_new_object(heap, object));
}

static struct py *resolve_id(void *context, struct py *id)
{
    const struct tar *tar = context;
    if (py_length(id) > 0)
        return py_item(id, 0);
    char digits[24] = "";
    if (py_is(id, PY_TEXT))
        memcpy(digits, id->text.data, min_u64(id->text.size, sizeof digits - 1));
    struct py key = {.kind = PY_INT, .integer = strtoll(digits, NULL, 10)};
    struct py *value = look_up(tar, digits[0] ? &key : id);
    if (!value)
        malformed(tar, "reference to a tensor");
    return value;
}

static struct py *load(struct tar *tar)
{
    struct cursor storages, tensors, pickle;
    if (find_member(tar, "storages", &storages) < 0 || find_member(tar, "tensors", &tensors) < 0 ||
        find_member(tar, "pickle", &pickle) < 0 || read_items(tar, &storages, read_storage) < 0 ||
        read_views(tar, &storages) < 0 || read_items(tar, &tensors, read_tensor) < 0)
        return NULL;
    return pickle_load(&tar->checkpoint->heap, &pickle, resolve_id, tar);
}

int tar_parse(struct checkpoint *checkpoint)
{
    struct tar tar = {.checkpoint = checkpoint};
    struct py *root = load(&tar);
    free(tar.entries);
    if (!root || checkpoint_add(checkpoint, root) < 0)
        return -1;
    return model_skip_rest(checkpoint->model, checkpoint->file, find_end(checkpoint->file),
                           "the first archive", checkpoint->error);
}
