/* Writing the cache's entries. entry.h has their layout and their rules. */
#include "object.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#define OPEN_ATTEMPTS 5 /* each fails only if somebody removes or damages the entry just then */

static int fail_writing(ztfs_error *error)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return fail(error, ENOSPC,
                    "the cache's disk is full; free some space, or name another with -o cachedir=");
    return fail_errno(error, "cannot write to the cache");
}

/* After a failure: true if that was a full disk, on which other blocks have now given way. */
static bool made_room(void)
{
    int code = errno;
    bool made = (code == ENOSPC || code == EDQUOT) && room_halve();
    errno = code;
    return made;
}

/* -1 sets errno. */
static int write_evicting(int fd, const void *bytes, size_t length, uint64_t offset)
{
    while (pwrite_all(fd, bytes, length, offset))
        if (!made_room())
            return -1;
    return 0;
}

static int set_marks(const struct object *object, const uint64_t *marks, uint64_t first,
                     size_t count)
{
    return write_evicting(object->entry.index, marks, count * sizeof *marks, mark_offset(first));
}

static int set_time(const struct object *object, uint64_t segment)
{
    uint64_t time = room_clock() + (object->unread[segment] > 0 ? UNREAD_SECONDS * 1000 : 0);
    return write_evicting(object->entry.index, &time, sizeof time,
                          time_offset(object->facts.size, segment));
}

static void set_verdict(const struct object *object, enum verdict verdict)
{
    pwrite_all(object->entry.index, &(uint8_t){verdict}, 1, offsetof(struct entry_header, verdict));
}

/* Those who have the entry open see the verdict, and nobody else finds a bad one again. */
void cached_pronounce(struct object *object, enum verdict verdict)
{
    ztfs_error ignored;
    if (verdict > VERDICT_SOUND) {
        AUTO_CLOSE int cache = room_lock(&ignored);
        entry_remove(cache, object->key);
        object->condemned = verdict;
    }
    set_verdict(object, verdict);
}

/* ---- Opening ------------------------------------------------------------------------------- */

/* Needs the cache's lock. -1 sets errno. */
static int make_entry(const struct object *object, int cache)
{
    struct entry_header header = {.magic = ENTRY_MAGIC, .size = object->facts.size};
    snprintf(header.name, sizeof header.name, "%.*s/%s", (int)source.root_length, source.name,
             object->path + strlen(source.root));
    char copy[KEY_DIGITS + sizeof COPY_SUFFIX];
    snprintf(copy, sizeof copy, "%s" COPY_SUFFIX, object->key);
    entry_remove(cache, object->key);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    AUTO_ENTRY struct entry entry = {.copy = openat(cache, copy, flags, 0600), .index = -1};
    if (entry.copy < 0 || getentropy(&header.tag, sizeof header.tag) ||
        ftruncate(entry.copy, (off_t)header.size) ||
        (entry.index = openat(cache, object->key, flags, 0600)) < 0 ||
        ftruncate(entry.index, (off_t)index_size(header.size)))
        return -1;
    return pwrite_all(entry.index, &header, sizeof header, 0);
}

static bool open_usable(struct entry *out, const struct object *object, int cache, int mode)
{
    struct entry_header header;
    if (!entry_open(out, &header, cache, object->key, mode))
        return false;
    if (header.size == object->facts.size && header.verdict <= VERDICT_SOUND)
        return true;
    entry_close(out);
    return false;
}

/* `readable` may be NULL. -1 sets errno. */
static int open_locked(struct entry *writable, struct entry *readable, const struct object *object,
                       int cache)
{
    if (!open_usable(writable, object, cache, O_RDWR)) {
        /* A lack of descriptors is no reason to replace it. */
        AUTO_ENTRY struct entry spare = {.index = dup(cache), .copy = dup(cache)};
        if (spare.copy < 0 || make_entry(object, cache))
            return -1;
        errno = ENOENT;
        if (!open_usable(writable, object, cache, O_RDWR))
            return -1;
    }
    if (!readable)
        return 0;
    errno = ENOENT;
    if (!open_usable(readable, object, cache, O_RDONLY)) {
        entry_close(writable);
        return -1;
    }
    entry_lock(readable->index, F_RDLCK, 0, 0);
    if (!object->facts.has_version) /* nothing could tell whether it is still the same file */
        entry_remove(cache, object->key);
    return 0;
}

static int open_files(struct entry *writable, struct entry *readable, const struct object *object,
                      ztfs_error *error)
{
    room_reserve(2 * sizeof(struct entry_header));
    for (unsigned attempt = 1;; attempt++) {
        int cache = room_lock(error);
        if (cache < 0)
            return -1;
        int result = open_locked(writable, readable, object, cache);
        cleanup_close(&cache);
        if (result == 0)
            return 0;
        if (errno == ENOENT ? attempt == OPEN_ATTEMPTS : !made_room())
            return fail_writing(error);
    }
}

int cached_open(struct object *object, ztfs_error *error)
{
    object->known_up_to = 0;
    return open_files(&object->entry, object->facts.has_version ? NULL : &object->readable, object,
                      error);
}

static bool is_intact(const struct entry *entry)
{
    struct entry_header header;
    struct stat index, copy;
    return fstat(entry->copy, &copy) == 0 && copy.st_nlink > 0 &&
           (uint64_t)copy.st_size == entry->size && fstat(entry->index, &index) == 0 &&
           index.st_nlink > 0 && entry_read_header(&header, entry->index);
}

/* Needs `writing`. Moves to the files that now have the entry's name. */
static int reopen(struct object *object, struct entry *readable, ztfs_error *error)
{
    if (!object->condemned && entry_verdict(&object->entry) > VERDICT_SOUND)
        object->condemned = entry_verdict(&object->entry);
    if (verdict_check(object->condemned, error))
        return -1;
    if (!object->facts.has_version || (!readable && is_intact(&object->entry)))
        return 0;
    struct entry fresh;
    if (open_files(&fresh, readable, object, error))
        return -1;
    dup2(fresh.index, object->entry.index);
    dup2(fresh.copy, object->entry.copy);
    entry_close(&fresh);
    object->known_up_to = 0;
    return 0;
}

int cached_hand_out(struct entry *out, struct object *object, ztfs_error *error)
{
    if (!object->facts.has_version) {
        *out = (struct entry){.index = dup(object->readable.index),
                              .copy = dup(object->readable.copy)};
        return out->copy < 0 ? fail_errno(error, "cannot open the cache") : 0;
    }
    struct entry readable;
    pthread_mutex_lock(&object->writing);
    int result = reopen(object, &readable, error);
    pthread_mutex_unlock(&object->writing);
    if (result == 0)
        *out = readable;
    return result;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* The verdict falls due before the last block is present, so no copy of a bad file can end. */
static int mark_piece(struct object *object, const uint64_t *marks, uint64_t first, size_t count)
{
    if (object->facts.has_digest && entry_verdict(&object->entry) == VERDICT_NONE) {
        uint64_t known[PIECE_BLOCKS], blocks = entry_blocks(object->facts.size);
        for (size_t i = 0; i < count; i++)
            known[i] = marks[i] & ~(uint64_t)MARK_PRESENT;
        if (set_marks(object, known, first, count))
            return -1;
        object->known_up_to =
            entry_first_without(&object->entry, MARK_KNOWN, object->known_up_to, blocks);
        if (object->known_up_to == blocks)
            set_verdict(object, VERDICT_DUE);
    }
    return set_marks(object, marks, first, count);
}

static int write_piece(struct object *object, uint64_t offset, ztfs_bytes bytes,
                       const uint64_t *marks, ztfs_error *error)
{
    uint64_t first = offset / BLOCK_SIZE, count = entry_blocks(bytes.size), earlier[PIECE_BLOCKS];
    entry_read_words(&object->entry, earlier, mark_offset(first), count);
    for (size_t i = 0; i < count; i++) {
        if (marks_contradict(earlier[i], marks[i])) {
            cached_pronounce(object, VERDICT_CHANGED);
            return verdict_check(VERDICT_CHANGED, error);
        }
    }
    /* The time comes first, since it is by their times that segments are found and evicted. */
    for (uint64_t i = offset / SEGMENT_SIZE; i < entry_segments(offset + bytes.size); i++)
        if (set_time(object, i))
            return fail_writing(error);
    if (write_evicting(object->entry.copy, bytes.data, bytes.size, offset) ||
        mark_piece(object, marks, first, count))
        return fail_writing(error);
    return 0;
}

int cached_write(struct object *object, uint64_t offset, ztfs_bytes bytes, ztfs_error *error)
{
    uint64_t marks[PIECE_BLOCKS] = {0};
    for (size_t at = 0; at < bytes.size; at += BLOCK_SIZE)
        marks[at / BLOCK_SIZE] =
            mark_of((ztfs_bytes){bytes.data + at, min_u64(BLOCK_SIZE, bytes.size - at)});
    room_reserve(bytes.size);
    pthread_mutex_lock(&object->writing);
    int result = reopen(object, NULL, error);
    if (result == 0) {
        entry_lock(object->entry.copy, F_RDLCK, offset, bytes.size);
        result = write_piece(object, offset, bytes, marks, error);
        entry_lock(object->entry.copy, F_UNLCK, offset, bytes.size);
    }
    pthread_mutex_unlock(&object->writing);
    return result;
}

int cached_repair(struct object *object, uint64_t first, uint64_t end, ztfs_error *error)
{
    const struct entry *entry = &object->entry;
    pthread_mutex_lock(&object->writing);
    int result = reopen(object, NULL, error);
    for (uint64_t i = first;
         result == 0 && (i = entry_first_with(entry, MARK_PRESENT, i, end)) < end; i++) {
        uint8_t block[BLOCK_SIZE];
        uint64_t mark;
        if (entry_read_blocks(entry, block, i, 1))
            continue;
        entry_read_words(entry, &mark, mark_offset(i), 1);
        mark &= ~(uint64_t)MARK_PRESENT;
        if (set_marks(object, &mark, i, 1))
            result = fail_writing(error);
    }
    pthread_mutex_unlock(&object->writing);
    return result;
}

void cached_touch(struct object *object, uint64_t first, uint64_t end)
{
    uint64_t time = room_clock();
    for (uint64_t i = first; i < end; i++)
        pwrite_all(object->entry.index, &time, sizeof time, time_offset(object->facts.size, i));
}
