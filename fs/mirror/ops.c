/* The mirror's answers to the kernel. What lies within a model goes on to that model's tree. */
#include "../tree/dirents.h"
#include "../tree/path.h"
#include "../tree/requests.h"
#include "state.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/statvfs.h>

/* The root has no tree, so two of its ids are free for .ztfs/status. */
enum { CONTROL_ID = FUSE_ROOT_ID + 1, STATUS_ID };

/* A request that is being answered. */
struct mirror_call {
    fuse_req_t request;
    struct mirror *mirror;
    struct place *place;
    struct volume *volume; /* set by open_volume() */
};

/*
 * A link can lead the server to its own mount, where it would wait for itself. The kernel asks for
 * the root's attributes before each walk from there, and refusing that ends the walk.
 */
static bool is_from_server(fuse_req_t request)
{
    return tgkill(getpid(), fuse_req_ctx(request)->pid, 0) == 0;
}

static void call_end(struct mirror_call *call)
{
    volume_release(call->volume);
    if (call->place)
        place_put(call->mirror, call->place, 1);
    lock(call->mirror);
    if (--call->mirror->busy == 0 && call->mirror->quiesced)
        announce_change(call->mirror);
    unlock(call->mirror);
}

#define AUTO_CALL __attribute__((cleanup(call_end)))

/* Replies and is true, unless the code is 0. */
static bool failed(const struct mirror_call *call, int code)
{
    if (code)
        fuse_reply_err(call->request, code);
    return code != 0;
}

/* The call has no place if it has been refused. */
static struct mirror_call call_begin(fuse_req_t request, fuse_ino_t id)
{
    struct mirror_call call = {.request = request, .mirror = mount_of(request)->mirror};
    lock(call.mirror);
    call.mirror->busy++;
    bool quiesced = call.mirror->quiesced;
    unlock(call.mirror);
    if (!failed(&call, quiesced                  ? ENOTCONN
                       : is_from_server(request) ? ELOOP
                                                 : 0) &&
        !(call.place = place_get(call.mirror, id)))
        fuse_reply_err(request, ESTALE);
    return call;
}

static bool open_volume(struct mirror_call *call)
{
    return !failed(call, source_open(&call->volume, call->place->source));
}

static struct browser *browser_of(const struct fuse_file_info *info)
{
    return (struct browser *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr): ours */
}

static void close_browser(struct mirror *mirror, struct browser *browser)
{
    lock(mirror);
    LIST_REMOVE(browser, link);
    unlock(mirror);
    browser_free(browser);
}

/* Takes over what `content` holds. */
static void reply_browser(const struct mirror_call *call, struct browser content,
                          struct fuse_file_info *info)
{
    struct browser *browser = malloc(sizeof *browser);
    if (!browser) {
        snapshot_put(content.snapshot);
        free(content.text.data);
        fuse_reply_err(call->request, ENOMEM);
        return;
    }
    *browser = content;
    lock(call->mirror);
    LIST_INSERT_HEAD(&call->mirror->browsers, browser, link);
    unlock(call->mirror);
    info->fh = (uintptr_t)browser;
    if (fuse_reply_open(call->request, info) != 0)
        close_browser(call->mirror, browser);
}

/* ---- Names and attributes ------------------------------------------------------------------ */

/* The status names files in every folder, so it is for the user who mounted. */
static struct stat stat_of_control(const struct mount *mount, fuse_ino_t id)
{
    struct volume own = {.mount = (struct mount *)mount,
                         .access = {.uid = getuid(), .gid = getgid()}};
    return volume_stat(&own, id, id == CONTROL_ID ? S_IFDIR | 0555 : S_IFREG | S_IRUSR);
}

static fuse_ino_t control_at(fuse_ino_t parent, const char *name)
{
    if (parent == FUSE_ROOT_ID && same_text(name, CONTROL_NAME))
        return CONTROL_ID;
    return parent == CONTROL_ID && same_text(name, STATUS_NAME) ? STATUS_ID : 0;
}

/* It parses no model, since the kernel lets no other name of the folder be looked up meanwhile. */
static void look_up_place(const struct mirror_call *call, const char *name)
{
    struct place *place;
    if (failed(call, place_look_up(&place, call->mirror, call->place, name)))
        return;
    /* Each open of a file looks its name up again, and so gets the version of that moment. */
    struct fuse_entry_param entry = {
        .ino = place->id, .entry_timeout = entry_is_directory(&place->entry) ? FRESH_SECONDS : 0};
    entry.attr_timeout = place_stat(&entry.attr, call->mirror, place) ? FRESH_SECONDS : 0;
    if (fuse_reply_entry(call->request, &entry) != 0)
        place_put(call->mirror, place, 1);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    AUTO_CALL struct mirror_call call = call_begin(request, parent);
    fuse_ino_t control = control_at(parent, name);
    if (!call.place || failed(&call, parent == CONTROL_ID && !control ? ENOENT : 0))
        return;
    if (control)
        fuse_reply_entry(request,
                         &(struct fuse_entry_param){
                             .ino = control, .attr = stat_of_control(mount_of(request), control)});
    else if (!call.place->source)
        look_up_place(&call, name);
    else if (open_volume(&call))
        browse_lookup(request, call.volume, parent, name);
}

/* The nodes of a model's tree need no count: they go with the volume, and come back the same. */
static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
    struct mirror *mirror = mount_of(request)->mirror;
    bool is_place = (uint32_t)id == FUSE_ROOT_ID && id != FUSE_ROOT_ID;
    struct place *place = is_place ? place_get(mirror, id) : NULL;
    if (place)
        place_put(mirror, place, count + 1);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    struct stat status;
    if (!call.place)
        return;
    if (id == CONTROL_ID || id == STATUS_ID) {
        status = stat_of_control(mount_of(request), id);
        fuse_reply_attr(request, &status, FRESH_SECONDS);
    } else if (id != call.place->id) {
        if (open_volume(&call))
            browse_getattr(request, call.volume, id);
    } else if (!failed(&call, place_settle(call.mirror, call.place))) {
        bool lasts = place_stat(&status, call.mirror, call.place) && id != FUSE_ROOT_ID;
        fuse_reply_attr(request, &status, lasts ? FRESH_SECONDS : 0);
    }
}

static bool is_in_tree(const struct mirror_call *call, fuse_ino_t id)
{
    return call->place->source && id != call->place->id;
}

static void on_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    if (call.place && (!is_in_tree(&call, id) || open_volume(&call)))
        xattr_get(request, call.volume, id, name, size);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t id, size_t size)
{
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    if (call.place && (!is_in_tree(&call, id) || open_volume(&call)))
        xattr_list(request, call.volume, id, size);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    (void)id;
    fuse_reply_statfs(request,
                      &(struct statvfs){.f_bsize = 4096, .f_frsize = 4096, .f_namemax = NAME_MAX});
}

/* ---- Listings ------------------------------------------------------------------------------ */

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    struct browser browser = {0};
    if (!call.place)
        return;
    if (call.place->source || id == CONTROL_ID) {
        if (id == CONTROL_ID || open_volume(&call))
            fuse_reply_open(request, info);
    } else if (!failed(&call, snapshot_get(&browser.snapshot, call.mirror, call.place, true))) {
        reply_browser(&call, browser, info);
    }
}

/* Each name goes without its attributes, which a node id of 0 tells the kernel. */
static bool list_name(struct dirents *dirents, const char *name, uint64_t serial, bool is_directory,
                      uint64_t offset, uint64_t position)
{
    struct fuse_entry_param entry = {
        .attr = {.st_ino = serial, .st_mode = is_directory ? S_IFDIR : S_IFREG}};
    return position <= offset || dirents_add(dirents, name, &entry, position);
}

static void list_folder(struct dirents *dirents, const struct place *folder,
                        const ztfs_listing *names, uint64_t offset)
{
    enum { FIRST = DOT_DOT + 2 };
    const struct place *above = folder->parent ? folder->parent : folder;
    if (!dirents_add_dots(dirents, folder->serial, above->serial, offset) ||
        (!folder->parent && !list_name(dirents, CONTROL_NAME, CONTROL_ID, true, offset, FIRST - 1)))
        return;
    for (size_t i = offset < FIRST ? 0 : offset - FIRST + 1; i < names->count; i++) {
        const ztfs_entry *entry = &names->entries[i];
        if (entry->kind != ZTFS_ENTRY_LEFT_OUT && !control_at(folder->id, entry->name) &&
            !list_name(dirents, entry->name, place_serial(folder, entry->name),
                       entry_is_directory(entry), offset, FIRST + i))
            return;
    }
}

static void read_directory(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                           const struct fuse_file_info *info, bool plus)
{
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    struct dirents dirents;
    if (!call.place)
        return;
    if (call.place->source) {
        if (open_volume(&call))
            browse_readdir(request, call.volume, id, size, offset, plus);
    } else if (dirents_start(&dirents, request, size, plus)) {
        if (id != CONTROL_ID)
            list_folder(&dirents, call.place, browser_of(info)->snapshot->listing, offset);
        else if (dirents_add_dots(&dirents, CONTROL_ID, FUSE_ROOT_ID, offset))
            list_name(&dirents, STATUS_NAME, STATUS_ID, false, offset, DOT_DOT + 1);
        dirents_reply(&dirents);
    }
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    read_directory(request, id, size, offset, info, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                           struct fuse_file_info *info)
{
    read_directory(request, id, size, offset, info, true);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    if (info->fh)
        close_browser(mount_of(request)->mirror, browser_of(info));
    fuse_reply_err(request, 0);
}

/* ---- Files --------------------------------------------------------------------------------- */

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    AUTO_CALL struct mirror_call call = call_begin(request, id);
    struct mount *mount = mount_of(request);
    struct browser browser = {0};
    fuse_ino_t content = id;
    if (!call.place)
        return;
    if (id == STATUS_ID) {
        info->direct_io = true;
        if (!failed(&call, mount->render_status(&browser.text, mount) ? 0 : ENOMEM))
            reply_browser(&call, browser, info);
    } else if (open_volume(&call) &&
               (id != call.place->id ||
                !failed(&call,
                        place_find_content(&content, call.mirror, call.place, call.volume)))) {
        read_open_as(request, call.volume, content, id, info);
    }
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    if (id != STATUS_ID) {
        read_range(request, size, offset, info);
        return;
    }
    ztfs_buffer text = browser_of(info)->text;
    size_t start = min_u64((uint64_t)offset, text.size);
    /* A copy, since the RELEASE can overtake the last steps of the reply. */
    AUTO_FREE char *piece =
        strndup((const char *)text.data + start, min_u64(size, text.size - start));
    if (piece)
        fuse_reply_buf(request, piece, strlen(piece));
    else
        fuse_reply_err(request, ENOMEM);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (id == STATUS_ID)
        on_releasedir(request, id, info);
    else
        read_release(request, info);
}

const struct fuse_lowlevel_ops mirror_ops = {
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .getxattr = on_getxattr,
    .listxattr = on_listxattr,
    .statfs = on_statfs,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .releasedir = on_releasedir,
    .open = on_open,
    .read = on_read,
    .release = on_release,
};
