/* What a folder holds. Links are followed, except where that would never end. */
#include "arena.h"
#include "catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

const char *scan_text(struct scan *scan, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *copy = arena_alloc(&scan->arena, strlen(text) + 1);
    scan->failed |= !copy;
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

struct catalog_item *scan_find(const struct scan *scan, const char *name)
{
    return table_find(&scan->names, key_of_text(name));
}

void scan_add(struct scan *scan, ztfs_entry entry)
{
    for (const struct catalog_item *other;
         !scan->failed && (other = scan_find(scan, entry.name));) {
        if (entry.detail && same_text(entry.detail, other->entry.detail))
            return;
        entry.name = scan_text(scan, "%s~", entry.name);
    }
    struct catalog_item *item = arena_alloc(&scan->arena, sizeof *item);
    if (!item ||
        !array_grow(&scan->items, &scan->capacity, scan->count, sizeof(struct catalog_item *))) {
        scan->failed = true;
        return;
    }
    item->entry = entry;
    item->entry.store = scan->store;
    scan->items[scan->count++] = item;
    table_add(&scan->names, &item->by_name, key_of_text(entry.name), item);
}

void scan_offer(struct scan *scan, const char *shown, ztfs_entry_kind kind, const char *path)
{
    if (!bytes_start_with(bytes_of(shown), scan->within))
        return;
    const char *rest = shown + strlen(scan->within);
    int length = (int)strcspn(rest, "/");
    ztfs_entry entry = {.name = scan_text(scan, "%.*s", length, rest), .kind = kind};
    if (rest[length]) {
        entry.kind = ZTFS_ENTRY_FOLDER;
        entry.detail = scan_text(scan, "%s%s/", scan->within, entry.name);
    }
    entry.path = rest[length] ? scan->folder : scan_text(scan, "%s", path);
    scan_add(scan, entry);
}

/* The path is spelled as it was walked, so it goes through every folder that is shown above. */
static bool is_on_the_way(const struct stat *folder, const char *path)
{
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s/", path);
    for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
        struct stat status;
        slash[1] = '\0';
        if (stat(above, &status) == 0 && status.st_dev == folder->st_dev &&
            status.st_ino == folder->st_ino)
            return true;
    }
    return false;
}

/* Asks a folder's filesystem for nothing fresh, since it may be the mount that is asking. */
static bool is_other_mount(DIR *stream, const char *name)
{
    struct glance own, other;
    return glance_at(&own, dirfd(stream), ".", 0) == 0 &&
           glance_at(&other, dirfd(stream), name, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(other.type) && other.device != own.device;
}

/* Says what the item is, or gives the reason to leave it out. */
static const char *judge(struct catalog_item *item, struct scan *scan, DIR *stream,
                         const struct dirent *found)
{
    struct stat status = {.st_mode = S_IFREG}, own;
    item->entry.kind = ZTFS_ENTRY_FOLDER;
    item->is_mount = scan->traits & TRAIT_ONE_MODEL && found->d_type != DT_REG &&
                     is_other_mount(stream, found->d_name);
    if (item->is_mount)
        return NULL;
    if (found->d_type != DT_REG && fstatat(dirfd(stream), found->d_name, &status, 0))
        return errno == ELOOP    ? "it loops, or leads into the mount"
               : errno == ENOENT ? "a link to nothing"
                                 : scan_text(scan, "%s", strerror(errno));
    if (!S_ISDIR(status.st_mode)) {
        item->entry.kind = ZTFS_ENTRY_FILE;
        return S_ISREG(status.st_mode) ? NULL : "neither a file nor a folder";
    }
    item->is_link = found->d_type != DT_DIR &&
                    fstatat(dirfd(stream), found->d_name, &own, AT_SYMLINK_NOFOLLOW) == 0 &&
                    S_ISLNK(own.st_mode);
    bool loops = item->is_link && is_on_the_way(&status, scan->folder);
    return loops ? "a link to a folder that it lies in" : NULL;
}

static bool is_unlisted(const char *name)
{
    return same_text(name, ".") || same_text(name, "..") || name_ends_with(name, OVERLAY_SUFFIX) ||
           name_ends_with(name, ".zt.spool");
}

static bool is_new(const struct scan *scan, const char *name)
{
    return !is_unlisted(name) && !scan_find(scan, name) &&
           (scan->traits & TRAIT_ONE_MODEL || !is_repository(scan, name));
}

static ztfs_entry entry_named(struct scan *scan, const char *name)
{
    const char *path = scan_text(scan, "%s/%s", scan->folder, name);
    return (ztfs_entry){.path = path, .name = path_name(path)};
}

static void add_found(struct scan *scan, DIR *stream, const struct dirent *found)
{
    scan_add(scan, entry_named(scan, found->d_name));
    struct catalog_item *item = scan_find(scan, found->d_name);
    const char *reason = item ? judge(item, scan, stream, found) : NULL;
    if (reason)
        leave_out(item, reason);
}

void scan_withdraw(struct scan *scan, struct catalog_item *item)
{
    if (!item)
        return;
    table_remove(&scan->names, &item->by_name);
    item->entry.name = NULL;
}

/* A service has only files and folders. */
static int add_remote_entries(struct scan *scan, ztfs_error *error)
{
    AUTO_LISTING struct listing listing = {0};
    if (listing_read_all(&listing, scan->store, scan->folder))
        return fail_errno(error, "cannot list %s", scan->folder);
    for (size_t i = 0; i < listing.count; i++) {
        if (!is_new(scan, listing.names[i]))
            continue;
        ztfs_entry entry = entry_named(scan, listing.names[i]);
        entry.kind = path_is_folder(scan->store, entry.path) ? ZTFS_ENTRY_FOLDER : ZTFS_ENTRY_FILE;
        scan_add(scan, entry);
    }
    return 0;
}

static int add_own_entries(struct scan *scan, ztfs_error *error)
{
    if (scan->store)
        return add_remote_entries(scan, error);
    DIR *stream = opendir(scan->folder);
    if (!stream)
        return fail_errno(error, "cannot list %s", scan->folder);
    for (const struct dirent *found; errno = 0, (found = readdir(stream));)
        if (is_new(scan, found->d_name))
            add_found(scan, stream, found);
    int result = errno ? fail_errno(error, "cannot list %s", scan->folder) : 0;
    closedir(stream);
    return result;
}

static bool may_be_repository(const char *name)
{
    return bytes_start_with(bytes_of(name), REPOSITORY_PREFIX);
}

static int gather(struct scan *scan, ztfs_error *error)
{
    if (!*scan->within && add_own_entries(scan, error))
        return -1;
    if (scan->traits & TRAIT_ONE_MODEL)
        return 0;
    AUTO_LISTING struct listing repositories = {0};
    if (listing_read(&repositories, scan->store, scan->folder, may_be_repository))
        return fail_errno(error, "cannot list %s", scan->folder);
    for (size_t i = 0; i < repositories.count; i++)
        offer_repository(scan, repositories.names[i]);
    if (offer_ollama(scan) && !*scan->within) {
        scan_withdraw(scan, scan_find(scan, "blobs"));
        scan_withdraw(scan, scan_find(scan, "manifests"));
    }
    return 0;
}

int scan_read(struct scan *scan, const ztfs_entry *folder, ztfs_error *error)
{
    AUTO_FREE char *home = NULL;
    bool is_settled =
        scan->has_model || (folder->traits & (TRAIT_ONE_MODEL | TRAIT_TOP)) == TRAIT_ONE_MODEL;
    if (!is_settled && folder_home(&home, folder->store, folder->path, error))
        return fail_within(error, "%s", folder->path);
    scan->traits = folder->traits;
    scan->store = folder->store;
    scan->folder = scan_text(scan, "%s", home ? home : folder->path);
    scan->within = folder->detail ? folder->detail : "";
    if (gather(scan, error) || (!scan->failed && find_components(scan, error)))
        return -1;
    if (!scan->failed)
        find_models(scan);
    return scan->failed ? fail_memory(error) : 0;
}

void scan_free(struct scan *scan)
{
    table_clear(&scan->names, NULL);
    free(scan->items);
    arena_free(scan->arena);
}
