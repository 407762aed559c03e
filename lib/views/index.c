/* Writing a shard index, in the form that transformers gives it. lib/source/index.c reads one. */
#include "encoding/json.h"
#include "encoding/scanner.h"
#include "view.h"

static int compare_placements(const void *left, const void *right)
{
    return strcmp(((const struct placement *)left)->object->name,
                  ((const struct placement *)right)->object->name);
}

/* Puts the members of the source's metadata but for total_size, each with a comma after it. */
static int put_kept_metadata(struct buffer *out, struct file *index, uint64_t parameters,
                             ztfs_error *error)
{
    ztfs_bytes text = without_bom(file_peek(index, 0, index->size)), key;
    struct scanner scanner = scanner_over(text, 0, text.size);
    AUTO_BUFFER struct buffer scratch = {0};
    for (scanner_open_object(&scanner); scanner_member(&scanner, &key, &scratch);) {
        if (!bytes_are(key, "metadata") || scanner_peek(&scanner) != '{') {
            scanner_skip(&scanner, &scratch);
            continue;
        }
        for (scanner_open_object(&scanner); scanner_member(&scanner, &key, &scratch);) {
            bool is_size = bytes_are(key, "total_size");
            bool is_count = bytes_are(key, "total_parameters");
            size_t start = out->size;
            buffer_printf(out, "    ");
            json_put_text(out, key);
            ztfs_bytes value = scanner_skip(&scanner, &scratch);
            if (is_size)
                out->size = start;
            else if (is_count)
                buffer_printf(out, ": %" PRIu64 ",\n", parameters);
            else
                buffer_printf(out, ": %.*s,\n", (int)value.size, (const char *)value.data);
        }
    }
    return file_check(index, error) || scanner_check(&scanner, error) ? -1 : 0;
}

int view_add_index(ztfs_model *view, const char *path, struct placement *placements, size_t count,
                   ztfs_error *error)
{
    uint64_t size = 0, parameters = 0;
    for (size_t i = 0; i < count; i++) {
        size += placements[i].object->parts->nbytes;
        parameters += elements_of(placements[i].object);
    }
    const ztfs_model *base = view->stored;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "{\n  \"metadata\": {\n");
    if (base->indexed && put_kept_metadata(&text, base->files[0].file, parameters, error))
        return -1;
    buffer_printf(&text, "    \"total_size\": %" PRIu64 "\n  },\n  \"weight_map\": {", size);

    qsort(placements, count, sizeof *placements, compare_placements);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s\n    ", i > 0 ? "," : "");
        json_put_text(&text, bytes_of(placements[i].object->name));
        buffer_printf(&text, ": ");
        json_put_text(&text, bytes_of(placements[i].path));
    }
    buffer_printf(&text, "\n  }\n}\n");
    if (text.failed)
        return fail_memory(error);
    ztfs_storage *content = storage_memory(view, buffer_bytes(&text), error);
    return content ? view_add_file(view, path, &content, 1, error) : -1;
}
