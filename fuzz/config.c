/* Revises any text as a config.json, and compares the result with the same edit of its tree. */
#include "harness.h"

#include "views/view.h"

#include <jansson.h>

static const struct config_change changes[] = {{"q", NULL}, {"t", "false"}, {0}};

static void revise_tree(json_t *value)
{
    json_object_del(value, "q");
    if (json_object_get(value, "t"))
        json_object_set_new(value, "t", json_false());
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        revise_tree(json_object_iter_value(at));
    for (size_t i = 0; i < json_array_size(value); i++)
        revise_tree(json_array_get(value, i));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_error error;
    ztfs_model *tensors = model_new(NULL, NULL, &error);
    fuzz_require(tensors && model_finish(tensors, &error) == 0);
    tensors->config_changes = changes;
    ztfs_model *view = model_derive(tensors, &error);
    ztfs_storage *content = storage_memory(view, (ztfs_bytes){data, size}, &error);
    fuzz_require(content && view_revise_config(&content, view, &error) == 0);

    /* Too deep a text stays as it is, with a note. */
    json_auto_t *expected = json_loadb((const char *)data, size, 0, NULL);
    bool refused = view->info.note_count > 0 && strstr(view->info.notes[0], "stays as it is");
    if (json_is_object(expected) && !refused) {
        revise_tree(expected);
        json_object_set_new(expected, "t", json_false());
        AUTO_FREE char *text = malloc(content->size);
        fuzz_require(text && storage_read(content, text, 0, content->size, &error) == 0);
        json_auto_t *found = json_loadb(text, content->size, 0, NULL);
        fuzz_require(json_equal(found, expected));
    }
    ztfs_close(view);
    ztfs_close(tensors);
    return 0;
}
