/*
 * HDF5 is a file system in a file: groups of named links, which lead to groups and to datasets. A
 * dataset has a type, a shape, attributes, and bytes in one of three places: one run of the file
 * (contiguous), its own header (compact), or chunks that an index finds (see chunks.c).
 *
 * Only libhdf5 knows all the structures that hold this together, and it is not safe on bad files.
 * So a confined program lists the datasets (see listing.h), and the bytes are read here. The file
 * may have taken that program over, so nothing in its listing is trusted.
 */
#include "chunks.h"
#include "cursor.h"
#include "encoding/cbor.h"
#include "formats/format.h"
#include "model/types.h"

/* How deep attributes will sit in a .zt manifest: below its root, "objects" and the object. */
#define ATTRIBUTES_DEPTH 3

/* A DATASET or UNREADABLE record. Its bytes lie in the listing. */
struct listed_entry {
    ztfs_storage *storage; /* NULL if it is skipped */
    ztfs_bytes reason;
    ztfs_bytes shape, attributes;
    ztfs_dtype dtype;
    const char *type;
    bool opaque;
};

struct hdf5_parser {
    ztfs_model *model;
    struct file *file;
    struct cursor listing;
    struct listed_entry *entries;
    size_t entry_count, entry_capacity;
    uint64_t room; /* for what each name of an entry repeats */
    bool by_keras;
    ztfs_error *error;
};

static int fail_listing(const struct hdf5_parser *parser)
{
    return fail(parser->error, EINVAL, "libhdf5 gave a malformed listing, so the file is damaged");
}

static ztfs_bytes take_blob(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_u32(cursor));
}

static size_t decode_dimensions(uint64_t *out, ztfs_bytes bytes)
{
    struct cursor cursor = cursor_over(bytes);
    size_t rank = 0;
    while (cursor_left(&cursor) > 0)
        out[rank++] = cursor_u64(&cursor);
    return rank;
}

static int take_attributes(struct hdf5_parser *parser, ztfs_bytes *map)
{
    *map = take_blob(&parser->listing);
    if (map->size == 0)
        return 0;
    if (cbor_validate(*map, ATTRIBUTES_DEPTH, parser->error) != 0 || cbor_kind(*map) != CBOR_MAP)
        return fail_listing(parser);
    struct cbor_items items = cbor_items(*map);
    for (ztfs_bytes key, value; cbor_next_entry(&items, &key, &value);)
        if (cbor_kind(key) != CBOR_TEXT)
            return fail_listing(parser);
    return 0;
}

static bool take_type(struct cursor *cursor, struct listed_entry *entry)
{
    static const char *const byte_types[] = {[ELEMENT_BOOL] = "bool",
                                             [ELEMENT_E4M3] = "f8_e4m3fn",
                                             [ELEMENT_E5M2] = "f8_e5m2",
                                             [ELEMENT_OPAQUE] = NULL};
    uint8_t dtype = cursor_u8(cursor), kind = cursor_u8(cursor);
    if (dtype > ZTFS_F64 || kind >= COUNT_OF(byte_types))
        return false;
    entry->dtype = dtype;
    entry->opaque = kind == ELEMENT_OPAQUE;
    if (kind == ELEMENT_COMPLEX)
        entry->type = dtype == ZTFS_F32 ? "complex64" : "complex128";
    else
        entry->type = byte_types[kind];
    return !entry->type || logical_type_find(entry->type)->dtype == entry->dtype;
}

static int take_filters(struct hdf5_parser *parser, struct chunked_dataset *dataset)
{
    size_t count = cursor_u8(&parser->listing);
    if (count > HDF5_MAX_FILTERS)
        return fail_listing(parser);
    struct filter *filters = count > 0 ? model_alloc(parser->model, count, sizeof *filters) : NULL;
    if (count > 0 && !filters)
        return fail_memory(parser->error);
    for (size_t i = 0; i < count; i++) {
        filters[i].kind = cursor_u8(&parser->listing);
        filters[i].parameter = cursor_u32(&parser->listing);
        if (filters[i].kind >= FILTER_KINDS)
            return fail_listing(parser);
        if (filters[i].kind == FILTER_SHUFFLE && filters[i].parameter == 0)
            return fail(parser->error, EINVAL, "its shuffle filter has no element size");
    }
    dataset->filters = filters;
    dataset->filter_count = count;
    return 0;
}

static int take_chunks(struct hdf5_parser *parser, struct chunked_dataset *dataset)
{
    struct cursor *cursor = &parser->listing;
    uint64_t count = cursor_u64(cursor);
    if (count > cursor_left(cursor) / LISTED_CHUNK_SIZE)
        return fail_listing(parser);
    struct chunk *chunks = count > 0 ? model_alloc(parser->model, count, sizeof *chunks) : NULL;
    if (count > 0 && !chunks)
        return fail_memory(parser->error);
    for (size_t i = 0; i < count; i++) {
        chunks[i].cell = cursor_u64(cursor);
        chunks[i].offset = cursor_u64(cursor);
        chunks[i].size = cursor_u64(cursor);
        chunks[i].filter_mask = cursor_u32(cursor);
    }
    dataset->chunks = chunks;
    dataset->chunk_count = count;
    return 0;
}

static bool first_release_decoded(const struct chunked_dataset *dataset)
{
    for (size_t i = 0; i < dataset->filter_count; i++)
        if (dataset->filters[i].kind > FILTER_LZF)
            return false;
    return true;
}

/* Storage that was never allocated is one absent chunk. */
static int take_chunked(struct hdf5_parser *parser, struct listed_entry *entry,
                        struct chunked_dataset dataset, bool allocated)
{
    uint64_t chunk_shape[HDF5_MAX_RANK], elements;
    dataset.fill = cursor_take(&parser->listing, dataset.fill.size);
    dataset.chunk_shape = allocated ? chunk_shape : dataset.shape;
    if (allocated) {
        decode_dimensions(chunk_shape, cursor_take(&parser->listing, 8 * dataset.rank));
        if (take_filters(parser, &dataset) != 0 || take_chunks(parser, &dataset) != 0)
            return -1;
    }
    if (parser->listing.failed || dataset.nbytes == 0 ||
        (shape_elements(&elements, dataset.chunk_shape, dataset.rank) && elements == 0))
        return fail_listing(parser);
    const char *reason = chunks_too_costly(&dataset);
    if (parser->model->as_first_release && !first_release_decoded(&dataset))
        reason = "stored with an unsupported filter";
    if (reason) {
        entry->reason = bytes_of(reason);
        return 0;
    }
    entry->storage = storage_chunks(parser->model, parser->file, &dataset, parser->error);
    return entry->storage ? 0 : -1;
}

static int take_storage(struct hdf5_parser *parser, struct listed_entry *entry)
{
    uint64_t shape[HDF5_MAX_RANK], elements, nbytes, element_size;
    size_t rank = decode_dimensions(shape, entry->shape);
    if (!shape_elements(&elements, shape, rank) ||
        !elements_size(&nbytes, entry->dtype, entry->type, elements) ||
        !elements_size(&element_size, entry->dtype, entry->type, 1) || nbytes > INT64_MAX)
        return fail(parser->error, EINVAL, "its shape overflows");

    struct cursor *cursor = &parser->listing;
    uint8_t placement = cursor_u8(cursor);
    if (placement == PLACED_CHUNKED || placement == PLACED_UNALLOCATED) {
        struct chunked_dataset dataset = {
            .shape = shape, .rank = rank, .fill.size = element_size, .nbytes = nbytes};
        return take_chunked(parser, entry, dataset, placement == PLACED_CHUNKED);
    }
    if (placement == PLACED_CONTIGUOUS)
        entry->storage =
            storage_raw(parser->model, parser->file, cursor_u64(cursor), nbytes, parser->error);
    else if (placement == PLACED_COMPACT)
        entry->storage = storage_memory(parser->model, take_blob(cursor), parser->error);
    else
        return fail_listing(parser);
    if (!entry->storage)
        return -1;
    return entry->storage->size == nbytes ? 0 : fail_listing(parser);
}

/*
 * h5py stores bfloat16 as two opaque bytes, and Keras 3 says in an attribute what they are. It does
 * not in its older layout, but has no other such type.
 */
static bool is_marked_bfloat16(const struct hdf5_parser *parser, const struct listed_entry *entry)
{
    ztfs_bytes stated = cbor_get(entry->attributes, "dtype");
    return !parser->model->as_first_release && entry->dtype == ZTFS_BF16 &&
           (stated.size ? cbor_is_text(stated, "bfloat16") : parser->by_keras);
}

static int take_dataset(struct hdf5_parser *parser, struct listed_entry *entry)
{
    struct cursor *cursor = &parser->listing;
    bool known_type = take_type(cursor, entry);
    bool big_endian = cursor_u8(cursor);
    size_t rank = cursor_u8(cursor);
    if (!known_type || rank > HDF5_MAX_RANK)
        return fail_listing(parser);
    entry->shape = cursor_take(cursor, 8 * rank);
    if (take_attributes(parser, &entry->attributes) != 0 || take_storage(parser, entry) != 0)
        return -1;
    if (entry->opaque && !is_marked_bfloat16(parser, entry))
        *entry = (struct listed_entry){
            .reason = bytes_of("a dataset of opaque values, with no attribute dtype=bfloat16")};

    size_t width = ztfs_dtype_width(entry->dtype);
    if (!big_endian || width == 1 || !entry->storage)
        return 0;
    if (model_reinterpret(parser->model, "big-endian data", parser->error) != 0)
        return -1;
    entry->storage = storage_byteswap(parser->model, entry->storage, width, parser->error);
    return entry->storage ? 0 : -1;
}

/* A dataset's first name follows its record. */
static int fail_in_dataset(struct hdf5_parser *parser)
{
    struct cursor *cursor = &parser->listing;
    bool named = cursor_u8(cursor) == RECORD_NAME && cursor_u32(cursor) == parser->entry_count;
    ztfs_bytes name = take_blob(cursor);
    return named ? fail_within(parser->error, "dataset '%.*s'", BYTES_ARG(name)) : -1;
}

static int take_entry(struct hdf5_parser *parser, enum record_kind kind)
{
    if (parser->entry_count == ZTFS_MAX_OBJECTS)
        return fail(parser->error, EINVAL, "more than the limit of %d datasets", ZTFS_MAX_OBJECTS);
    if (!array_grow(&parser->entries, &parser->entry_capacity, parser->entry_count,
                    sizeof *parser->entries))
        return fail_memory(parser->error);
    struct listed_entry entry = {0};
    if (kind == RECORD_UNREADABLE)
        entry.reason = take_blob(&parser->listing);
    else if (take_dataset(parser, &entry) != 0)
        return fail_in_dataset(parser);
    parser->entries[parser->entry_count++] = entry;
    return 0;
}

static int take_name(struct hdf5_parser *parser)
{
    uint32_t number = cursor_u32(&parser->listing);
    ztfs_bytes name = take_blob(&parser->listing);
    if (parser->listing.failed || number >= parser->entry_count)
        return fail_listing(parser);
    const struct listed_entry *entry = &parser->entries[number];
    uint64_t repeated = entry->attributes.size + entry->shape.size + entry->reason.size;
    if (repeated > parser->room)
        return fail(parser->error, EINVAL,
                    "its links and attributes expand past the limit of %" PRIu64
                    " bytes for a file of its size",
                    listing_limit(parser->file->size));
    parser->room -= repeated;
    if (!entry->storage)
        return model_skip(parser->model, name, parser->error, "%.*s", BYTES_ARG(entry->reason));

    uint64_t shape[HDF5_MAX_RANK];
    struct tensor tensor = {.name = name,
                            .shape = shape,
                            .rank = decode_dimensions(shape, entry->shape),
                            .dtype = entry->dtype,
                            .type = entry->type,
                            .attributes = entry->attributes,
                            .storage = entry->storage};
    return model_add_tensor(parser->model, &tensor, parser->error);
}

static int take_record(struct hdf5_parser *parser, uint8_t kind)
{
    ztfs_bytes blob;
    switch (kind) {
    case RECORD_ATTRIBUTES:
        if (take_attributes(parser, &blob) != 0)
            return -1;
        parser->by_keras = cbor_get(blob, "keras_version").size > 0;
        return blob.size > 0 ? model_merge_attributes(parser->model, blob, parser->error) : 0;
    case RECORD_DATASET:
    case RECORD_UNREADABLE:
        return take_entry(parser, kind);
    case RECORD_NAME:
        return take_name(parser);
    case RECORD_SIZE:
        return model_skip_rest(parser->model, parser->file, cursor_u64(&parser->listing),
                               "the end of the HDF5 file", parser->error);
    case RECORD_REFUSAL:
        blob = take_blob(&parser->listing);
        return fail(parser->error, EINVAL, "%.*s", (int)min_u64(blob.size, KIB), blob.data);
    default:
        return fail_listing(parser);
    }
}

/* The listing is copied, so that nothing can change it between check and use. */
static int fetch_listing(ztfs_buffer *out, const struct open_options *options,
                         const struct file *file, ztfs_error *error)
{
    /* libhdf5 may read any of the file, in a process of its own. */
    uint64_t start = 0;
    int source = file_descriptor(file, &start, file->size, error);
    if (source < 0)
        return -1;
    struct stat status;
    AUTO_CLOSE int fd = memory_file("ztfs-listing");
    const uint64_t range[] = {start, file->size};
    if (fd < 0 || pwrite_all(fd, range, sizeof range, 0) != 0)
        return fail_errno(error, "cannot make a file for the HDF5 listing");
    if ((options->run_lister ? options->run_lister(options->lister_context, source, fd, error)
                             : ztfs_run_lister(source, fd, error)) != 0)
        return -1;
    if (fstat(fd, &status) != 0)
        return fail_errno(error, "cannot read the HDF5 listing");
    if ((uint64_t)status.st_size > listing_limit(file->size))
        return fail(error, EINVAL, "its listing expands past the limit for a file of its size");
    out->size = status.st_size;
    out->data = malloc(max_u64(out->size, 1));
    if (!out->data)
        return fail_memory(error);
    if (pread_all(fd, out->data, out->size, 0) != 0)
        return fail_errno(error, "cannot read the HDF5 listing");
    return 0;
}

int hdf5_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    ztfs_buffer listing = {0};
    int result = fetch_listing(&listing, &model->options, file, error);
    struct hdf5_parser parser = {.model = model,
                                 .file = file,
                                 .listing = cursor_over((ztfs_bytes){listing.data, listing.size}),
                                 .room = listing_limit(file->size),
                                 .error = error};
    for (uint8_t kind; result == 0 && (kind = cursor_u8(&parser.listing)) != RECORD_END;)
        result = take_record(&parser, kind);
    free(parser.entries);
    free(listing.data);
    return result;
}
