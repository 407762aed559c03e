#include "spool.h"

#include "../tree/log.h"
#include "arena.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/fsuid.h>

#define SPOOL_SUFFIX ".spool"
#define UNWRITABLE "its folder cannot be written; choose another place with -o overlay=PATH"

/* The journal is rewritten once it has this many lines for each file, and this many more. */
enum { COMPACT_RATIO = 8, COMPACT_SLACK = 2000 };

struct spool {
    char *path;
    const char *name; /* the end of `path` */
    char *former;     /* the name that it may have had, or NULL */
    int parent;
    atomic_int sync_error; /* of the first sync that failed */

    pthread_mutex_t lock; /* guards the rest; `directory` is constant while there are files */
    int directory;        /* locked with flock(); -1 while we hold no spool */
    struct journal journal;
    size_t files;
    uint64_t last_file;
};

int spool_new(struct spool **out, const char *target, const char *former, ztfs_error *error)
{
    const char *slash = strrchr(target, '/');
    size_t name_start = slash ? (size_t)(slash + 1 - target) : 0;
    AUTO_FREE char *folder = text_format("%.*s.", (int)name_start, target);
    struct spool *spool = folder ? malloc(sizeof *spool) : NULL;
    if (!spool)
        return fail_memory(error);
    *spool = (struct spool){.path = text_format("%s" SPOOL_SUFFIX, target),
                            .former =
                                former ? text_format("%s" SPOOL_SUFFIX, former + name_start) : NULL,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .directory = -1};
    spool->parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->parent < 0 || !spool->path || (former && !spool->former)) {
        (void)(spool->parent < 0 ? fail_errno(error, "%s: cannot open its folder", target)
                                 : fail_memory(error));
        spool_free(spool);
        return -1;
    }
    spool->name = spool->path + name_start;
    *out = spool;
    return 0;
}

const char *spool_path(const struct spool *spool)
{
    return spool->path;
}

int spool_check_place(const struct spool *spool, ztfs_error *error)
{
    if (faccessat(spool->parent, ".", W_OK, AT_EACCESS) == 0 || (errno != EACCES && errno != EROFS))
        return 0;
    return fail(error, EROFS, "%s: " UNWRITABLE, spool->path);
}

int spool_directory(struct spool *spool)
{
    return spool->directory;
}

/* ---- Taking and leaving the directory ------------------------------------------------------ */

static int check_and_lock(int directory, ztfs_error *error)
{
    bool locked = flock(directory, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno != EWOULDBLOCK)
        return fail_errno(error, "cannot lock it");
    struct stat status;
    if (fstat(directory, &status) != 0)
        return fail_errno(error, "cannot inspect it");
    if (!locked || status.st_nlink == 0)
        return fail(error, EBUSY, "another mount is staging files there");
    /* A server that root started makes its files as the model's owner. -1 only asks who that is. */
    bool is_ours = status.st_uid == geteuid() || status.st_uid == (uid_t)setfsuid((uid_t)-1);
    if (!is_ours || (status.st_mode & 077) != 0)
        return fail(error, EPERM,
                    "it must belong to this user and have mode 700; correct that, or choose "
                    "another place with -o overlay=PATH");
    return 0;
}

/* Fails with ENOENT if there is none. */
static int open_directory(struct spool *spool, const char *name, ztfs_error *error)
{
    int fd = openat(spool->parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return fail(error, EPERM, "it is a link or a file, not a directory; move it away");
    if (fd < 0)
        return fail_errno(error, "cannot open it");
    int result = check_and_lock(fd, error);
    if (result == 0 && name != spool->name &&
        renameat(spool->parent, name, spool->parent, spool->name) != 0)
        result = fail_errno(error, "cannot rename it");
    if (result == 0)
        spool->directory = fd;
    else
        close(fd);
    return result;
}

/* A hard link to a .zt sends its commits to an overlay, and the pending files must follow. */
static int find_directory(struct spool *spool, ztfs_error *error)
{
    int result = open_directory(spool, spool->name, error);
    struct stat status;
    if (!spool->former || fstatat(spool->parent, spool->former, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return result;
    if (result == 0)
        log_line("%s has pending files too; they appear at a mount that finds no others",
                 spool->former);
    else if (error->code == ENOENT && (result = open_directory(spool, spool->former, error)) != 0)
        ztfs_error_prefix(error, "cannot take over %s", spool->former);
    return result;
}

static void leave(struct spool *spool)
{
    cleanup_close(&spool->journal.fd);
    close(spool->directory);
    spool->directory = -1;
    spool->files = 0;
}

static void leave_if_empty(struct spool *spool)
{
    if (spool->directory < 0 || spool->files > 0)
        return;
    unlinkat(spool->directory, JOURNAL_NAME, 0);
    unlinkat(spool->parent, spool->name, AT_REMOVEDIR);
    leave(spool);
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->directory >= 0)
        leave(spool);
    cleanup_close(&spool->parent);
    free(spool->path);
    free(spool->former);
    free(spool);
}

/* ---- What an earlier mount left ------------------------------------------------------------ */

/* Gives a file that the journal has lost an open record without a path. */
static int record_stray(struct history *history, const char *name, ztfs_error *error)
{
    uint64_t file = strtoull(name, NULL, 10);
    if (file == 0 || strcmp(name, file_name_of(file).text) != 0 ||
        table_find(&history->by_file, key_of_number(file)))
        return 0;
    struct record *record = arena_alloc(&history->arena, sizeof *record);
    if (!record)
        return fail_memory(error);
    *record = (struct record){file, RECORD_OPEN, .mode = 0600};
    TAILQ_INSERT_HEAD(&history->in_order, record, in_order);
    return 0;
}

static int record_strays(struct spool *spool, struct history *history, ztfs_error *error)
{
    struct dirent **entries;
    int count = scandirat(spool->directory, ".", &entries, NULL, NULL), result = 0;
    if (count < 0)
        return fail_errno(error, "cannot list it");
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = record_stray(history, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return result;
}

/* Counts the record's file, or deletes it, or finds that there is none. */
static int take_file(struct spool *spool, struct record *record, ztfs_error *error)
{
    file_name name = file_name_of(record->file);
    struct stat status = {0};
    if (record->file <= INT64_MAX) { /* its number is not given out again, even if it is gone */
        spool->last_file = max_u64(spool->last_file, record->file);
        if (fstatat(spool->directory, name.text, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
            errno != ENOENT)
            return fail_errno(error, "cannot inspect file %s", name.text);
    }
    if (!S_ISREG(status.st_mode) || (!record->path && status.st_size == 0))
        record->state = RECORD_SPARE;
    if (record->state != RECORD_SPARE)
        spool->files++;
    else if (S_ISREG(status.st_mode) && unlinkat(spool->directory, name.text, 0) != 0)
        return fail_errno(error, "cannot remove file %s", name.text);
    record->size = (uint64_t)status.st_size;
    if (!record->path)
        record->mtime = status.st_mtim;
    return 0;
}

static int take_over(struct spool *spool, struct history *history, ztfs_error *error)
{
    if (find_directory(spool, error) != 0)
        return -1;
    int result = journal_load(&spool->journal, history, spool->directory, error);
    if (result == 0)
        result = record_strays(spool, history, error);
    struct record *record;
    TAILQ_FOREACH (record, &history->in_order, in_order)
        result = result == 0 ? take_file(spool, record, error) : result;
    if (result != 0) {
        history_free(history);
        leave(spool);
    }
    return result;
}

int spool_recover(struct spool *spool, struct history *history, ztfs_error *error)
{
    pthread_mutex_lock(&spool->lock);
    int result = spool->directory < 0 ? take_over(spool, history, error) : 0;
    leave_if_empty(spool);
    pthread_mutex_unlock(&spool->lock);
    return result == 0 || error->code == ENOENT ? 0 : fail_within(error, "%s", spool->path);
}

/* ---- Files --------------------------------------------------------------------------------- */

static int make_directory(struct spool *spool, ztfs_error *error)
{
    bool made = mkdirat(spool->parent, spool->name, 0700) == 0;
    if (!made && (errno == EACCES || errno == EPERM || errno == EROFS))
        return fail(error, EROFS, UNWRITABLE);
    if (!made && errno != EEXIST)
        return fail_errno(error, "cannot make it");

    AUTO_HISTORY(history);
    if (take_over(spool, &history, error) != 0) {
        if (made && error->code != EBUSY)
            unlinkat(spool->parent, spool->name, AT_REMOVEDIR);
        return -1;
    }
    if (spool->files == 0)
        return 0;
    leave(spool);
    return fail(error, EBUSY, "another mount has left files there; mount again to see them");
}

int spool_create(struct spool *spool, uint64_t *file, bool is_spare, ztfs_error *error)
{
    pthread_mutex_lock(&spool->lock);
    int result = spool->directory < 0 ? make_directory(spool, error) : 0;
    *file = ++spool->last_file;
    spool->files += result == 0;
    pthread_mutex_unlock(&spool->lock);
    if (result != 0)
        return fail_within(error, "%s", spool->path);

    AUTO_BUFFER struct buffer line = {0};
    if (is_spare)
        record_put(&line, &(struct record){*file, RECORD_SPARE, .mode = 0});
    int fd = openat(spool->directory, file_name_of(*file).text,
                    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        error_from_errno(error, "%s: cannot make a file", spool->path);
    else if (!is_spare || spool_record(spool, &line, error) == 0)
        return fd;
    cleanup_close(&fd);
    spool_remove(spool, *file);
    return -1;
}

void spool_remove(struct spool *spool, uint64_t file)
{
    file_name name = file_name_of(file);
    if (unlinkat(spool->directory, name.text, 0) != 0 && errno != ENOENT) {
        ztfs_error error;
        error_from_errno(&error, "%s: cannot remove file %s", spool->path, name.text);
        log_line("%s", error.message);
        return; /* it still counts, so that the journal that calls it spare is kept */
    }
    pthread_mutex_lock(&spool->lock);
    spool->files--;
    leave_if_empty(spool);
    pthread_mutex_unlock(&spool->lock);
}

int spool_open(struct spool *spool, uint64_t file, ztfs_error *error)
{
    file_name name = file_name_of(file);
    int fd = openat(spool->directory, name.text, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 ? fd : fail_errno(error, "%s: cannot open file %s", spool->path, name.text);
}

static bool is_shared(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink > 1;
}

int spool_unshare(struct spool *spool, uint64_t file, int fd, ztfs_error *error)
{
    if (!is_shared(fd))
        return 0;
    uint64_t draft;
    AUTO_CLOSE int copy = spool_create(spool, &draft, true, error);
    if (copy < 0)
        return -1;
    ssize_t count;
    for (off_t at = 0; (count = copy_file_range(fd, &at, copy, NULL, 64 * MIB, 0)) > 0;)
        continue;
    int result = 0;
    if (count < 0 || fdatasync(copy) != 0 ||
        renameat(spool->directory, file_name_of(draft).text, spool->directory,
                 file_name_of(file).text) != 0 ||
        dup3(copy, fd, O_CLOEXEC) < 0)
        result = fail_errno(error, "%s: cannot copy a file that has other links", spool->path);
    spool_remove(spool, draft);
    return result;
}

int spool_record(struct spool *spool, const struct buffer *lines, ztfs_error *error)
{
    struct journal *journal = &spool->journal;
    pthread_mutex_lock(&spool->lock);
    /* A journal that a backup has linked to is rewritten too, or it would speak for both spools. */
    bool shared = is_shared(journal->fd);
    int result = shared || journal->lines > COMPACT_RATIO * spool->files + COMPACT_SLACK
                     ? journal_compact(journal, spool->directory, error)
                     : 0;
    if (result != 0)
        journal->lines = 0; /* a long one still serves; try again when it has grown */
    if (result == 0 || !shared)
        result = journal_append(journal, lines, error);
    pthread_mutex_unlock(&spool->lock);
    return result == 0 ? 0 : fail_within(error, "%s", spool->path);
}

/* ---- Syncing ------------------------------------------------------------------------------- */

bool spool_has_failed(const struct spool *spool)
{
    return spool->sync_error != 0;
}

static int sync_once(struct spool *spool, int (*sync)(int), int fd, ztfs_error *error)
{
    if (spool->sync_error != 0)
        return fail(error, EIO, "%s: an earlier sync failed; mount again", spool->path);
    if (sync(fd) == 0)
        return 0;
    spool->sync_error = errno;
    return fail_errno(error, "%s: cannot sync", spool->path);
}

int spool_sync_file(struct spool *spool, int fd, ztfs_error *error)
{
    return sync_once(spool, fdatasync, fd, error);
}

int spool_sync_every_file(struct spool *spool, ztfs_error *error)
{
    return sync_once(spool, syncfs, spool->directory, error);
}

int spool_sync_journal(struct spool *spool, ztfs_error *error)
{
    /* A copy, since the journal may be compacted meanwhile, which syncs the same records. */
    pthread_mutex_lock(&spool->lock);
    AUTO_CLOSE int journal = fcntl(spool->journal.fd, F_DUPFD_CLOEXEC, 0);
    int result = journal < 0 ? fail_errno(error, "%s: cannot sync", spool->path) : 0;
    pthread_mutex_unlock(&spool->lock);
    if (result != 0 || sync_once(spool, fdatasync, journal, error) != 0 ||
        sync_once(spool, fsync, spool->directory, error) != 0)
        return -1;
    return sync_once(spool, fsync, spool->parent, error);
}
