/* The parts of ztfs-hdf5. It has one thread and one file to list, and ends at its first failure. */
#pragma once

#include "buffer.h"
#include "confine.h"
#include "formats/hdf5/listing.h"

#include <hdf5.h>

static inline void cleanup_id(const hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
}

/* Closes an identifier of any kind. Like every call to libhdf5, that clears its last error. */
#define AUTO_ID __attribute__((cleanup(cleanup_id)))

/* ---- output.c ------------------------------------------------------------------------------ */

void output_start(uint64_t limit);
void output_record(const struct buffer *record);
_Noreturn void output_end(void);

/* Replaces the listing with the reason why there is none, and ends the program. */
_Noreturn void refuse(const char *format, ...) ZTFS_PRINTF(1, 2);

void put_blob(struct buffer *record, ztfs_bytes bytes);

/* Words for the failure of the latest call to libhdf5. They last until the next time. */
const char *library_failure(void);

/* ---- driver.c ------------------------------------------------------------------------------ */

struct dataset_extent {
    uint64_t offset, size;
};

/* Opens the HDF5 file that is this range of LISTER_SOURCE, or refuses. */
hid_t driver_open(struct dataset_extent range);

/* The size that the open file gives for itself. */
uint64_t driver_stated_size(void);

/* Finds the chunk whose first element is at `origin`, without reading it. False if it is absent. */
bool driver_locate_chunk(hid_t dataset, const hsize_t *origin, struct dataset_extent *extent,
                         uint32_t *filter_mask);

/* ---- Describing. Each returns NULL, or why the dataset cannot be shown. -------------------- */

struct element {
    ztfs_dtype dtype;
    enum element_kind kind;
    bool big_endian;
    size_t size;
};

struct dataset {
    hid_t id, type, space, creation;
    const char *path;
    struct element element;
    int rank;
    hsize_t shape[HDF5_MAX_RANK];
    uint64_t nbytes;
};

const char *classify_type(struct element *element, hid_t type);
const char *put_dataset(struct buffer *record, hid_t id, const char *path);
const char *put_chunks(struct buffer *record, const struct dataset *dataset);

/* Puts a blob: a CBOR map of those attributes that are numbers or text, or nothing. */
void put_attributes(struct buffer *record, hid_t object);

/* ---- walk.c -------------------------------------------------------------------------------- */

void list_file(hid_t file);
