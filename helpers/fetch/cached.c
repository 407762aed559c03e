/* Writing the cache's entries. entry.h has their layout and their rules. */
#include "object.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#define OPEN_ATTEMPTS 20 /* each fails only if another process removes the entry just then */

static int fail_writing(ztfs_error *error)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return fail(error, ENOSPC,
                    "the cache's disk is full; free some space, or name another with -o cachedir=");
    return fail_errno(error, "cannot write to the cache");
}

void cached_trim(void)
{
    source.counters->cache_used = store_trim(source.store, source.counters->cache_capacity);
}

/* On a full disk, older entries give way: first a few, in the end all. -1 sets errno. */
static int write_evicting(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (uint64_t keep = UINT64_MAX; pwrite_all(fd, bytes, length, offset);) {
        if ((errno != ENOSPC && errno != EDQUOT) || keep == 0)
            return -1;
        uint64_t left = store_trim(source.store, keep);
        keep = left > keep ? 0 : left / 2;
    }
    return 0;
}

static int set_marks(const struct object *object, uint64_t first, uint64_t end, enum mark mark)
{
    uint8_t marks[4096];
    memset(marks, mark, min_u64(sizeof marks, end - first));
    for (uint64_t at = first; at < end; at += sizeof marks)
        if (write_evicting(object->entry.fd, marks, min_u64(sizeof marks, end - at),
                           sizeof(struct entry_header) + at))
            return -1;
    return 0;
}

/* Changes each MARK_WRITTEN among `seen`, which are the marks or a copy of them. */
static int change_written(const struct object *object, const uint8_t *seen, enum mark mark)
{
    uint64_t blocks = entry_blocks(object->size);
    for (uint64_t first = 0, end; first < blocks; first = end + 1) {
        for (end = first; end < blocks && seen[end] == MARK_WRITTEN;)
            end++;
        if (end > first && set_marks(object, first, end, mark))
            return -1;
    }
    return 0;
}

/* Those who have a damaged entry open see the verdict, and nobody else finds it again. */
static void pronounce(const struct object *object, enum verdict verdict)
{
    if (verdict != VERDICT_SOUND)
        store_remove(source.store, object->copy_name);
    pwrite_all(object->entry.fd, &(uint8_t){verdict}, 1, offsetof(struct entry_header, verdict));
}

static int check_digest(const struct object *object, ztfs_error *error)
{
    if (!object->has_digest || object->marks.header->verdict != VERDICT_NONE)
        return marks_check(&object->marks, error);
    AUTO_FREE struct hasher *hasher = hasher_new(DIGEST_SHA256);
    AUTO_FREE uint8_t *piece = malloc(MIB);
    if (!hasher || !piece)
        return fail_memory(error);
    for (uint64_t done = 0; done < object->size; done += MIB) {
        size_t length = min_u64(MIB, object->size - done);
        if (pread_all(object->copy.fd, piece, length, done))
            return fail_errno(error, "cannot read the cache");
        hasher_update(hasher, piece, length);
    }
    struct digest found = hasher_finish(hasher);
    bool sound = digest_equal(&found, &object->digest);
    pronounce(object, sound ? VERDICT_SOUND : VERDICT_WRONG_DIGEST);
    if (marks_check(&object->marks, error))
        return -1;
    return sound ? 0 : fail(error, EIO, "what was fetched has the wrong SHA-256");
}

/* ---- Opening ------------------------------------------------------------------------------- */

enum { TRY_AGAIN = 1 };

/* If `alone` is given, the lock is exclusive where it can be. TRY_AGAIN if the file has gone. */
static int open_locked(struct locked_file *file, struct stat *status, const char *name, int create,
                       bool *alone, ztfs_error *error)
{
    int flags = O_CLOEXEC | O_NOFOLLOW;
    if ((file->fd = openat(source.store, name, O_RDWR | create | flags, 0600)) < 0)
        return errno == ENOENT && !create ? TRY_AGAIN : fail_writing(error);
    if ((file->reader = openat(source.store, name, O_RDONLY | flags)) < 0)
        return errno == ENOENT ? TRY_AGAIN : fail_writing(error);
    bool exclusive = alone && (*alone = entry_lock(file->fd, F_WRLCK, false));
    struct stat readable;
    if ((!exclusive && !entry_lock(file->fd, F_RDLCK, true)) || fstat(file->fd, status) ||
        fstat(file->reader, &readable))
        return fail_errno(error, "cannot lock the cache");
    return status->st_nlink > 0 && readable.st_ino == status->st_ino ? 0 : TRY_AGAIN;
}

static void close_locked(const struct locked_file *file)
{
    cleanup_close(&file->reader);
    cleanup_close(&file->fd);
}

/* The marks are written out, so that reading or setting one never needs room on the disk. */
static int lay_out(const struct object *object, const char *name)
{
    struct entry_header header = {.magic = ENTRY_MAGIC, .size = object->size};
    snprintf(header.name, sizeof header.name, "%s", name);
    if (getentropy(&header.tag, sizeof header.tag) ||
        set_marks(object, 0, entry_blocks(object->size), MARK_ABSENT))
        return -1;
    return write_evicting(object->entry.fd, &header, sizeof header, 0);
}

/* TRY_AGAIN if the entry and its copy are not a sound pair. */
static int take_copy(struct object *object, bool is_new, ztfs_error *error)
{
    struct entry_header header;
    struct stat status;
    if (!entry_read_header(&header, object->entry.fd))
        return TRY_AGAIN;
    entry_name_copy(object->copy_name, object->key, header.tag);
    int result = open_locked(&object->copy, &status, object->copy_name,
                             is_new ? O_CREAT | O_EXCL : 0, NULL, error);
    if (result)
        return result;
    if (is_new)
        return ftruncate(object->copy.fd, (off_t)object->size) ? fail_writing(error) : 0;
    if (header.size == object->size && (uint64_t)status.st_size == object->size &&
        header.verdict <= VERDICT_SOUND)
        return 0;
    unlinkat(source.store, object->copy_name, 0);
    return TRY_AGAIN;
}

static int take_entry(struct object *object, const char *name, ztfs_error *error)
{
    bool alone;
    struct stat status;
    int result = open_locked(&object->entry, &status, object->key, O_CREAT, &alone, error);
    if (result)
        return result;
    bool is_new = status.st_size == 0;
    if (is_new && !alone)
        return TRY_AGAIN;
    if (is_new && lay_out(object, name))
        return fail_writing(error);
    if ((result = take_copy(object, is_new, error)) == TRY_AGAIN)
        unlinkat(source.store, object->key, 0);
    if (result)
        return result;
    if (marks_map(&object->marks, object->entry.fd, object->size))
        return fail_errno(error, "cannot map the cache");
    if (alone && (change_written(object, object->marks.of_block, MARK_ABSENT) ||
                  !entry_lock(object->entry.fd, F_RDLCK, false)))
        return fail_writing(error);
    futimens(object->copy.fd, NULL);

    /* Two fetchers that each store a last piece can both leave the check to the other. */
    uint64_t blocks = entry_blocks(object->size);
    return marks_first_absent(&object->marks, 0, blocks) == blocks ? check_digest(object, error)
                                                                   : 0;
}

void cached_close(struct object *object)
{
    marks_unmap(&object->marks);
    close_locked(&object->copy);
    close_locked(&object->entry);
    object->present_up_to = 0;
    object->unsynced = false;
}

int cached_open(struct object *object, const char *name, ztfs_error *error)
{
    for (unsigned attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        object->entry = object->copy = (struct locked_file){-1, -1};
        int result = take_entry(object, name, error);
        if (result == 0)
            return 0;
        cached_close(object);
        if (result < 0)
            return -1;
        usleep(1000 * attempt);
    }
    return fail(error, EBUSY, "its entry in the cache keeps being removed");
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* The last piece is withheld until the whole has been checked, so no copy of a bad file ends. */
int cached_write(struct object *object, uint64_t offset, ztfs_bytes bytes, ztfs_error *error)
{
    if (write_evicting(object->copy.fd, bytes.data, bytes.size, offset))
        return fail_writing(error);
    source.counters->cache_used += bytes.size;
    uint64_t first = offset / BLOCK_SIZE, end = entry_blocks(offset + bytes.size);
    uint64_t blocks = entry_blocks(object->size);
    pthread_mutex_lock(&object->marking);
    object->present_up_to = marks_first_absent(&object->marks, object->present_up_to, blocks);
    bool completes =
        object->present_up_to >= first && marks_first_absent(&object->marks, end, blocks) == blocks;
    int result = completes ? check_digest(object, error) : 0;
    if (result == 0 && set_marks(object, first, end, MARK_WRITTEN))
        result = fail_writing(error);
    pthread_mutex_unlock(&object->marking);
    object->unsynced = true;
    return result;
}

void cached_sync(struct object *object)
{
    uint64_t blocks = entry_blocks(object->size);
    AUTO_FREE uint8_t *before = object->unsynced ? malloc(blocks) : NULL;
    if (!before)
        return;
    object->unsynced = false;
    memcpy(before, object->marks.of_block, blocks);
    if (fdatasync(object->copy.fd))
        pronounce(object, VERDICT_DISK_FAILED);
    else
        change_written(object, before, MARK_DURABLE);
}

void cached_release(struct object *object)
{
    cached_sync(object);
    if (!*object->version) /* nothing could tell whether it is still the same file */
        store_remove(source.store, object->copy_name);
    futimens(object->copy.fd, NULL);
    entry_lock(object->copy.fd, F_UNLCK, false);
    entry_lock(object->entry.fd, F_UNLCK, false);
}
