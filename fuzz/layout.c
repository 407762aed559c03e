/*
 * Lays an edited model out in every format that can, and parses the result back.
 *
 * The input is a byte whose bits drop tensors, a u16 length, that much JSON or CBOR to change the
 * attributes, and a GGUF or safetensors file.
 */
#include "harness.h"

#include "encoding/cbor.h"
#include "views/view.h"

#define SIZE_LIMIT (4 * MIB) /* a small input may ask for gigabytes of alignment */

static ztfs_model *edit(ztfs_model *source, uint8_t dropped, ztfs_bytes changes)
{
    ztfs_error error;
    ztfs_model *edited = model_derive(source, &error);
    fuzz_require(edited);
    for (size_t i = 0; i < source->info.object_count; i++)
        if (!(dropped >> i % 8 & 1))
            fuzz_require(model_add_object(edited, source->info.objects[i], &error) == 0);
    fuzz_require(model_merge_attributes(edited, changes, &error) == 0);
    fuzz_require(model_finish(edited, &error) == 0);
    return edited;
}

static uint8_t *content_of(const ztfs_object *object)
{
    ztfs_error error;
    uint8_t *content = malloc(object->parts->nbytes + 1);
    fuzz_require(content && !ztfs_read(object->parts, content, 0, object->parts->nbytes, &error));
    return content;
}

static void compare_tensors(const ztfs_model *edited, const ztfs_model *view,
                            const ztfs_model *back)
{
    size_t skipped = view->info.skipped_count - edited->info.skipped_count;
    if (view->info.skipped_count < edited->info.skipped_count) /* it is the source itself */
        skipped = 0;
    fuzz_require(back->info.object_count + skipped == edited->info.object_count);
    for (size_t i = 0; i < back->info.object_count; i++) {
        const ztfs_object *after = back->info.objects[i], *before = ztfs_find(edited, after->name);
        fuzz_require(before && !description_change(before, after));
        AUTO_FREE uint8_t *expected = content_of(before), *found = content_of(after);
        fuzz_require(memcmp(expected, found, after->parts->nbytes) == 0);
    }
}

/* A changed number may be rounded or become text, but it is there. */
static void compare_attributes(const ztfs_model *edited, ztfs_bytes changes, const ztfs_model *back)
{
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(edited->info.attributes);
         cbor_next_entry(&items, &key, &value);) {
        fuzz_require(cbor_text(key, &key));
        AUTO_FREE char *name = strndup((const char *)key.data, key.size);
        if (strlen(name) < key.size || bytes_start_with(key, "split."))
            continue;
        ztfs_bytes found = cbor_get(back->info.attributes, name);
        if (cbor_kind(value) == CBOR_NULL)
            fuzz_require(found.size == 0);
        else if (cbor_kind(value) == CBOR_TEXT || cbor_get(changes, name).size == 0)
            fuzz_require(bytes_equal(found, value));
        else
            fuzz_require(found.size > 0);
    }
}

static void check_view(ztfs_model *edited, ztfs_view kind, ztfs_bytes changes, bool fits)
{
    ztfs_error error;
    ztfs_model *view = view_make(edited, &(struct view_request){.view = kind}, &error), *back;
    fuzz_require(view || !fits);
    const ztfs_object *file = view ? view->info.objects[0] : NULL;
    if (file && file->parts->nbytes <= SIZE_LIMIT) {
        AUTO_FREE uint8_t *content = content_of(file);
        const char *name = kind == ZTFS_VIEW_GGUF || (kind == ZTFS_VIEW_SOURCE &&
                                                      same_text(view->info.format, "gguf"))
                               ? "output.gguf"
                               : "output.safetensors";
        const char *path = fuzz_write(name, content, file->parts->nbytes);
        fuzz_require(ztfs_open(&back, path, NULL, &error) == 0);
        compare_tensors(edited, view, back);
        if (kind == ZTFS_VIEW_SOURCE)
            compare_attributes(edited, changes, back);
        ztfs_close(back);
    }
    ztfs_close(view);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor cursor = cursor_over((ztfs_bytes){data, size});
    uint8_t dropped = cursor_u8(&cursor);
    ztfs_bytes text = cursor_take(&cursor, cursor_u16(&cursor));
    ztfs_bytes file = cursor_take(&cursor, cursor_left(&cursor));
    struct open_options options = {.formats = "gguf:safetensors"};
    ztfs_model *source;
    ztfs_error error;
    if (ztfs_open_with(&source, fuzz_write("input", file.data, file.size), &options, &error))
        return 0;

    ztfs_buffer map = {0};
    (void)ztfs_attributes_parse(&map, text, &error);
    ztfs_bytes changes = {map.data, map.size};
    bool fits = map.size == 0 || ztfs_attributes_fit(source, changes, &error) == 0;
    ztfs_model *edited = edit(source, dropped, changes);
    check_view(edited, ZTFS_VIEW_SOURCE, changes, fits);
    check_view(edited, ZTFS_VIEW_SAFETENSORS, changes, fits);
    check_view(edited, ZTFS_VIEW_GGUF, changes, fits);
    ztfs_close(edited);
    ztfs_close(source);
    free(map.data);
    return 0;
}
