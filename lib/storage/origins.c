/*
 * What a storage's bytes come from: its inputs, and below those the files and checksums. With one
 * input it inherits them. With several it lists each once, so that no check walks the inputs.
 */
#include "buffer.h"
#include "checksum.h"
#include "pool.h"
#include "table.h"

struct pointers {
    void **items;
    size_t count;
};

struct origins {
    struct pointers files, checksums;
    const struct file *sparse; /* the first such file, or NULL */
};

static void collect(struct buffer *list, void *own, const struct pointers *below)
{
    if (own)
        buffer_put(list, (const void *)&own, sizeof own);
    if (below)
        buffer_put(list, (const void *)below->items, below->count * sizeof own);
}

/* Keeps the first of each, in order, so that the same fault is always reported first. */
static bool keep_distinct(struct pointers *out, ztfs_model *model, const struct buffer *list)
{
    void **items = (void **)list->data;
    size_t count = list->size / sizeof *items;
    AUTO_FREE struct table_link *links = calloc(count + 1, sizeof *links);
    if (list->failed || !links)
        return false;
    struct table seen = {0};
    for (size_t i = 0; i < count; i++) {
        struct table_key key = key_of_number((uintptr_t)items[i]);
        if (!table_find(&seen, key)) {
            table_add(&seen, &links[i], key, items[i]);
            items[out->count++] = items[i];
        }
    }
    table_clear(&seen, NULL);
    out->items = (void **)model_copy(model, (const void *)items, out->count * sizeof *items);
    return out->items != NULL;
}

static bool list_origins(ztfs_storage *storage)
{
    AUTO_BUFFER struct buffer files = {0};
    AUTO_BUFFER struct buffer checksums = {0};
    for (size_t i = 0; i < storage->input_count; i++) {
        const ztfs_storage *input = storage->inputs[i];
        const struct origins *below = input->origins;
        collect(&files, input->file, below ? &below->files : NULL);
        collect(&checksums, input->checksum, below ? &below->checksums : NULL);
    }
    struct origins *origins = model_alloc(storage->model, 1, sizeof *origins);
    storage->origins = origins;
    for (size_t i = 0; origins && !origins->sparse && i < storage->input_count; i++)
        origins->sparse = storage_sparse_file(storage->inputs[i]);
    return origins && keep_distinct(&origins->files, storage->model, &files) &&
           keep_distinct(&origins->checksums, storage->model, &checksums);
}

void *storage_new_over(ztfs_model *model, size_t struct_size, const struct storage_ops *ops,
                       ztfs_storage *const *inputs, size_t count, uint64_t size, ztfs_error *error)
{
    ztfs_storage *storage =
        storage_new(model, struct_size, ops, count == 1 ? inputs[0] : NULL, size, error);
    if (!storage || count <= 1)
        return storage;
    storage->inputs =
        (ztfs_storage **)model_copy(model, (const void *)inputs, count * sizeof(ztfs_storage *));
    storage->input_count = count;
    if (storage->inputs && list_origins(storage))
        return storage;
    (void)fail_memory(error);
    return NULL;
}

const struct file *storage_sparse_file(const ztfs_storage *storage)
{
    if (storage->file && file_is_sparse(storage->file))
        return storage->file;
    return storage->origins ? storage->origins->sparse : NULL;
}

/* ---- Checks -------------------------------------------------------------------------------- */

int storage_check_file(const ztfs_storage *storage, ztfs_error *error)
{
    for (size_t i = 0; storage->origins && i < storage->origins->files.count; i++)
        if (file_check(storage->origins->files.items[i], error))
            return -1;
    return storage->file ? file_check(storage->file, error) : 0;
}

static size_t checksums_below(const ztfs_storage *storage)
{
    return storage->origins ? storage->origins->checksums.count : 0;
}

int storage_health(const ztfs_storage *storage, ztfs_error *error)
{
    if (storage_check_file(storage, error))
        return -1;
    if (!checksums_may_be_bad())
        return 0;
    for (size_t i = 0; i < checksums_below(storage); i++)
        if (checksum_known_bad(storage->origins->checksums.items[i], error))
            return -1;
    return checksum_known_bad(storage->checksum, error);
}

int storage_verify(const ztfs_storage *storage, ztfs_error *error)
{
    for (size_t i = 0; i < checksums_below(storage); i++)
        if (checksum_verify(storage->origins->checksums.items[i], error))
            return -1;
    return checksum_verify(storage->checksum, error);
}

void storage_follow(const ztfs_storage *storage, uint64_t end, ztfs_bytes latest)
{
    checksum_follow(storage->checksum, storage->size - end, storage, latest);
    if (storage->ops->verifies_inputs)
        return;
    for (size_t i = 0; i < checksums_below(storage); i++)
        checksum_follow_share(storage->origins->checksums.items[i], end, storage->size);
}

bool storage_is_summed(const ztfs_storage *storage)
{
    if (storage->checksum || storage->ops->checks_itself)
        return true;
    bool any = false;
    for (size_t i = 0; i < storage->input_count; i++) {
        const ztfs_storage *input = storage->inputs[i];
        if (storage_is_summed(input))
            any = true;
        else if (input->file || input->origins) /* generated bytes need no checksum */
            return false;
    }
    return any;
}

/* ---- Comparing ----------------------------------------------------------------------------- */

bool storage_has_no_parameters(const ztfs_storage *a, const ztfs_storage *b)
{
    (void)a, (void)b;
    return true;
}

static bool same_parameters(const ztfs_storage *a, const ztfs_storage *b)
{
    if (a->ops->same)
        return a->ops->same(a, b);
    return a->struct_size == b->struct_size &&
           memcmp((const uint8_t *)(a + 1), (const uint8_t *)(b + 1), a->struct_size - sizeof *a) ==
               0;
}

bool storage_same(const ztfs_storage *a, const ztfs_storage *b)
{
    if (!a || !b || a == b)
        return a && a == b;
    bool same = a->ops == b->ops && a->size == b->size && a->offset == b->offset &&
                a->input_count == b->input_count && checksum_same(a->checksum, b->checksum) &&
                same_parameters(a, b);
    for (size_t i = 0; same && i < a->input_count; i++)
        same = storage_same(a->inputs[i], b->inputs[i]);
    return same;
}

void storage_inherit_verdicts(const ztfs_storage *storage, const ztfs_storage *earlier)
{
    checksum_inherit(storage->checksum, earlier->checksum);
    for (size_t i = 0; storage != earlier && storage->origins && i < storage->input_count; i++)
        storage_inherit_verdicts(storage->inputs[i], earlier->inputs[i]);
}
