/*
 * Where a dataset's chunks lie.
 *
 * Each chunk is looked up by its place in the grid, as a read would do. If most of the grid is
 * filled, every cell is tried. If not, a scan of the index says which cells to try. The scan is no
 * more than a hint, since libhdf5 reports wrong places for some kinds of index.
 */
#include "lister.h"

#include <stdio.h>

/* Plugins go by the numbers that the HDF Group has registered for them. */
static const H5Z_filter_t filter_ids[FILTER_KINDS] = {
    [FILTER_DEFLATE] = H5Z_FILTER_DEFLATE,
    [FILTER_SHUFFLE] = H5Z_FILTER_SHUFFLE,
    [FILTER_FLETCHER32] = H5Z_FILTER_FLETCHER32,
    [FILTER_LZF] = 32000,
    [FILTER_ZSTD] = 32015,
    [FILTER_LZ4] = 32004,
};

/* Trying this many cells for each chunk is as quick as scanning the index. */
#define DENSE_CELLS_PER_CHUNK 4

/* When the scan misleads, this many cells are tried, which takes a few seconds. */
#define MAX_CELLS_TRIED 4000000

#define CELLS_PER_STEP 4096

struct chunk_search {
    const struct dataset *dataset;
    struct buffer *record;
    hsize_t chunk[HDF5_MAX_RANK];
    uint64_t grid[HDF5_MAX_RANK];
    uint64_t cells;
    bool edges_unfiltered;
    uint64_t tried, found;
    struct buffer hints; /* of uint64_t cells */
};

static const char *unsupported_filter(H5Z_filter_t id, const char *name)
{
    static char words[160];
    snprintf(words, sizeof words, "stored with the unsupported filter %d (%.64s)", (int)id,
             *name ? name : "unnamed");
    return words;
}

static const char *put_filters(struct buffer *record, hid_t creation)
{
    int count = H5Pget_nfilters(creation);
    if (count < 0 || count > HDF5_MAX_FILTERS)
        return library_failure();
    buffer_put_le(record, count, 1);
    for (int i = 0; i < count; i++) {
        unsigned parameter = 0;
        char name[64] = "";
        H5Z_filter_t id =
            H5Pget_filter2(creation, i, NULL, &(size_t){1}, &parameter, sizeof name, name, NULL);
        size_t kind = 0;
        while (kind < FILTER_KINDS && filter_ids[kind] != id)
            kind++;
        if (kind == FILTER_KINDS)
            return unsupported_filter(id, name);
        buffer_put_le(record, kind, 1);
        buffer_put_le(record, parameter, 4);
    }
    return NULL;
}

static void try_cell(struct chunk_search *search, uint64_t cell)
{
    const struct dataset *dataset = search->dataset;
    hsize_t origin[HDF5_MAX_RANK];
    bool on_edge = false;
    uint64_t rest = cell;
    for (int i = dataset->rank; i-- > 0; rest /= search->grid[i]) {
        origin[i] = rest % search->grid[i] * search->chunk[i];
        on_edge |= search->chunk[i] > dataset->shape[i] - origin[i];
    }
    if (++search->tried % CELLS_PER_STEP == 0)
        report_progress();

    struct dataset_extent extent;
    uint32_t mask;
    if (!driver_locate_chunk(dataset->id, origin, &extent, &mask))
        return;
    buffer_put_le(search->record, cell, 8);
    buffer_put_le(search->record, extent.offset, 8);
    buffer_put_le(search->record, extent.size, 8);
    buffer_put_le(search->record, on_edge && search->edges_unfiltered ? UINT32_MAX : mask, 4);
    search->found++;
}

static void add_hint(struct chunk_search *search, const hsize_t *origin)
{
    uint64_t cell = 0;
    for (int i = 0; i < search->dataset->rank; i++) {
        if (origin[i] >= search->dataset->shape[i])
            return;
        cell = cell * search->grid[i] + origin[i] / search->chunk[i];
    }
    buffer_put(&search->hints, &cell, sizeof cell);
    if (search->hints.size / sizeof cell % CELLS_PER_STEP == 0 && !search->hints.failed)
        report_progress();
}

#if H5_VERSION_GE(1, 14, 0)

static int visit_chunk(const hsize_t *origin, unsigned mask, haddr_t address, hsize_t size,
                       void *search)
{
    (void)mask, (void)address, (void)size;
    add_hint(search, origin);
    return H5_ITER_CONT;
}

static void scan_index(struct chunk_search *search)
{
    H5Dchunk_iter(search->dataset->id, H5P_DEFAULT, visit_chunk, search);
}

#else

/* The one linear scan that older libraries offer prints a line for each chunk: "... [0, 64]". */
static void scan_index(struct chunk_search *search)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *standard = stdout, *capture = open_memstream(&text, &size);
    if (!capture)
        return;
    stdout = capture;
    H5Ddebug(search->dataset->id);
    stdout = standard;
    if (fclose(capture) != 0 || !text)
        return;
    for (char *at = strchr(text, '['); at; at = strchr(at, '[')) {
        hsize_t origin[HDF5_MAX_RANK] = {0};
        for (int i = 0; i < search->dataset->rank && *at; i++)
            origin[i] = strtoull(at + 1, &at, 10);
        add_hint(search, origin);
    }
}

#endif

static int compare_cells(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void try_hinted_cells(struct chunk_search *search)
{
    scan_index(search);
    uint64_t *cells = (uint64_t *)search->hints.data;
    size_t count = search->hints.size / sizeof *cells;
    if (count > 0)
        qsort(cells, count, sizeof *cells, compare_cells);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || cells[i] != cells[i - 1])
            try_cell(search, cells[i]);
    buffer_free(&search->hints);
}

static const char *find_chunks(struct chunk_search *search, uint64_t count)
{
    size_t start = search->record->size;
    bool sparse = search->cells / DENSE_CELLS_PER_CHUNK > count;
    if (sparse && count > 0)
        try_hinted_cells(search);
    if (search->found == count)
        return NULL;

    search->record->size = start;
    search->found = 0;
    uint64_t end = sparse ? min_u64(search->cells, MAX_CELLS_TRIED) : search->cells;
    for (uint64_t cell = 0; cell < end && search->found < count; cell++)
        try_cell(search, cell);
    return search->found == count ? NULL : "not all chunks of its index can be found in its grid";
}

const char *put_chunks(struct buffer *record, const struct dataset *dataset)
{
    struct chunk_search search = {.dataset = dataset, .record = record, .cells = 1};
    if (H5Pget_chunk(dataset->creation, HDF5_MAX_RANK, search.chunk) != dataset->rank)
        return "damaged: its chunks and its shape differ in rank";
    for (int i = 0; i < dataset->rank; i++) {
        if (search.chunk[i] == 0)
            return "damaged: its chunks are empty";
        search.grid[i] = divide_up(dataset->shape[i], search.chunk[i]);
        search.cells *= search.grid[i];
        buffer_put_le(record, search.chunk[i], 8);
    }
    const char *problem = put_filters(record, dataset->creation);
    if (problem)
        return problem;

    unsigned options;
    hsize_t count;
    if (H5Pget_chunk_opts(dataset->creation, &options) < 0 ||
        H5Dget_num_chunks(dataset->id, dataset->space, &count) < 0)
        return library_failure();
    search.edges_unfiltered = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    buffer_put_le(record, count, 8);
    return find_chunks(&search, count);
}
