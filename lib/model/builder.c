#include "builder.h"

#include "arena.h"
#include "encoding/cbor.h"
#include "remote/remote.h"
#include "storage/cache.h"
#include "types.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

/* In a small container, most of the memory must be left for the model's tables and its reader. */
static uint64_t default_cache_size(void)
{
    return min_u64(256 * MIB, max_u64(memory_limit() / 8, 16 * MIB));
}

/* ---- Starting ------------------------------------------------------------------------------ */

bool model_keep_text(ztfs_model *model, const char **text)
{
    return !*text || (*text = model_copy(model, *text, strlen(*text) + 1)) != NULL;
}

ztfs_model *model_new(const struct open_options *options, struct cache *cache, ztfs_error *error)
{
    static const uint8_t empty_map[] = {CBOR_MAP << 5};
    ztfs_model *model = calloc(1, sizeof *model);
    if (model) {
        model->owners = 1;
        model->stored = model;
        model->info.attributes = (ztfs_bytes){empty_map, sizeof empty_map};
        model->options = options ? *options : (struct open_options){0};
        struct open_options *own = &model->options;
        shared_arena_retain(own->memory);
        model->pool.cache =
            cache ? cache_retain(cache)
                  : cache_new(own->cache_size ? own->cache_size : default_cache_size());
        model->pool.verify = own->verify;
        model->builder = calloc(1, sizeof *model->builder);
        if (model->pool.cache && model->builder && model_keep_text(model, &own->overlay) &&
            model_keep_text(model, &own->formats) &&
            model_keep_text(model, &own->remote.cache_folder))
            return model;
    }
    ztfs_close(model);
    (void)fail_memory(error);
    return NULL;
}

void builder_free(ztfs_model *model)
{
    if (model->builder) {
        buffer_free(&model->builder->attribute_entries);
        buffer_free(&model->builder->config_changes);
        table_clear(&model->builder->files_by_path, NULL);
    }
    free(model->builder);
    model->builder = NULL;
}

/* Adds to one of the model's arrays, which users see as const. It doubles at each power of two. */
static int append(const void *array, size_t *count, const void *element, size_t size,
                  ztfs_error *error)
{
    uint8_t *elements;
    memcpy(&elements, array, sizeof elements);
    if ((*count & (*count - 1)) == 0) {
        elements = realloc(elements, max_u64(2 * *count, 1) * size);
        if (!elements)
            return fail_memory(error);
        memcpy((void *)array, &elements, sizeof elements);
    }
    memcpy(elements + (*count)++ * size, element, size);
    return 0;
}

int model_add_path(ztfs_model *model, const char *path, ztfs_error *error)
{
    return append(&model->info.files, &model->info.file_count, &path, sizeof path, error);
}

static int add_note(ztfs_model *model, const char *note, ztfs_error *error)
{
    return append(&model->info.notes, &model->info.note_count, &note, sizeof note, error);
}

static int add_skipped(ztfs_model *model, const ztfs_skipped *entry, ztfs_error *error)
{
    if (model->info.skipped_count == ZTFS_MAX_OBJECTS)
        return fail(error, EINVAL, "more than the limit of %d entries", ZTFS_MAX_OBJECTS);
    return append(&model->info.skipped, &model->info.skipped_count, entry, sizeof *entry, error);
}

ztfs_model *model_derive(ztfs_model *parent, ztfs_error *error)
{
    ztfs_model *model = model_new(&parent->options, parent->pool.cache, error);
    if (!model)
        return NULL;
    const ztfs_info *from = &parent->info;
    model->parent = ztfs_retain(parent);
    model->store = store_retain(parent->store);
    model->folder = parent->folder;
    model->stored = parent->stored;
    model->lone = parent->lone;
    model->in_tree = parent->in_tree;
    model->component = parent->component;
    model->misses = parent->misses;
    model->side_files = parent->side_files;
    model->config_fault = parent->config_fault;
    model->info = (ztfs_info){.format = from->format,
                              .entry = from->entry,
                              .overlay = from->overlay,
                              .target = from->target,
                              .attributes = from->attributes,
                              .wasted_bytes = from->wasted_bytes};
    int result = 0;
    for (size_t i = 0; i < from->file_count && result == 0; i++)
        result = model_add_path(model, from->files[i], error);
    for (size_t i = 0; i < from->note_count && result == 0; i++)
        result = add_note(model, from->notes[i], error);
    for (size_t i = 0; i < from->skipped_count && result == 0; i++)
        result = add_skipped(model, &from->skipped[i], error);
    if (result == 0)
        return model;
    ztfs_close(model);
    return NULL;
}

/* ---- Memory -------------------------------------------------------------------------------- */

int model_keep_state(ztfs_model *model, const void *kind, void *state, ztfs_error *error)
{
    struct table_link *link = model_alloc(model, 1, sizeof *link);
    if (!link)
        return fail_memory(error);
    table_add(&model->states, link, key_of_number((uintptr_t)kind), state);
    return 0;
}

const char *model_text(ztfs_model *model, ztfs_bytes text)
{
    AUTO_BUFFER struct buffer escaped = {0};
    if (text.size > 0 && (!utf8_valid(text) || memchr(text.data, '\0', text.size))) {
        for (size_t at = 0; at < text.size;) {
            int32_t code_point;
            size_t length = utf8_next((ztfs_bytes){text.data + at, text.size - at}, &code_point);
            if (length == 0 || code_point == 0) {
                buffer_printf(&escaped, "\\x%02x", text.data[at++]);
            } else {
                buffer_put(&escaped, text.data + at, length);
                at += length;
            }
        }
        text = buffer_bytes(&escaped);
    }
    char *copy = escaped.failed ? NULL : model_alloc(model, 1, text.size + 1);
    return copy && text.size > 0 ? memcpy(copy, text.data, text.size) : copy;
}

/* ---- Files --------------------------------------------------------------------------------- */

/* The members of an archive have paths of their own, apart from those on disk. */
static struct table_key key_beside(const struct file *anchor, const char *path)
{
    return (struct table_key){anchor->window != NULL, bytes_of(path)};
}

int model_know_file(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct table_link *link = model_alloc(model, 1, sizeof *link);
    if (!link)
        return fail_memory(error);
    table_add(&model->builder->files_by_path, link, key_beside(file, file->path), file);
    return 0;
}

int model_add_file(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct source_file entry = {.file = file};
    if (append(&model->files, &model->file_count, &entry, sizeof entry, error)) {
        file_close(file);
        return -1;
    }
    return model_know_file(model, file, error) ? -1 : model_add_path(model, file->path, error);
}

struct file *model_window(ztfs_model *model, struct file *outer, uint64_t offset, uint64_t size,
                          ztfs_error *error)
{
    ztfs_storage *bytes = storage_raw(model, outer, offset, size, error);
    struct file *window = bytes ? model_alloc(model, 1, sizeof *window) : NULL;
    if (window) {
        file_narrow(window, outer, offset, size);
        window->window = bytes;
    } else if (bytes) {
        (void)fail_memory(error);
    }
    return window;
}

int model_add_input(ztfs_model *model, ztfs_model *input, ztfs_error *error)
{
    input->next_input = model->inputs;
    model->inputs = input;
    for (size_t i = 0; i < input->info.file_count; i++)
        if (model_add_path(model, input->info.files[i], error))
            return -1;
    for (size_t i = 0; i < input->info.note_count; i++)
        if (add_note(model, input->info.notes[i], error))
            return -1;
    return 0;
}

static const char *why_not_a_sibling(ztfs_bytes path)
{
    if (path.size == 0 || path.size >= PATH_MAX || memchr(path.data, '\0', path.size))
        return "is not a valid path";
    if (path.data[0] == '/')
        return "is absolute, but must lie beside the model";
    for (size_t start = 0, end = 0; end <= path.size; end++) {
        if (end < path.size && path.data[end] != '/')
            continue;
        if (bytes_are((ztfs_bytes){path.data + start, end - start}, ".."))
            return "climbs out of the model's folder";
        start = end + 1;
    }
    return NULL;
}

struct file *model_open_sibling(ztfs_model *model, const struct file *anchor, ztfs_bytes relative,
                                ztfs_error *error)
{
    const char *fault = model->lone && !anchor->window
                            ? "is needed too, but a lone file has no sibling files"
                            : why_not_a_sibling(relative);
    if (fault) {
        ztfs_error_set(error, EINVAL, "'%.*s' %s", BYTES_ARG(relative), fault);
        return NULL;
    }
    while (anchor->window && bytes_start_with(relative, "./"))
        relative = (ztfs_bytes){relative.data + 2, relative.size - 2};
    const char *slash = strrchr(anchor->path, '/');
    AUTO_BUFFER struct buffer path = {0};
    buffer_put(&path, anchor->path, slash ? (size_t)(slash + 1 - anchor->path) : 0);
    buffer_printf(&path, "%.*s", (int)relative.size, (const char *)relative.data);
    if (path.failed) {
        (void)fail_memory(error);
        return NULL;
    }

    const char *wanted = (const char *)path.data;
    struct file *file = table_find(&model->builder->files_by_path, key_beside(anchor, wanted));
    if (file) {
        file->uses++;
        return file;
    }
    if (anchor->window) {
        ztfs_error_set(error, ENOENT, "%s is missing from the archive, or compressed", wanted);
        return NULL;
    }
    if (file_open(&file, anchor->store, wanted, error)) {
        if (error->code == ENOENT && !anchor->store)
            ztfs_error_set(error, ENOENT, "%s is missing", wanted);
        return NULL;
    }
    file->uses++;
    return model_add_file(model, file, error) ? NULL : file;
}

/* ---- Content ------------------------------------------------------------------------------- */

int model_add_object(ztfs_model *model, const ztfs_object *object, ztfs_error *error)
{
    if (model->info.object_count == ZTFS_MAX_OBJECTS)
        return fail(error, EINVAL, "more than the limit of %d tensors", ZTFS_MAX_OBJECTS);
    return append(&model->info.objects, &model->info.object_count, &object,
                  sizeof(const ztfs_object *), error);
}

static int check_tensor(const struct tensor *tensor, ztfs_error *error)
{
    uint64_t count, size;
    if (tensor->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is above the limit of %d", tensor->rank,
                    ZTFS_MAX_RANK);
    if (!shape_elements(&count, tensor->shape, tensor->rank))
        return fail(error, EINVAL, "its shape overflows");
    if (tensor->layout)
        return 0;
    if (!elements_size(&size, tensor->dtype, tensor->type, count))
        return fail(error, EINVAL, "its size overflows");
    if (size != tensor->storage->size)
        return fail(error, EINVAL, "its shape needs %" PRIu64 " bytes, but it has %" PRIu64, size,
                    tensor->storage->size);
    return 0;
}

int model_add_tensor(ztfs_model *model, const struct tensor *tensor, ztfs_error *error)
{
    if (check_tensor(tensor, error))
        return fail_within(error, "tensor '%.*s'", BYTES_ARG(tensor->name));
    struct {
        ztfs_object object;
        ztfs_part part;
        uint64_t shape[];
    } *whole = model_alloc(model, 1, sizeof *whole + tensor->rank * sizeof(uint64_t));
    if (!whole)
        return fail_memory(error);
    for (size_t i = 0; i < tensor->rank; i++)
        whole->shape[i] = tensor->shape[i];
    whole->part = (ztfs_part){.role = "data",
                              .dtype = tensor->dtype,
                              .type = tensor->type,
                              .nbytes = tensor->storage->size,
                              .storage = tensor->storage};
    ztfs_object *object = &whole->object;
    *object = (ztfs_object){.name = model_text(model, tensor->name),
                            .layout = tensor->layout,
                            .shape = whole->shape,
                            .rank = tensor->rank,
                            .parts = &whole->part,
                            .part_count = 1};
    if (!object->name || !model_keep_text(model, &object->layout) ||
        !model_keep_text(model, &whole->part.type))
        return fail_memory(error);
    if (!object->layout)
        object->layout = "dense";
    if (cbor_items(tensor->attributes).count > 0) {
        object->attributes.size = tensor->attributes.size;
        object->attributes.data =
            model_copy(model, tensor->attributes.data, tensor->attributes.size);
        if (!object->attributes.data)
            return fail_memory(error);
    }
    return model_add_object(model, object, error);
}

ZTFS_PRINTF(2, 0)
static const char *printable_line(ztfs_model *model, const char *format, va_list arguments)
{
    char line[2048], printable[sizeof line];
    vsnprintf(line, sizeof line, format, arguments);
    ztfs_printable(printable, sizeof printable, line);
    return model_copy(model, printable, strlen(printable) + 1);
}

int model_skip(ztfs_model *model, ztfs_bytes name, ztfs_error *error, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    ztfs_skipped entry = {model_text(model, name), printable_line(model, reason, arguments)};
    va_end(arguments);
    return entry.name && entry.reason ? add_skipped(model, &entry, error) : fail_memory(error);
}

int model_skip_rest(ztfs_model *model, const struct file *file, uint64_t end, const char *what,
                    ztfs_error *error)
{
    if (end >= file->size)
        return 0;
    return model_skip(model, bytes_of("(rest of the file)"), error, "%" PRIu64 " bytes after %s",
                      file->size - end, what);
}

int model_note(ztfs_model *model, ztfs_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = printable_line(model, format, arguments);
    va_end(arguments);
    return note ? add_note(model, note, error) : fail_memory(error);
}

int model_merge_attributes(ztfs_model *model, ztfs_bytes map, ztfs_error *error)
{
    if (cbor_items(map).count == 0)
        return 0;
    if (model->builder->attribute_entries.size == 0)
        cbor_put_entries(&model->builder->attribute_entries, model->info.attributes);
    cbor_put_entries(&model->builder->attribute_entries, map);
    return model->builder->attribute_entries.failed ? fail_memory(error) : 0;
}

int model_drop_attributes(ztfs_model *model, const char *prefix, ztfs_error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    struct cbor_items items = cbor_items(model->info.attributes);
    for (ztfs_bytes key, value, name; cbor_next_entry(&items, &key, &value);) {
        if (!cbor_text(key, &name) || !bytes_start_with(name, prefix)) {
            cbor_put_value(&map, key);
            cbor_put_value(&map, value);
        }
    }
    cbor_end_map(&map, 0);
    const uint8_t *kept = map.failed ? NULL : model_copy(model, map.data, map.size);
    if (!kept)
        return fail_memory(error);
    model->info.attributes = (ztfs_bytes){kept, map.size};
    return 0;
}

int model_reinterpret(const ztfs_model *model, const char *what, ztfs_error *error)
{
    return model->options.strict ? fail(error, EINVAL, "-o strict refuses %s", what) : 0;
}
