/* The record of one dataset. */
#include "lister.h"

static const char wrong_size[] = "damaged: its stored size does not fit its shape";

static const char *read_shape(struct dataset *dataset)
{
    if (H5Sget_simple_extent_type(dataset->space) == H5S_NULL)
        return "a null dataspace, which has no shape";
    dataset->rank = H5Sget_simple_extent_ndims(dataset->space);
    if (dataset->rank < 0 || dataset->rank > HDF5_MAX_RANK ||
        H5Sget_simple_extent_dims(dataset->space, dataset->shape, NULL) < 0)
        return library_failure();
    bool fits = true, empty = false;
    dataset->nbytes = dataset->element.size;
    for (int i = 0; i < dataset->rank; i++) {
        empty |= dataset->shape[i] == 0;
        fits &= checked_mul(&dataset->nbytes, dataset->nbytes, dataset->shape[i]);
    }
    if (!empty && (!fits || dataset->nbytes > INT64_MAX))
        refuse("dataset '%.200s': its shape overflows", dataset->path);
    return NULL;
}

/* Where the writer asked for no filling, libhdf5 leaves the reader's buffer alone: zeros. */
static const char *put_fill(struct buffer *record, const struct dataset *dataset)
{
    uint8_t fill[HDF5_MAX_ELEMENT] = {0};
    H5D_fill_value_t defined;
    H5D_fill_time_t when;
    if (H5Pfill_value_defined(dataset->creation, &defined) < 0 ||
        H5Pget_fill_time(dataset->creation, &when) < 0)
        return library_failure();
    if (defined == H5D_FILL_VALUE_USER_DEFINED && when != H5D_FILL_TIME_NEVER &&
        H5Pget_fill_value(dataset->creation, dataset->type, fill) < 0)
        return library_failure();
    buffer_put(record, fill, dataset->element.size);
    return NULL;
}

/* Read with the file's own type, so that libhdf5 converts nothing. */
static const char *put_compact(struct buffer *record, const struct dataset *dataset)
{
    if (dataset->nbytes > UINT16_MAX || H5Dget_storage_size(dataset->id) != dataset->nbytes)
        return wrong_size;
    buffer_put_le(record, PLACED_COMPACT, 1);
    buffer_put_le(record, dataset->nbytes, 4);
    uint8_t *data = buffer_extend(record, dataset->nbytes);
    if (data && H5Dread(dataset->id, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
        return library_failure();
    return NULL;
}

static const char *put_contiguous(struct buffer *record, const struct dataset *dataset)
{
    H5D_space_status_t status;
    if (H5Pget_external_count(dataset->creation) != 0)
        return "its data is stored in external files";
    if (H5Dget_space_status(dataset->id, &status) < 0)
        return library_failure();
    if (status == H5D_SPACE_STATUS_NOT_ALLOCATED) {
        buffer_put_le(record, PLACED_UNALLOCATED, 1);
        return put_fill(record, dataset);
    }
    if (H5Dget_storage_size(dataset->id) < dataset->nbytes)
        return wrong_size;
    buffer_put_le(record, PLACED_CONTIGUOUS, 1);
    buffer_put_le(record, H5Dget_offset(dataset->id), 8);
    return NULL;
}

static const char *put_placement(struct buffer *record, const struct dataset *dataset)
{
    if (dataset->nbytes == 0) {
        buffer_put_le(record, PLACED_COMPACT, 1);
        put_blob(record, bytes_of(""));
        return NULL;
    }
    switch (H5Pget_layout(dataset->creation)) {
    case H5D_COMPACT:
        return put_compact(record, dataset);
    case H5D_CONTIGUOUS:
        return put_contiguous(record, dataset);
    case H5D_CHUNKED: {
        buffer_put_le(record, PLACED_CHUNKED, 1);
        const char *problem = put_fill(record, dataset);
        return problem ? problem : put_chunks(record, dataset);
    }
    default:
        return library_failure();
    }
}

const char *put_dataset(struct buffer *record, hid_t id, const char *path)
{
    AUTO_ID hid_t creation = H5Dget_create_plist(id);
    if (creation < 0)
        return library_failure();
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        return "a virtual dataset, whose data lies in others";
    AUTO_ID hid_t type = H5Dget_type(id);
    AUTO_ID hid_t space = type < 0 ? H5I_INVALID_HID : H5Dget_space(id);
    if (space < 0)
        return library_failure();

    struct dataset dataset = {id, type, space, creation, .path = path};
    const char *problem = classify_type(&dataset.element, type);
    if (!problem)
        problem = read_shape(&dataset);
    if (problem)
        return problem;

    const uint8_t head[] = {RECORD_DATASET, dataset.element.dtype, dataset.element.kind,
                            dataset.element.big_endian, dataset.rank};
    buffer_put(record, head, sizeof head);
    for (int i = 0; i < dataset.rank; i++)
        buffer_put_le(record, dataset.shape[i], 8);
    put_attributes(record, id);
    return put_placement(record, &dataset);
}
