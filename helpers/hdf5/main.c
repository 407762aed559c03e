/*
 * ztfs-hdf5 < FILE > LISTING
 *
 * Lists the datasets of an HDF5 file and where their bytes lie. libhdf5 has a long record of
 * memory faults on bad files, so it is linked into this program alone, and runs only once the
 * process has confined itself.
 */
#include "lister.h"

#include <stdio.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    struct stat source, listing;
    if (argc != 1 || fstat(LISTER_SOURCE, &source) != 0 || !S_ISREG(source.st_mode) ||
        fstat(LISTER_LISTING, &listing) != 0 || !S_ISREG(listing.st_mode)) {
        fprintf(stderr, "usage: %s < FILE > LISTING\nztfs runs this program itself.\n", argv[0]);
        return 2;
    }
    struct dataset_extent range = {0, source.st_size};
    if (listing.st_size == sizeof range &&
        (pread_all(LISTER_LISTING, &range, sizeof range, 0) != 0 ||
         ftruncate(LISTER_LISTING, 0) != 0)) {
        perror("cannot read the request");
        return 2;
    }
    output_start(listing_limit(range.size));
    clearenv(); /* variables could choose another driver, or plugins */
    if (!confine_lister(range.size))
        refuse("HDF5 is read only in a process confined by seccomp, which failed here: %s",
               strerror(errno));
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5PLset_loading_state(0);
    list_file(driver_open(range));
    output_end();
}
