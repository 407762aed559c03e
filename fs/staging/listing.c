/* Listing a directory under staging/. */
#include "handlers.h"

/* The names in a directory when a reader began. */
struct listing {
    TAILQ_ENTRY(listing) link;
    struct row {
        char *name;
        fuse_ino_t ino;
        mode_t mode;
    } * rows;
    size_t count;
};

static struct listing *listing_of(const struct fuse_file_info *info)
{
    return (struct listing *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr): ours */
}

static void clear_listing(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->rows[i].name);
    free(listing->rows);
    listing->rows = NULL;
    listing->count = 0;
}

static bool add_row(struct listing *listing, const char *name, fuse_ino_t ino, mode_t mode)
{
    char *copy = strdup(name);
    if (copy)
        listing->rows[listing->count++] = (struct row){copy, ino, mode};
    return copy != NULL;
}

static bool fill_listing(struct listing *listing, struct staging *staging, struct item *directory)
{
    size_t capacity = 2;
    struct item *child;
    TAILQ_FOREACH (child, &directory->children, siblings)
        capacity++;
    clear_listing(listing);
    listing->rows = calloc(capacity, sizeof *listing->rows);
    fuse_ino_t above = directory->parent ? directory->parent->ino : FUSE_ROOT_ID;
    if (!listing->rows || !add_row(listing, ".", directory->ino, S_IFDIR) ||
        !add_row(listing, "..", above, S_IFDIR))
        return false;
    /* .hold comes last, or a recursive removal would commit the files that it had yet to reach. */
    const struct item *hold = item_is_root(directory) ? staging_hold(staging) : NULL;
    TAILQ_FOREACH (child, &directory->children, siblings)
        if (child != hold && directory_shows(staging, child) &&
            !add_row(listing, child->name, child->ino, child->mode))
            return false;
    return !hold || add_row(listing, hold->name, hold->ino, hold->mode);
}

static void free_listing(struct listing *listing)
{
    clear_listing(listing);
    free(listing);
}

static void close_listing(struct staging *staging, struct listing *listing)
{
    lock(staging);
    TAILQ_REMOVE(&staging->listings, listing, link);
    unlock(staging);
    free_listing(listing);
}

void directory_free_listings(struct staging *staging)
{
    for (struct listing *listing = TAILQ_FIRST(&staging->listings), *next; listing;
         listing = next) {
        next = TAILQ_NEXT(listing, link);
        free_listing(listing);
    }
}

void directory_on_open(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    struct listing *listing = calloc(1, sizeof *listing);
    if (!listing) {
        fuse_reply_err(request, ENOMEM);
        return;
    }
    lock(staging);
    TAILQ_INSERT_HEAD(&staging->listings, listing, link);
    unlock(staging);
    info->fh = (uintptr_t)listing;
    if (fuse_reply_open(request, info) != 0)
        close_listing(staging, listing);
}

/* With `plus`, each name goes without its attributes, which a node id of 0 tells the kernel. */
static void read_directory(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                           struct listing *listing, bool plus)
{
    struct staging *staging = staging_of(request);
    AUTO_FREE char *buffer = malloc(size);
    lock(staging);
    bool ready = buffer && ((offset > 0 && listing->rows) ||
                            fill_listing(listing, staging, item_by_ino(&staging->items, ino)));
    size_t used = 0;
    for (size_t i = (size_t)offset; ready && i < listing->count; i++) {
        const struct row *row = &listing->rows[i];
        struct fuse_entry_param answer = {.attr = {.st_ino = row->ino, .st_mode = row->mode}};
        char *at = buffer + used;
        off_t next = (off_t)i + 1;
        size_t length =
            plus ? fuse_add_direntry_plus(request, at, size - used, row->name, &answer, next)
                 : fuse_add_direntry(request, at, size - used, row->name, &answer.attr, next);
        if (length > size - used)
            break;
        used += length;
    }
    unlock(staging);
    if (ready)
        fuse_reply_buf(request, buffer, used);
    else
        fuse_reply_err(request, ENOMEM);
}

void directory_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    read_directory(request, ino, size, offset, listing_of(info), false);
}

void directory_on_read_plus(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                            struct fuse_file_info *info)
{
    read_directory(request, ino, size, offset, listing_of(info), true);
}

void directory_on_release(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    (void)ino;
    close_listing(staging_of(request), listing_of(info));
    fuse_reply_err(request, 0);
}
