/* The storage of a chunked dataset. */
#pragma once

#include "filters.h"
#include "model/builder.h"

struct chunk {
    uint64_t cell;
    uint64_t offset;
    uint64_t size;
    uint32_t filter_mask;
};

struct chunked_dataset {
    const uint64_t *shape, *chunk_shape; /* of `rank` dimensions, none of them 0 */
    size_t rank;
    ztfs_bytes fill; /* one element */
    uint64_t nbytes;
    const struct filter *filters; /* in the model's arena */
    size_t filter_count;
    const struct chunk *chunks; /* likewise */
    size_t chunk_count;
};

/* Why the chunks cannot be read in bounded memory and time, or NULL. Ask before storage_chunks. */
const char *chunks_too_costly(const struct chunked_dataset *dataset);

/* Checks the chunks against the grid and the file. Absent ones read as the fill value. */
ztfs_storage *storage_chunks(ztfs_model *model, struct file *file,
                             const struct chunked_dataset *dataset, ztfs_error *error);
