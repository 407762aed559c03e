/*
 * The library's side of HDF5: a listing from a lister that a file has taken over, and the chunks
 * that it points to. An input is a byte of options, the listing's size in two bytes, the listing,
 * and what follows the signature in the file.
 */
#include "harness.h"

#include "buffer.h"
#include "cursor.h"

enum { CHECK_SUMS = 1, TINY_CACHE = 2 };

static int write_listing(void *context, int source, int listing, ztfs_error *error)
{
    (void)source, (void)error;
    const ztfs_bytes *bytes = context;
    fuzz_require(pwrite_all(listing, bytes->data, bytes->size, 0) == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over((ztfs_bytes){data, size});
    uint8_t flags = cursor_u8(&input);
    uint16_t listing_size = cursor_u16(&input);
    ztfs_bytes listing = cursor_take(&input, min_u64(listing_size, cursor_left(&input)));
    ztfs_bytes content = cursor_take(&input, cursor_left(&input));

    AUTO_BUFFER struct buffer file = {0};
    buffer_put(&file, "\x89HDF\r\n\x1a\n", 8);
    buffer_put(&file, content.data, content.size);
    fuzz_require(!file.failed);
    struct open_options options = {
        .formats = "hdf5",
        .cache_size = flags & TINY_CACHE ? 16 * KIB : 8 * MIB,
        .verify = flags & CHECK_SUMS ? ZTFS_VERIFY_READ : ZTFS_VERIFY_OFF,
        .run_lister = write_listing,
        .lister_context = &listing,
    };
    return fuzz_open(fuzz_write("input.h5", file.data, file.size), &options);
}
