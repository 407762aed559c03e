/* What a folder holds. Links are followed, except where that would never end. */
#include "arena.h"
#include "catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

const char *draft_text(struct draft *draft, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *copy = arena_alloc(&draft->arena, strlen(text) + 1);
    draft->failed |= !copy;
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

struct item *draft_find(const struct draft *draft, const char *name)
{
    return table_find(&draft->names, key_of_text(name));
}

/* A store's name that a real file has already gets a tilde. */
static void add(struct draft *draft, ztfs_entry entry)
{
    for (const struct item *other; !draft->failed && (other = draft_find(draft, entry.name));) {
        if (entry.detail && same_text(entry.detail, other->entry.detail))
            return;
        entry.name = draft_text(draft, "%s~", entry.name);
    }
    struct item *item = arena_alloc(&draft->arena, sizeof *item);
    if (!item ||
        !array_grow(&draft->items, &draft->capacity, draft->count, sizeof(struct item *))) {
        draft->failed = true;
        return;
    }
    item->entry = entry;
    item->entry.store = draft->store;
    draft->items[draft->count++] = item;
    table_add(&draft->names, &item->by_name, key_of_text(entry.name), item);
}

void draft_offer(struct draft *draft, const char *shown, ztfs_entry_kind kind, const char *path)
{
    if (!bytes_start_with(bytes_of(shown), draft->within))
        return;
    const char *rest = shown + strlen(draft->within);
    int length = (int)strcspn(rest, "/");
    ztfs_entry entry = {.name = draft_text(draft, "%.*s", length, rest), .kind = kind};
    if (rest[length]) {
        entry.kind = ZTFS_ENTRY_FOLDER;
        entry.detail = draft_text(draft, "%s%s/", draft->within, entry.name);
    }
    entry.path = rest[length] ? draft->folder : draft_text(draft, "%s", path);
    add(draft, entry);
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

/* Says what the entry is, or gives the reason to leave it out. */
static const char *judge(ztfs_entry_kind *kind, struct draft *draft, DIR *stream,
                         const struct dirent *found)
{
    struct stat status = {.st_mode = S_IFREG};
    if (found->d_type != DT_REG && fstatat(dirfd(stream), found->d_name, &status, 0))
        return errno == ELOOP    ? "it loops, or leads into the mount"
               : errno == ENOENT ? "a link to nothing"
                                 : draft_text(draft, "%m");
    *kind = S_ISDIR(status.st_mode) ? ZTFS_ENTRY_FOLDER : ZTFS_ENTRY_FILE;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) ? NULL : "neither a file nor a folder";
    bool loops = found->d_type != DT_DIR && is_on_the_way(&status, draft->folder);
    return loops ? "a link to a folder that it lies in" : NULL;
}

static bool is_unlisted(const char *name)
{
    return same_text(name, ".") || same_text(name, "..") || name_ends_with(name, OVERLAY_SUFFIX) ||
           name_ends_with(name, ".zt.spool");
}

static bool is_new(const struct draft *draft, const char *name)
{
    return !is_unlisted(name) && !draft_find(draft, name) && !is_repository(draft, name);
}

static ztfs_entry entry_named(struct draft *draft, const char *name)
{
    const char *path = draft_text(draft, "%s/%s", draft->folder, name);
    return (ztfs_entry){.path = path, .name = path_name(path)};
}

static void add_found(struct draft *draft, DIR *stream, const struct dirent *found)
{
    ztfs_entry entry = entry_named(draft, found->d_name);
    if ((entry.detail = judge(&entry.kind, draft, stream, found)))
        entry.kind = ZTFS_ENTRY_LEFT_OUT;
    add(draft, entry);
}

/* Takes an item out of the listing, and frees its name. */
static void withdraw(struct draft *draft, struct item *item)
{
    if (!item)
        return;
    table_remove(&draft->names, &item->by_name);
    item->entry.name = NULL;
}

/* A service has only files and folders. */
static int add_remote_entries(struct draft *draft, ztfs_error *error)
{
    AUTO_LISTING struct listing listing = {0};
    if (listing_read_all(&listing, draft->store, draft->folder))
        return fail_errno(error, "cannot list %s", draft->folder);
    for (size_t i = 0; i < listing.count; i++) {
        if (!is_new(draft, listing.names[i]))
            continue;
        ztfs_entry entry = entry_named(draft, listing.names[i]);
        entry.kind = path_is_folder(draft->store, entry.path) ? ZTFS_ENTRY_FOLDER : ZTFS_ENTRY_FILE;
        add(draft, entry);
    }
    return 0;
}

static int add_own_entries(struct draft *draft, ztfs_error *error)
{
    if (draft->store)
        return add_remote_entries(draft, error);
    DIR *stream = opendir(draft->folder);
    if (!stream)
        return fail_errno(error, "cannot list %s", draft->folder);
    for (const struct dirent *found; errno = 0, (found = readdir(stream));)
        if (is_new(draft, found->d_name))
            add_found(draft, stream, found);
    int result = errno ? fail_errno(error, "cannot list %s", draft->folder) : 0;
    closedir(stream);
    return result;
}

static bool may_be_repository(const char *name)
{
    return bytes_start_with(bytes_of(name), REPOSITORY_PREFIX);
}

int draft_gather(struct draft *draft, ztfs_error *error)
{
    if (!*draft->within && add_own_entries(draft, error))
        return -1;
    AUTO_LISTING struct listing repositories = {0};
    if (listing_read(&repositories, draft->store, draft->folder, may_be_repository))
        return fail_errno(error, "cannot list %s", draft->folder);
    for (size_t i = 0; i < repositories.count; i++)
        offer_repository(draft, repositories.names[i]);
    if (offer_ollama(draft) && !*draft->within) {
        withdraw(draft, draft_find(draft, "blobs"));
        withdraw(draft, draft_find(draft, "manifests"));
    }
    return 0;
}
