/* Edits any text as a config.json, and compares the result with the same edit of its tree. */
#include "harness.h"

#include "encoding/json_edit.h"

#include <jansson.h>

/* `key` is `outer`.`inner`, or `inner` alone if `outer` is NULL. */
static void check_edit(ztfs_bytes text, const char *key, const char *outer, const char *inner,
                       const char *value)
{
    ztfs_error error;
    AUTO_BUFFER struct buffer edited = {0};
    if (json_edit(&edited, text, key, value, &error))
        return;
    json_auto_t *expected =
        json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    if (!expected || (outer && json_object_get(expected, key)))
        return;
    json_t *object = outer ? json_object_get(expected, outer) : expected;
    if (value)
        json_object_set_new(object, inner, json_loads(value, JSON_DECODE_ANY, NULL));
    else
        json_object_del(object, inner);
    json_auto_t *found = json_loadb((const char *)edited.data, edited.size, 0, NULL);
    fuzz_require(json_equal(found, expected));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_bytes text = {data, size};
    check_edit(text, "q", NULL, "q", NULL);
    check_edit(text, "t", NULL, "t", "false");
    check_edit(text, "a.q", "a", "q", NULL);
    check_edit(text, "a.t", "a", "t", "[1]");
    return 0;
}
