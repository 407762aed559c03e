/*
 * Attributes as GGUF keys again. Attributes have neither order nor widths, so both come from the
 * original file: a key that is unchanged is copied from it, and a changed one keeps its type.
 */
#include "gguf.h"
#include "values.h"

#define KEYS_START 24 /* after the magic, the version and two counts */

struct gguf_key {
    ztfs_bytes name, value; /* CBOR */
    size_t order;
    struct cursor stored; /* at its name in the original file; with no data if it is new */
    bool unchanged;
};

/* The order of a CBOR map. */
static int compare_names(const void *left, const void *right)
{
    ztfs_bytes a = ((const struct gguf_key *)left)->name,
               b = ((const struct gguf_key *)right)->name;
    return memcmp(a.data, b.data, min_u64(a.size, b.size));
}

static int compare_orders(const void *left, const void *right)
{
    const struct gguf_key *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int find_originals(struct gguf_key *keys, size_t count, const struct gguf_keys *job,
                          ztfs_error *error)
{
    AUTO_BUFFER struct buffer parsed = {0};
    struct gguf_header header;
    if (gguf_read_header(&header, &parsed, job->model, job->original, error))
        return -1;
    cbor_end_array(&parsed, 0);
    if (parsed.failed)
        return fail_memory(error);

    cursor_seek(&header.cursor, KEYS_START);
    struct cbor_items items = cbor_items(buffer_bytes(&parsed));
    for (struct gguf_key stored = {0};
         cbor_next(&items, &stored.name) && cbor_next(&items, &stored.value); stored.order++) {
        struct gguf_key *key = bsearch(&stored, keys, count, sizeof *keys, compare_names);
        if (key) {
            key->order = stored.order;
            key->stored = header.cursor;
            key->unchanged = bytes_equal(key->value, stored.value);
        }
        gguf_take_string(&header.cursor);
        gguf_copy_value(NULL, &header.cursor);
    }
    return gguf_check_cursor(&header, error);
}

static int fail_misfit(ztfs_bytes name, struct key_type type, const char *why, ztfs_error *error)
{
    return fail(error, EINVAL, "the value of '%.*s' does not fit %s%s, %s", BYTES_ARG(name),
                type.depth > 1 ? "nested arrays of "
                : type.depth   ? "an array of "
                               : "a ",
                gguf_type_name(type.element), why);
}

static int put_changed(struct buffer *out, ztfs_bytes name, struct gguf_key *key,
                       ztfs_bytes architecture, ztfs_error *error)
{
    struct key_type type = gguf_natural_type(key->value);
    const char *why = NULL;
    if (key->stored.data && gguf_stored_type(&type, key->stored))
        why = "the type that this GGUF key has";
    else if (gguf_expected_type(&type, name, architecture))
        why = "the type that llama.cpp expects of this key";
    if (gguf_put_value(out, type, key->value))
        return 0;
    if (why)
        return fail_misfit(name, type, why, error);
    return fail(error, EINVAL,
                "the value of '%.*s' does not fit a GGUF key, which holds text, a number, true, "
                "false, or an array of one of these",
                BYTES_ARG(name));
}

static int put_key(struct buffer *out, struct gguf_key *key, struct gguf_keys *job,
                   ztfs_error *error)
{
    ztfs_bytes name;
    if (!cbor_text(key->name, &name) || (name.size == 0 && !key->stored.data))
        return fail(error, EINVAL, "the name of a GGUF key cannot be empty");
    gguf_put_string(out, key->stored.data ? gguf_take_string(&key->stored) : name);
    if (key->unchanged)
        gguf_copy_value(out, &key->stored);
    else if (put_changed(out, name, key, job->architecture, error))
        return -1;
    if (!bytes_are(name, "general.alignment"))
        return 0;
    uint64_t alignment = 0;
    if (!cbor_uint(key->value, &alignment) || alignment == 0 || alignment > UINT32_MAX ||
        (!key->unchanged && (alignment & (alignment - 1))))
        return fail(error, EINVAL, "the value of 'general.alignment' must be a power of two");
    job->alignment = alignment;
    return 0;
}

int gguf_put_keys(struct buffer *out, struct gguf_keys *job, ztfs_bytes attributes,
                  ztfs_error *error)
{
    struct cbor_items items = cbor_items(attributes);
    AUTO_FREE struct gguf_key *keys = calloc(items.count + 1, sizeof *keys);
    if (!keys)
        return fail_memory(error);
    size_t count = 0;
    while (cbor_next_entry(&items, &keys[count].name, &keys[count].value)) {
        keys[count].order = ZTFS_MAX_OBJECTS + count;
        count += cbor_kind(keys[count].value) != CBOR_NULL;
    }
    if (job->original && find_originals(keys, count, job, error))
        return -1;
    qsort(keys, count, sizeof *keys, compare_orders);

    job->alignment = GGUF_DEFAULT_ALIGNMENT;
    for (size_t i = 0; i < count; i++) {
        size_t start = out->size;
        ztfs_error cause;
        if (put_key(out, &keys[i], job, job->misfits ? &cause : error) == 0) {
            job->count++;
            continue;
        }
        if (!job->misfits)
            return -1;
        out->size = start;
        cbor_text(keys[i].name, &keys[i].name);
        tally_add_bytes(job->misfits, job->model, keys[i].name);
    }
    return out->failed ? fail_memory(error) : 0;
}
