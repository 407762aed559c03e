#include "spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/fsuid.h>

#define SPOOL_SUFFIX ".spool"
#define UNWRITABLE "its folder cannot be written; choose another place with -o overlay=PATH"

/* The journal is rewritten once it has this many lines for each file, and this many more. */
enum { COMPACT_RATIO = 8, COMPACT_SLACK = 2000 };

struct spool {
    char *path;
    const char *name; /* the end of `path` */
    int parent;
    atomic_int sync_error; /* of the first sync that failed */

    pthread_mutex_t lock; /* guards the rest; `directory` is constant while there are files */
    int directory;        /* locked with flock(); -1 while we hold no spool */
    struct journal journal;
    size_t files;
    uint64_t last_file;
};

static uint64_t this_boot;

void spool_note_boot(void)
{
    char uuid[40] = "", digits[17] = "";
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read_at(fd, uuid, sizeof uuid - 1, 0);
    close(fd);
    for (ssize_t i = 0, used = 0; i < length && used < 16; i++)
        if (uuid[i] != '-')
            digits[used++] = uuid[i];
    this_boot = strtoull(digits, NULL, 16);
}

static int blame(const struct spool *spool, ztfs_error *error)
{
    ztfs_error_prefix(error, "%s", spool->path);
    return -1;
}

int spool_new(struct spool **out, const char *target, ztfs_error *error)
{
    const char *slash = strrchr(target, '/');
    size_t name_start = slash ? (size_t)(slash + 1 - target) : 0;
    AUTO_FREE char *folder = text_of("%.*s.", (int)name_start, target);
    AUTO_FREE char *path = text_of("%s" SPOOL_SUFFIX, target);
    AUTO_FREE struct spool *spool = calloc(1, sizeof *spool);
    if (!folder || !path || !spool)
        return fail_memory(error);
    spool->parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->parent < 0)
        return fail_errno(error, "%s: cannot open its folder", target);
    spool->path = path;
    spool->name = path + name_start;
    spool->directory = -1;
    pthread_mutex_init(&spool->lock, NULL);
    *out = spool;
    path = NULL;
    spool = NULL;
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
static int open_directory(struct spool *spool, ztfs_error *error)
{
    int fd = openat(spool->parent, spool->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return fail(error, EPERM, "it is a link or a file, not a directory; move it away");
    if (fd < 0)
        return fail_errno(error, "cannot open it");
    if (check_and_lock(fd, error) != 0) {
        close(fd);
        return -1;
    }
    spool->directory = fd;
    spool->journal = (struct journal){.fd = -1};
    return 0;
}

static void leave(struct spool *spool)
{
    if (spool->journal.fd >= 0)
        close(spool->journal.fd);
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
    close(spool->parent);
    pthread_mutex_destroy(&spool->lock);
    free(spool->path);
    free(spool);
}

/* ---- What an earlier mount left ------------------------------------------------------------ */

struct inventory {
    struct record *records; /* in order of file */
    size_t record_count;
    struct leftover *leftovers;
    size_t count, capacity;
};

void leftovers_free(struct leftover *leftovers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(leftovers[i].record.path);
    free(leftovers);
}

static int compare_with_file(const void *file, const void *record)
{
    uint64_t left = *(const uint64_t *)file, right = ((const struct record *)record)->file;
    return (left > right) - (left < right);
}

static int compare_newest_first(const void *a, const void *b)
{
    const struct leftover *left = a, *right = b;
    return (left->record.line < right->record.line) - (left->record.line > right->record.line);
}

static struct leftover *add_leftover(struct inventory *inventory)
{
    if (inventory->count == inventory->capacity) {
        size_t capacity = 2 * inventory->capacity + 16;
        struct leftover *grown = reallocarray(inventory->leftovers, capacity, sizeof *grown);
        if (!grown)
            return NULL;
        inventory->leftovers = grown;
        inventory->capacity = capacity;
    }
    return &inventory->leftovers[inventory->count++];
}

static int take_entry(struct spool *spool, struct inventory *inventory, const char *name,
                      ztfs_error *error)
{
    uint64_t file = strtoull(name, NULL, 10);
    if (file == 0 || file > INT64_MAX || strcmp(name, file_name_of(file).text) != 0)
        return 0;
    if (file > spool->last_file)
        spool->last_file = file;
    struct stat status;
    if (fstatat(spool->directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_errno(error, "cannot inspect file %s", name);
    if (!S_ISREG(status.st_mode))
        return 0;

    struct record unknown = {file, RECORD_OPEN, .mode = 0600, .mtime = status.st_mtim};
    struct record *record = bsearch(&file, inventory->records, inventory->record_count,
                                    sizeof *record, compare_with_file);
    if (record ? record->state == RECORD_SPARE : status.st_size == 0)
        return unlinkat(spool->directory, name, 0) == 0
                   ? 0
                   : fail_errno(error, "cannot remove file %s", name);
    if (!record)
        record = &unknown;
    if (record->state == RECORD_CLOSED && (this_boot == 0 || record->boot != this_boot))
        record->state = RECORD_OPEN;

    struct leftover *leftover = add_leftover(inventory);
    if (!leftover)
        return fail_memory(error);
    *leftover = (struct leftover){*record, (uint64_t)status.st_size};
    record->path = NULL;
    return 0;
}

static int take_entries(struct spool *spool, struct inventory *inventory, ztfs_error *error)
{
    int fd = openat(spool->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        error_from_errno(error, "cannot list it");
        if (fd >= 0)
            close(fd);
        return -1;
    }
    int result = 0;
    while (result == 0) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            result = errno == 0 ? 0 : fail_errno(error, "cannot list it");
            break;
        }
        result = take_entry(spool, inventory, entry->d_name, error);
    }
    closedir(listing);
    return result;
}

static int take_over(struct spool *spool, struct leftover **out, size_t *count, ztfs_error *error)
{
    if (open_directory(spool, error) != 0)
        return -1;
    struct inventory found = {0};
    int result =
        journal_load(&spool->journal, &found.records, &found.record_count, spool->directory, error);
    if (result == 0)
        result = take_entries(spool, &found, error);
    /* A number that the journal knows is not given out again, though its file is gone. */
    for (size_t i = 0; i < found.record_count; i++)
        if (found.records[i].file > spool->last_file && found.records[i].file <= INT64_MAX)
            spool->last_file = found.records[i].file;
    records_free(found.records, found.record_count);
    if (result != 0) {
        leftovers_free(found.leftovers, found.count);
        leave(spool);
        return -1;
    }
    if (found.count > 0)
        qsort(found.leftovers, found.count, sizeof *found.leftovers, compare_newest_first);
    *out = found.leftovers;
    *count = spool->files = found.count;
    return 0;
}

int spool_recover(struct spool *spool, struct leftover **out, size_t *count, ztfs_error *error)
{
    *out = NULL;
    *count = 0;
    pthread_mutex_lock(&spool->lock);
    int result = spool->directory < 0 ? take_over(spool, out, count, error) : 0;
    leave_if_empty(spool);
    pthread_mutex_unlock(&spool->lock);
    return result == 0 || error->code == ENOENT ? 0 : blame(spool, error);
}

/* ---- Files --------------------------------------------------------------------------------- */

static int make_directory(struct spool *spool, ztfs_error *error)
{
    bool made = mkdirat(spool->parent, spool->name, 0700) == 0;
    if (!made && (errno == EACCES || errno == EPERM || errno == EROFS))
        return fail(error, EROFS, UNWRITABLE);
    if (!made && errno != EEXIST)
        return fail_errno(error, "cannot make it");

    struct leftover *leftovers;
    size_t count;
    if (take_over(spool, &leftovers, &count, error) != 0) {
        if (made && error->code != EBUSY)
            unlinkat(spool->parent, spool->name, AT_REMOVEDIR);
        return -1;
    }
    leftovers_free(leftovers, count);
    if (count == 0)
        return 0;
    leave(spool);
    return fail(error, EBUSY, "another mount has left files there; mount again to see them");
}

int spool_create(struct spool *spool, uint64_t *file, int *fd, ztfs_error *error)
{
    pthread_mutex_lock(&spool->lock);
    int result = spool->directory < 0 ? make_directory(spool, error) : 0;
    uint64_t number = ++spool->last_file;
    spool->files += result == 0;
    pthread_mutex_unlock(&spool->lock);
    if (result != 0)
        return blame(spool, error);

    int made = openat(spool->directory, file_name_of(number).text,
                      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made < 0) {
        error_from_errno(error, "cannot make a file");
        spool_remove(spool, number);
        return blame(spool, error);
    }
    *file = number;
    *fd = made;
    return 0;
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

int spool_open(struct spool *spool, uint64_t file, int *fd, ztfs_error *error)
{
    file_name name = file_name_of(file);
    int opened = openat(spool->directory, name.text, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (opened < 0)
        return fail_errno(error, "%s: cannot open file %s", spool->path, name.text);
    *fd = opened;
    return 0;
}

int spool_record(struct spool *spool, struct record *records, size_t count, ztfs_error *error)
{
    for (size_t i = 0; i < count; i++)
        records[i].boot = this_boot;
    pthread_mutex_lock(&spool->lock);
    if (spool->journal.lines > COMPACT_RATIO * spool->files + COMPACT_SLACK &&
        journal_compact(&spool->journal, spool->directory, error) != 0)
        spool->journal.lines = 0; /* the long one still serves; try again when it has grown */
    int result = journal_append(&spool->journal, records, count, error);
    pthread_mutex_unlock(&spool->lock);
    return result == 0 ? 0 : blame(spool, error);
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
    int journal = fcntl(spool->journal.fd, F_DUPFD_CLOEXEC, 0);
    int result = journal < 0 ? fail_errno(error, "%s: cannot sync", spool->path) : 0;
    pthread_mutex_unlock(&spool->lock);
    if (result != 0)
        return -1;
    if (sync_once(spool, fdatasync, journal, error) != 0 ||
        sync_once(spool, fsync, spool->directory, error) != 0 ||
        sync_once(spool, fsync, spool->parent, error) != 0)
        result = -1;
    close(journal);
    return result;
}
