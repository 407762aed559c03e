#include "order.h"

#include "model/builder.h"

struct ordered_piece {
    ztfs_storage *storage;
    const ztfs_storage *source; /* the remote bytes that it is mainly made from, or NULL */
    uint64_t place, start;      /* in the file, and in the sequence */
};

static const ztfs_storage *main_source(const ztfs_storage *storage)
{
    while (storage && !storage_mapped(storage)) {
        const ztfs_storage *largest = NULL;
        for (size_t i = 0; i < storage->input_count; i++) {
            const ztfs_storage *input = storage->inputs[i];
            if (storage_sparse_file(input) && (!largest || input->size > largest->size))
                largest = input;
        }
        storage = largest;
    }
    return storage && storage_sparse_file(storage) ? storage : NULL;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct ordered_piece *a = left, *b = right;
    int by_file =
        strcmp(a->source ? a->source->file->path : "", b->source ? b->source->file->path : "");
    if (by_file)
        return by_file;
    if (a->source && b->source && a->source->offset != b->source->offset)
        return a->source->offset < b->source->offset ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

int order_make(struct order *out, ztfs_storage *content, ztfs_error *error)
{
    *out = (struct order){.sequence = content};
    if (!storage_sparse_file(content) || content->size == 0 || content->checksum ||
        storage_piece_at(content, &(uint64_t){0}) == content)
        return 0;
    size_t count = out->count = content->input_count;
    AUTO_FREE ztfs_storage **storages = (ztfs_storage **)calloc(count, sizeof(ztfs_storage *));
    if (!storages || !(out->pieces = calloc(count, sizeof *out->pieces)))
        return fail_memory(error);
    for (uint64_t i = 0, place = 0; i < count; place += content->inputs[i++]->size)
        out->pieces[i] =
            (struct ordered_piece){content->inputs[i], main_source(content->inputs[i]), place, 0};
    qsort(out->pieces, count, sizeof *out->pieces, compare_pieces);
    for (uint64_t i = 0, start = 0; i < count; start += storages[i++]->size) {
        storages[i] = out->pieces[i].storage;
        out->pieces[i].start = start;
        out->is_changed |= start != out->pieces[i].place;
    }
    if (!out->is_changed)
        return 0;
    out->scratch = model_new(NULL, pool_of(content->model)->cache, error);
    out->sequence = out->scratch ? storage_concat(out->scratch, storages, count, error) : NULL;
    return out->sequence ? 0 : -1;
}

void order_free(struct order *order)
{
    ztfs_close(order->scratch);
    free(order->pieces);
}

/* The last piece that starts at the offset or before it, and so not an empty one. */
static const struct ordered_piece *piece_at(const struct order *order, uint64_t offset)
{
    size_t low = 0, high = order->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(order->pieces[middle].start <= offset ? &low : &high) = middle;
    }
    return &order->pieces[low];
}

int order_write(const struct order *order, int fd, const uint8_t *bytes, size_t length,
                uint64_t offset)
{
    if (!order->is_changed)
        return pwrite_all(fd, bytes, length, offset);
    for (size_t done = 0, size; done < length; done += size) {
        const struct ordered_piece *piece = piece_at(order, offset + done);
        uint64_t within = offset + done - piece->start;
        size = min_u64(length - done, piece->storage->size - within);
        if (pwrite_all(fd, bytes + done, size, piece->place + within))
            return -1;
    }
    return 0;
}
