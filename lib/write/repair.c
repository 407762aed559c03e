/* Cutting a torn file back to its last whole generation. What is cut off is saved first. */
#include "buffer.h"
#include "draft.h"
#include "formats/zt/history.h"
#include "lock.h"
#include "sink.h"

#include <fcntl.h>
#include <stdio.h>

#define TAIL_SUFFIX ".cut"

/* Moves an earlier tail to the first free name of NAME.1, NAME.2 and so on. */
static int make_way(const struct destination *place, ztfs_error *error)
{
    struct stat status;
    if (lstat(place->path, &status) < 0)
        return 0;
    AUTO_BUFFER struct buffer older = {0};
    unsigned number = 0;
    do {
        older.size = 0;
        buffer_printf(&older, "%s.%u", place->path, ++number);
        if (older.failed)
            return fail_memory(error);
    } while (lstat((char *)older.data, &status) == 0);
    if (rename(place->path, (char *)older.data) < 0)
        return fail_errno(error, "%s: cannot rename", place->path);
    return 0;
}

static int write_tail(const struct destination *place, const struct file *file, uint64_t start,
                      ztfs_error *error)
{
    AUTO_DRAFT struct draft draft = {0};
    if (draft_open(&draft, place, file->status.st_mode & 0666, error) < 0)
        return -1;
    struct sink sink = {.fd = draft.fd, .path = place->path};
    uint64_t length = file->size - start;
    int fd = file_descriptor(file, &start, length, error);
    if (fd < 0 || sink_copy(&sink, fd, start, length, error) < 0 || draft_sync(&draft, error) < 0 ||
        make_way(place, error) < 0 || draft_publish(&draft, place->name, false, error) < 0)
        return -1;
    return destination_sync(place, error);
}

static int save_tail(const struct file *file, uint64_t start, ztfs_error *error)
{
    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s" TAIL_SUFFIX, file->path);
    if (path.failed)
        return fail_memory(error);
    struct destination place;
    if (destination_open(&place, (char *)path.data, error) < 0)
        return -1;
    int result = write_tail(&place, file, start, error);
    close(place.directory);
    if (result < 0)
        return fail_within(error,
                           "%s: cannot keep the torn end (`truncate -s %" PRIu64
                           "` repairs the file without it)",
                           file->path, start);
    return 0;
}

/* A footer of a later version, or one whose manifest is intact, was written that way on purpose. */
static bool is_torn(ztfs_bytes file)
{
    struct zt_footer footer;
    ztfs_error ignored;
    if (file.size < ZT_MAGIC_SIZE + ZT_FOOTER_SIZE ||
        memcmp(file.data + file.size - ZT_MAGIC_SIZE, ZT_MAGIC, ZT_MAGIC_SIZE) != 0)
        return true;
    if (zt_footer_decode(&footer, file.data + file.size - ZT_FOOTER_SIZE, &ignored) < 0)
        return false;
    return !range_within(footer.manifest_offset, footer.manifest_length, file.size) ||
           xxh3_of((ztfs_bytes){file.data + footer.manifest_offset, footer.manifest_length}) !=
               footer.manifest_hash;
}

static int find_end(uint64_t *end, struct file *file, ztfs_error *error)
{
    if (!file_starts_with(file, ZT_MAGIC))
        return fail(error, EINVAL, "%s: not a .zt v2 file", file->path);
    AUTO_GENERATION struct zt_generation shown = {0};
    bool valid = zt_generation_read(&shown, file, file->size, error) == 0;
    if (!valid && (error->code == ENOMEM || !is_torn(file_peek(file, 0, file->size))))
        return fail_within(error, "%s: cannot be repaired", file->path);

    AUTO_GENERATION struct zt_generation last = {0};
    bool found = zt_last_generation(&last, file, error) == 0;
    if (!found && error->code != ENOENT)
        return -1;
    if (!found && !valid)
        return fail(error, EINVAL,
                    "%s: holds no whole generation; if it is a download, fetch it again",
                    file->path);
    /* Cut just after a footer within a tensor, a file can pass for valid and yet hide its last. */
    bool hidden = found && last.footer.manifest_offset > shown.footer.manifest_offset;
    *end = !valid || hidden ? last.end : shown.end;
    return 0;
}

static int cut_back(uint64_t *dropped, struct file *file, int fd, ztfs_error *error)
{
    uint64_t end = 0;
    if (find_end(&end, file, error) < 0)
        return -1;
    if (end < file->size) {
        if (save_tail(file, end, error) < 0 || file_check(file, error) < 0)
            return -1;
        if (ftruncate(fd, end) < 0 || sync_file(fd) < 0)
            return fail_errno(error, "%s: cannot cut off the torn end", file->path);
    }
    *dropped = file->size - end;
    return 0;
}

int ztfs_repair(uint64_t *dropped, const char *path, ztfs_error *error)
{
    if (ztfs_is_remote(path))
        return fail(error, EROFS, "%s: ztfs uploads nothing; repair a local copy", path);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_errno(error, "%s: cannot open for writing", path);
    struct file *file;
    if (lock_file(fd, path, error) < 0 || file_open_fd(&file, fd, path, error) < 0)
        return -1;
    int result = cut_back(dropped, file, fd, error);
    file_close(file);
    return result;
}
