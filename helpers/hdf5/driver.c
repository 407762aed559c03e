/*
 * A file driver for libhdf5 that reads one descriptor. Its own drivers open files by name and lock
 * them, which the confinement forbids.
 *
 * It also tells where chunks lie. The calls that report a chunk's address scan the whole index
 * each time in HDF5 1.10, but H5Dread_chunk looks the chunk up. So the chunk is "read", and the
 * driver notes what was asked of it and reads nothing.
 */
#include "lister.h"

static struct {
    H5FD_t base;
    bool opened;
    uint64_t start, size;
    uint64_t end_of_addresses;
    uint64_t furthest_read;
    struct dataset_extent *watch; /* set while a chunk is being located */
} source;

/* Only the first file opens, so no external link or virtual dataset is ever followed. */
static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t max_address)
{
    (void)name, (void)flags, (void)access, (void)max_address;
    if (source.opened)
        return NULL;
    source.opened = true;
    return &source.base;
}

static herr_t close_file(H5FD_t *file)
{
    (void)file;
    return 0;
}

static haddr_t get_end_of_addresses(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)file, (void)kind;
    return source.end_of_addresses;
}

static herr_t set_end_of_addresses(H5FD_t *file, H5FD_mem_t kind, haddr_t address)
{
    (void)file, (void)kind;
    source.end_of_addresses = address;
    return 0;
}

static haddr_t get_end_of_file(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)file, (void)kind;
    return source.size;
}

/* libhdf5 reads more than it needs when it guesses a size, and expects zeros past the end. */
static herr_t read_file(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address, size_t size,
                        void *out)
{
    (void)file, (void)transfer;
    if (source.watch && kind == H5FD_MEM_DRAW) {
        *source.watch = (struct dataset_extent){address, size};
        return 0;
    }
    size_t present = address < source.size ? min_u64(size, source.size - address) : 0;
    source.furthest_read = max_u64(source.furthest_read, address + size);
    memset((uint8_t *)out + present, 0, size - present);
    return pread_all(LISTER_SOURCE, out, present, source.start + address);
}

static herr_t write_file(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                         size_t size, const void *bytes)
{
    (void)file, (void)kind, (void)transfer, (void)address, (void)size, (void)bytes;
    return -1;
}

static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = 511, /* from the range that is left for private drivers */
#endif
    .name = "ztfs",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_file,
    .close = close_file,
    .get_eoa = get_end_of_addresses,
    .set_eoa = set_end_of_addresses,
    .get_eof = get_end_of_file,
    .read = read_file,
    .write = write_file,
};

/*
 * Most metadata is read once, and takes many times its stored size in memory. Left alone, the
 * cache would answer its low hit rate by growing.
 */
static herr_t keep_caches_small(hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(access, &cache) < 0)
        return -1;
    cache.incr_mode = H5C_incr__off;
    return H5Pset_mdc_config(access, &cache) < 0 ? -1 : H5Pset_cache(access, 0, 0, 0, 0);
}

static _Noreturn void refuse_unopened(void)
{
    static const char stored_size[] = "stored_eof = ";
    const char *cause = library_failure();
    const char *stated = strstr(cause, stored_size);
    uint64_t expected =
        stated ? strtoull(stated + strlen(stored_size), NULL, 10) : source.furthest_read;
    if (expected > source.size)
        refuse("truncated: expected at least %" PRIu64 " bytes, found %" PRIu64, expected,
               source.size);
    refuse("%s", cause);
}

hid_t driver_open(struct dataset_extent range)
{
    source.start = range.offset;
    source.size = range.size;
    AUTO_ID hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_driver(access, H5FDregister(&driver), NULL) < 0 || keep_caches_small(access) < 0)
        refuse("%s", library_failure());
    hid_t file = H5Fopen("/source", H5F_ACC_RDONLY, access);
    if (file < 0)
        refuse_unopened();
    return file;
}

uint64_t driver_stated_size(void)
{
    return source.end_of_addresses;
}

bool driver_locate_chunk(hid_t dataset, const hsize_t *origin, struct dataset_extent *extent,
                         uint32_t *filter_mask)
{
    uint8_t untouched;
    *extent = (struct dataset_extent){0};
    source.watch = extent;
#if H5_VERSION_GE(2, 0, 0)
    herr_t result =
        H5Dread_chunk2(dataset, H5P_DEFAULT, origin, filter_mask, &untouched, &(size_t){SIZE_MAX});
#else
    herr_t result = H5Dread_chunk(dataset, H5P_DEFAULT, origin, filter_mask, &untouched);
#endif
    source.watch = NULL;
    return result >= 0 && extent->size > 0;
}
