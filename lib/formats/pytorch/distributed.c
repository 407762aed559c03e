/*
 * torch.distributed.checkpoint writes a folder. Each process puts what it holds into .distcp files,
 * as archives of torch.save in a row. The file .metadata is a pickle of
 *
 *     Metadata
 *         state_dict_metadata    {name: TensorStorageMetadata(properties, size, chunks)
 *                                       or BytesStorageMetadata, for any other value}
 *         storage_data           {MetadataIndex(fqn, offset): _StorageInfo(relative_path, offset,
 *                                                                          length)}
 *
 * A tensor has an entry of `storage_data` for each of its chunks, which is a box at that offset.
 */
#include "checkpoint.h"
#include "model/types.h"
#include "storage/tile.h"

#define MODULE "torch.distributed.checkpoint.metadata"

struct saved_item {
    ztfs_bytes name;
    const struct py *origin, *place;
};

struct saved_items {
    struct saved_item *at; /* in order of name */
    size_t count;
};

bool distributed_recognize(const struct py *root)
{
    return py_is_call_of(root, MODULE, "Metadata");
}

static int malformed(const struct checkpoint *checkpoint, const char *what)
{
    return fail(checkpoint->error, EINVAL, "malformed distributed checkpoint: bad %s", what);
}

static bool is_name(const struct py *value)
{
    return py_is(value, PY_TEXT) && value->text.size <= MAX_PATH_BYTES;
}

static int compare_items(const void *left, const void *right)
{
    return key_compare(((const struct saved_item *)left)->name,
                       ((const struct saved_item *)right)->name);
}

static int list_items(struct checkpoint *checkpoint, struct saved_items *items,
                      const struct py *places)
{
    struct py_list entries = py_entries(places);
    items->count = entries.count / 2;
    items->at = py_alloc(&checkpoint->heap, items->count * sizeof *items->at);
    if (!items->at)
        return -1;
    for (size_t i = 0; i < items->count; i++) {
        const struct py *index = entries.at[2 * i], *name = py_field(index, "fqn");
        if (!is_name(name))
            return malformed(checkpoint, "name of an item");
        items->at[i] =
            (struct saved_item){name->text, py_field(index, "offset"), entries.at[2 * i + 1]};
    }
    qsort(items->at, items->count, sizeof *items->at, compare_items);
    return 0;
}

static struct saved_items items_named(struct saved_items all, ztfs_bytes name)
{
    const struct saved_item wanted = {.name = name};
    struct saved_item *first = bsearch(&wanted, all.at, all.count, sizeof wanted, compare_items);
    struct saved_item *end = first;
    while (first && first > all.at && compare_items(first - 1, &wanted) == 0)
        first--;
    while (end && end < all.at + all.count && compare_items(end, &wanted) == 0)
        end++;
    return (struct saved_items){first, first ? end - first : 0};
}

static struct file *open_place(struct checkpoint *checkpoint, const struct py *place)
{
    const struct py *path = py_field(place, "relative_path");
    uint64_t offset, length;
    if (!py_is(path, PY_TEXT) || !py_size(py_field(place, "offset"), &offset) ||
        !py_size(py_field(place, "length"), &length)) {
        malformed(checkpoint, "place of an item");
        return NULL;
    }
    struct file *file = torch_item_open(checkpoint, path->text);
    struct file *window =
        file ? model_window(checkpoint->model, file, offset, length, checkpoint->error) : NULL;
    if (file && !window)
        ztfs_error_prefix(checkpoint->error, "%s", file->path);
    return window;
}

/* The chunks of one tensor that are not empty. */
struct saved_chunks {
    struct gather_tile *tiles;
    ztfs_storage **storages;
    size_t count;
};

static int read_chunk(struct checkpoint *checkpoint, struct saved_chunks *chunks,
                      struct view *whole, const struct saved_item *item)
{
    struct view chunk = {0};
    struct file *file = open_place(checkpoint, item->place);
    int result = file ? torch_item_read(checkpoint, &chunk, file) : -1;
    if (result != 0)
        return result < 0 ? -1 : cannot_show(whole, chunk.obstacle);
    if (chunk.bytes->size == 0)
        return 0;
    uint64_t origin[ZTFS_MAX_RANK];
    size_t rank;
    bool fits =
        read_sizes(origin, &rank, item->origin) && rank == whole->rank && rank == chunk.rank;
    for (size_t i = 0; fits && i < rank; i++)
        fits = range_within(origin[i], chunk.shape[i], whole->shape[i]);
    if (!fits || chunk.dtype != whole->dtype)
        return cannot_show(whole, "a chunk of it has another type or does not fit its shape");

    uint64_t *box = py_alloc(&checkpoint->heap, 2 * rank * sizeof *box);
    if (!box)
        return -1;
    memcpy(box, origin, rank * sizeof *box);
    memcpy(box + rank, chunk.shape, rank * sizeof *box);
    chunks->tiles[chunks->count] =
        (struct gather_tile){whole->dtype->size, rank, whole->shape, box, box + rank};
    chunks->storages[chunks->count++] = chunk.bytes;
    return 0;
}

static int read_whole(struct checkpoint *checkpoint, struct view *whole, const struct py *metadata,
                      struct saved_items items)
{
    const struct py *properties = py_field(metadata, "properties");
    if (!py_is(properties, PY_OBJECT) ||
        !read_sizes(whole->shape, &whole->rank, py_field(metadata, "size")))
        return malformed(checkpoint, "description");
    whole->dtype = torch_dtype_named(py_item(properties->object->state, 0));
    if (!whole->dtype || whole->dtype->use != DTYPE_PLAIN)
        return cannot_show(whole, "a tensor of a type that has no counterpart");
    uint64_t size;
    if (!shape_elements(&size, whole->shape, whole->rank) ||
        !checked_mul(&size, size, whole->dtype->size) || size > INT64_MAX)
        return fail(checkpoint->error, EINVAL, "its size overflows");

    AUTO_FREE struct gather_tile *tiles = calloc(items.count + 1, sizeof *tiles);
    AUTO_FREE ztfs_storage **storages = calloc(items.count + 1, sizeof(ztfs_storage *));
    if (!tiles || !storages)
        return fail_memory(checkpoint->error);
    struct saved_chunks chunks = {tiles, storages, 0};
    for (size_t i = 0; i < items.count; i++) {
        int result = read_chunk(checkpoint, &chunks, whole, &items.at[i]);
        if (result != 0)
            return result;
    }
    if (size > 0 && !tiles_cover(tiles, chunks.count))
        return cannot_show(whole, "its chunks leave gaps or overlap");
    if (tiles_split_rows(tiles, chunks.count) &&
        model_reinterpret(checkpoint->model, "chunks that split rows", checkpoint->error) < 0)
        return -1;
    whole->bytes =
        storage_tiled(checkpoint->model, tiles, storages, chunks.count, checkpoint->error);
    return whole->bytes ? 0 : -1;
}

static int add_entry(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *metadata,
                     struct saved_items items)
{
    if (py_is_call_of(metadata, MODULE, "BytesStorageMetadata")) {
        if (items.count != 1)
            return model_skip(checkpoint->model, name, checkpoint->error, "no file holds it");
        struct file *file = open_place(checkpoint, items.at->place);
        return file ? torch_item_add(checkpoint, name, file) : -1;
    }
    struct view whole = {0};
    int result = read_whole(checkpoint, &whole, metadata, items);
    if (result == SKIPPED)
        return model_skip(checkpoint->model, name, checkpoint->error, "%s", whole.obstacle);
    return result < 0 ? -1 : torch_view_add(checkpoint, name, &whole);
}

int distributed_parse(struct checkpoint *checkpoint, const struct py *root)
{
    const struct py *described = py_field(root, "state_dict_metadata");
    const struct py *places = py_field(root, "storage_data");
    if (!py_is(described, PY_DICT) || !py_is(places, PY_DICT))
        return malformed(checkpoint, "list of entries");
    struct saved_items items;
    if (list_items(checkpoint, &items, places) < 0)
        return -1;
    for (size_t i = 0; i < described->list.count; i += 2) {
        const struct py *name = described->list.at[i];
        if (!is_name(name))
            return malformed(checkpoint, "name of an entry");
        struct saved_items own = items_named(items, name->text);
        /* Only a name that is repeated can make this add up to more than there are. */
        if (py_charge(&checkpoint->heap, own.count * sizeof *own.at) < 0 ||
            add_entry(checkpoint, name->text, described->list.at[i + 1], own) < 0)
            return fail_within(checkpoint->error, "'%.*s'", BYTES_ARG(name->text));
    }
    return 0;
}
