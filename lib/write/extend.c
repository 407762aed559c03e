/*
 * A .zt whose footer is not at its end is invalid, so a plain append that is interrupted destroys
 * it. These steps keep it valid throughout, each being synced before the next begins:
 *
 *      [ old generation | F ]
 *   1  [ old generation | F ]                         [ F ]    a copy of the footer, at the new end
 *   2  [ old generation | F ] [ blobs ] [ manifest ]  [ F ]    unreferenced so far
 *   3  [ old generation | F ] [ blobs ] [ manifest ]  [ N ]    the new footer, within one sector
 */
#include "plan.h"
#include "target.h"

#include <fcntl.h>
#include <sys/resource.h>

#define SECTOR_SIZE 512 /* what a disk writes whole or not at all */

static uint64_t footer_offset(const struct generation *generation)
{
    uint64_t offset = generation->manifest_offset + generation->manifest.size;
    return offset % SECTOR_SIZE + ZT_FOOTER_SIZE > SECTOR_SIZE ? align_up(offset, SECTOR_SIZE)
                                                               : offset;
}

static int reserve(const ztfs_target *target, uint64_t end, ztfs_error *error)
{
    /* A write across this limit would store half a footer, and then kill the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
        return fail(error, EFBIG, "%s: would outgrow the limit on file sizes (ulimit -f)",
                    target->path);

    uint64_t start = target->status.st_size;
    if (reserve_room(target->fd, start, end - start) < 0)
        return fail_errno(error, "%s: cannot grow by %" PRIu64 " bytes", target->path, end - start);
    return 0;
}

/* The kernel reports a lost write once, so a second sync would succeed and prove nothing. */
static int sync_once(ztfs_target *target, ztfs_error *error)
{
    if (sync_data(target->fd) == 0)
        return 0;
    target->poisoned = true;
    return fail_errno(error, "%s: cannot sync", target->path);
}

static int write_footer(const ztfs_target *target, const uint8_t *footer, uint64_t offset,
                        ztfs_error *error)
{
    if (pwrite_all(target->fd, footer, ZT_FOOTER_SIZE, offset) < 0)
        return fail_errno(error, "%s: cannot write", target->path);
    return 0;
}

static int fill_gap(const ztfs_target *target, struct generation *generation, ztfs_error *error)
{
    uint64_t start = target_next_offset(target);
    struct sink sink = {target->fd, target->path, .position = start, .written_back = start};
    if (generation->fill && generation->fill(generation, &sink, error) < 0)
        return -1;
    sink.position = generation->manifest_offset;
    return sink_write(&sink, buffer_bytes(&generation->manifest), error);
}

/*
 * Gives the space back. The file is valid even if that fails. Readers take a new time on an
 * unchanged size for a rewrite, so the time goes back too.
 */
static int roll_back(const ztfs_target *target)
{
    if (ftruncate(target->fd, target->status.st_size) == 0)
        (void)futimens(target->fd,
                       (struct timespec[]){{.tv_nsec = UTIME_OMIT}, target->status.st_mtim});
    return -1;
}

int target_extend(ztfs_target *target, struct generation *generation, ztfs_error *error)
{
    if (target->status.st_nlink > 1)
        return fail(error, ESTALE, "%s: was given another hard link just now; try again",
                    target->path);
    uint64_t offset = footer_offset(generation);
    if (reserve(target, offset + ZT_FOOTER_SIZE, error) < 0 ||
        write_footer(target, target->footer, offset, error) < 0 || sync_once(target, error) < 0)
        return roll_back(target);
    /* Filling can take minutes, in which a trainer may save the next checkpoint. */
    if (fill_gap(target, generation, error) < 0 || sync_once(target, error) < 0 ||
        target_check_source(target, error) < 0)
        return roll_back(target);

    uint8_t footer[ZT_FOOTER_SIZE];
    manifest_footer(footer, buffer_bytes(&generation->manifest), generation->manifest_offset);
    if (write_footer(target, footer, offset, error) < 0)
        return roll_back(target);
    /* A reader may have seen the new footer by now, so there is no way back. */
    if (sync_once(target, error) < 0)
        return -1;

    target_take_manifest(target, &generation->manifest, generation->manifest_offset);
    return 0;
}
