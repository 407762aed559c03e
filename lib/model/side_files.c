#include "side_files.h"

#include "attributes.h"
#include "encoding/json_edit.h"

const struct side_file *side_file_known(const ztfs_model *owner, const char *path)
{
    const struct side_file *file = owner->side_files;
    while (file && strcmp(file->path, path) != 0)
        file = file->next;
    return file;
}

static int record(ztfs_model *model, struct side_file file, ztfs_error *error)
{
    file.next = model->side_files;
    const struct side_file *kept =
        model_keep_text(model, &file.path) ? model_copy(model, &file, sizeof file) : NULL;
    if (!kept)
        return fail_memory(error);
    model->side_files = kept;
    return 0;
}

int side_file_open(ztfs_storage **out, ztfs_model *model, const ztfs_model *owner, const char *path,
                   ztfs_error *error)
{
    const struct side_file *known = side_file_known(owner, path);
    *out = known ? known->content : NULL;
    if (known && known->fault) {
        *error = *known->fault;
        return -1;
    }
    const ztfs_model *source = model_base(owner);
    if (known || source->lone || source->file_count == 0)
        return 0;
    struct file *file = model_open_sibling(model, source->files[0].file, bytes_of(path), error);
    if (file ? !(*out = storage_raw(model, file, 0, file->size, error)) : error->code != ENOENT)
        return -1;
    /* So that all later steps, and the view, see this one version of it. */
    bool is_own = (owner == model || owner == model->parent) && !side_file_known(model, path);
    return is_own && *out ? record(model, (struct side_file){.path = path, .content = *out}, error)
                          : 0;
}

/* Errors give the whole path of a file that has one. */
static const char *name_of(const ztfs_storage *content, const char *path)
{
    return storage_mapped(content) && content->size == content->file->size ? content->file->path
                                                                           : path;
}

static int read_text(struct buffer *out, ztfs_storage *content, uint64_t limit, ztfs_error *error)
{
    if (content->size > limit)
        return fail(error, EINVAL, "it is over the limit of %" PRIu64 " MiB", limit / MIB);
    AUTO_FREE uint8_t *bytes = malloc(content->size + 1);
    AUTO_BUFFER struct buffer scratch = {0};
    ztfs_bytes text = {bytes, content->size};
    if (!bytes)
        return fail_memory(error);
    if (storage_read_verified(content, bytes, 0, content->size, error) ||
        text_as_utf8(&text, &scratch, error))
        return -1;
    buffer_put(out, text.data, text.size);
    return out->failed ? fail_memory(error) : 0;
}

int side_file_text(struct buffer *out, bool *found, ztfs_model *model, const ztfs_model *owner,
                   const char *path, uint64_t limit, ztfs_error *error)
{
    ztfs_storage *content;
    if (side_file_open(&content, model, owner, path, error))
        return -1;
    *found = content != NULL;
    return content && read_text(out, content, limit, error)
               ? fail_within(error, "%s", name_of(content, path))
               : 0;
}

static int parse_object(json_t **out, ztfs_storage *content, ztfs_error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    json_auto_t *root = NULL;
    if (read_text(&text, content, JSON_SIZE_MAX, error))
        return -1;
    json_adapt_numbers(text.data, text.size);
    if (json_parse(&root, text.size > 0 ? buffer_bytes(&text) : bytes_of(""), error))
        return -1;
    if (!json_is_object(root))
        return fail(error, EINVAL, "it must hold a JSON object");
    *out = json_incref(root);
    return 0;
}

int side_file_json(json_t **out, ztfs_model *model, const ztfs_model *owner, const char *path,
                   ztfs_error *error)
{
    ztfs_storage *content;
    *out = NULL;
    if (side_file_open(&content, model, owner, path, error))
        return -1;
    return content && parse_object(out, content, error)
               ? fail_within(error, "%s", name_of(content, path))
               : 0;
}

int side_file_put(ztfs_model *model, const char *path, ztfs_storage *content, ztfs_error *error)
{
    return record(model, (struct side_file){.path = path, .content = content, .changed = true},
                  error);
}

int side_file_edit(ztfs_model *model, const char *path, const char *key, const char *value,
                   ztfs_error *error)
{
    AUTO_BUFFER struct buffer before = {0}, after = {0};
    bool found;
    if (side_file_text(&before, &found, model, model, path, JSON_SIZE_MAX, error))
        return -1;
    if (!found)
        return fail(error, ENOENT, "the model has no %s", path);
    if (json_edit(&after, buffer_bytes(&before), key, value, error))
        return fail_within(error, "%s", path);
    if (bytes_equal(buffer_bytes(&before), buffer_bytes(&after)))
        return 0;
    ztfs_storage *content = storage_memory(model, buffer_bytes(&after), error);
    return content ? side_file_put(model, path, content, error) : -1;
}

int side_file_defer(ztfs_model *model, const char *path, ztfs_error *error)
{
    if (error->code == ENOMEM)
        return -1;
    const ztfs_error *fault = model_copy(model, error, sizeof *error);
    return fault ? record(model, (struct side_file){.path = path, .fault = fault, .changed = true},
                          error)
                 : fail_memory(error);
}
