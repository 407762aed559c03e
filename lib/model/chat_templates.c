#include "chat_templates.h"

#define FOLDER "additional_chat_templates"

/* Real models have up to three. */
#define TEMPLATES_MAX 32

static bool is_template(const char *name)
{
    return text_ends_with(name, TEMPLATE_ENDING) && utf8_valid(bytes_of(name));
}

static int add_path(struct listing *paths, const char *name, ztfs_error *error)
{
    AUTO_FREE char *path = path_join(FOLDER, name);
    if (!path || !listing_add(paths, path))
        return fail_memory(error);
    if (paths->count > TEMPLATES_MAX)
        return fail(error, EFBIG, FOLDER ": it is over the limit of %d templates", TEMPLATES_MAX);
    return 0;
}

/* A server gives one answer for a folder that is absent and for one that it will not list. */
static bool means_absent(int code, const ztfs_store *store)
{
    return code == ENOENT || code == ENOTDIR || (store && (code == ENOTSUP || code == EACCES));
}

static int add_stored(struct listing *paths, const ztfs_model *source, ztfs_error *error)
{
    if (source->lone || source->file_count == 0)
        return 0;
    AUTO_FREE char *folder = path_beside(source->files[0].file->path, FOLDER);
    AUTO_LISTING struct listing listing = {0};
    if (!folder)
        return fail_memory(error);
    if (listing_read(&listing, source->store, folder, is_template))
        return means_absent(errno, source->store) ? 0 : fail_errno(error, FOLDER);
    for (size_t i = 0; i < listing.count; i++)
        if (add_path(paths, listing.names[i], error))
            return -1;
    return 0;
}

int list_named_templates(struct listing *out, ztfs_model *model, const ztfs_model *owner,
                         ztfs_error *error)
{
    *out = (struct listing){0};
    ztfs_storage *usual;
    if (side_file_open(&usual, model, owner, TEMPLATE_FILE, error))
        return -1;
    if (!usual)
        return 0;
    for (const struct side_file *file = owner->side_files; file; file = file->next) {
        const char *name = path_name(file->path);
        if (bytes_are((ztfs_bytes){(const uint8_t *)file->path, name - file->path}, FOLDER "/") &&
            is_template(name) && add_path(out, name, error))
            return -1;
    }
    return add_stored(out, model_base(owner), error);
}
