/* Making a plan, which refuses whatever a reader would, and setting its commit off. */
#include "plan.h"

#include "compress.h"
#include "encoding/cbor.h"
#include "model/profiles.h"
#include "target.h"

#include <utf8proc.h>

ztfs_writer *writer_new(ztfs_error *error)
{
    ztfs_model *arena = model_new(&(struct open_options){0}, NULL, error);
    if (!arena)
        return NULL;
    ztfs_writer *writer = model_alloc(arena, 1, sizeof *writer);
    if (!writer) {
        ztfs_close(arena);
        (void)fail_memory(error);
        return NULL;
    }
    writer->arena = arena;
    return writer;
}

void ztfs_writer_free(ztfs_writer *writer)
{
    if (!writer)
        return;
    compressor_free(writer->compressor);
    table_clear(&writer->by_name, NULL);
    free(writer->objects);
    ztfs_close(writer->arena);
}

struct planned *writer_find(const ztfs_writer *writer, const char *name)
{
    struct planned *planned = table_find(&writer->by_name, key_of_text(name));
    return planned && !planned->left_out ? planned : NULL;
}

static int check_unspent(const ztfs_writer *writer, ztfs_error *error)
{
    return writer->spent ? fail(error, EINVAL, "this writer has been committed already") : 0;
}

/* ---- Copying descriptions. Each gives NULL without memory. --------------------------------- */

static const char *copy_string(ztfs_writer *writer, const char *text)
{
    return model_copy(writer->arena, text, strlen(text) + 1);
}

static bool is_ascii(ztfs_bytes text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.data[i];
    return bits < 0x80;
}

/* A new file has its names in NFC. An append keeps them, since they must match those it has. */
static const char *copy_name(ztfs_writer *writer, ztfs_bytes name)
{
    if (writer->target || is_ascii(name))
        return model_text(writer->arena, name);
    AUTO_FREE uint8_t *composed = NULL;
    if (utf8proc_map(name.data, name.size, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE) < 0)
        return NULL;
    return copy_string(writer, (const char *)composed);
}

/* Normalizing can lengthen a name, so the rule applies on both sides of it. */
static int take_name(const char **out, ztfs_writer *writer, ztfs_bytes name, const char *what,
                     ztfs_error *error)
{
    if (name_check(name, what, error) < 0)
        return -1;
    *out = copy_name(writer, name);
    return *out ? name_check(bytes_of(*out), what, error) : fail_memory(error);
}

/* Copies the entries of `map` over those of `*attributes`. An empty result is absent. */
static int take_attributes(ztfs_bytes *attributes, ztfs_writer *writer, ztfs_bytes map,
                           unsigned depth, ztfs_error *error)
{
    if (map.size == 0)
        return 0;
    if (cbor_validate(map, depth, error) < 0 || attributes_check(map, error) < 0)
        return fail_within(error, "attributes");
    if (cbor_items(map).count == 0)
        return 0;

    AUTO_BUFFER struct buffer taken = {0};
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        const char *name;
        cbor_text(key, &key);
        if (take_name(&name, writer, key, "an attribute's key", error) < 0)
            return -1;
        cbor_put_string(&taken, name);
        cbor_put_value(&taken, value);
    }
    if (cbor_end_map(&taken, 0) > 0)
        return fail(error, EINVAL, "two attributes have the same key in Unicode form NFC");
    if (taken.failed)
        return fail_memory(error);

    AUTO_BUFFER struct buffer whole = {0};
    cbor_put_entries(&whole, *attributes);
    cbor_put_entries(&whole, buffer_bytes(&taken));
    cbor_end_map(&whole, 0);
    const uint8_t *copy = whole.failed ? NULL : model_copy(writer->arena, whole.data, whole.size);
    if (!copy)
        return fail_memory(error);
    *attributes = (ztfs_bytes){copy, whole.size};
    return 0;
}

static int take_part(struct blob *blob, ztfs_writer *writer, const ztfs_part *given,
                     const ztfs_input *input, ztfs_error *error)
{
    ztfs_part *part = model_alloc(writer->arena, 1, sizeof *part);
    if (!part)
        return fail_memory(error);
    *part = (ztfs_part){.dtype = given->dtype, .nbytes = given->nbytes};
    if (take_name(&part->role, writer, bytes_of(given->role), "a part's role", error) < 0)
        return -1;
    if (given->type && !(part->type = copy_string(writer, given->type)))
        return fail_memory(error);
    part->storage = input_storage(writer->arena, input, part->nbytes, error);
    blob->part = part;
    blob->source = input->part;
    return part->storage ? 0 : -1;
}

static int compare_roles(const void *a, const void *b)
{
    const struct blob *left = a, *right = b;
    return strcmp(left->part->role, right->part->role);
}

/* Without `inputs`, each part is its own input. */
static int take_parts(struct planned *planned, ztfs_writer *writer, const ztfs_object *given,
                      const ztfs_input *inputs, ztfs_error *error)
{
    size_t count = given->part_count;
    ztfs_part *parts = model_alloc(writer->arena, count, sizeof *parts);
    struct blob *blobs = model_alloc(writer->arena, count, sizeof *blobs);
    if (!parts || !blobs)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        ztfs_input input = inputs ? inputs[i] : (ztfs_input){.part = &given->parts[i]};
        if ((planned->encoding.zstd && compress_check_size(given->parts[i].nbytes, error) < 0) ||
            take_part(&blobs[i], writer, &given->parts[i], &input, error) < 0)
            return -1;
    }

    qsort(blobs, count, sizeof *blobs, compare_roles);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_roles(&blobs[i - 1], &blobs[i]) == 0)
            return fail(error, EINVAL, "two parts have the role '%s'", blobs[i].part->role);
        parts[i] = *blobs[i].part;
        blobs[i].part = &parts[i];
        blobs[i].digest.algorithm =
            planned->encoding.digest == ZTFS_DIGEST_SHA256 ? DIGEST_SHA256 : DIGEST_XXH3;
    }
    planned->object.parts = parts;
    planned->object.part_count = count;
    planned->blobs = blobs;
    return 0;
}

static int take_object(struct planned *planned, ztfs_writer *writer, const ztfs_object *given,
                       const ztfs_input *inputs, ztfs_error *error)
{
    ztfs_object *object = &planned->object;
    if (take_name(&object->name, writer, bytes_of(given->name), "an object's name", error) < 0 ||
        take_attributes(&object->attributes, writer, given->attributes, OBJECT_ATTRIBUTES_DEPTH,
                        error) < 0)
        return -1;
    if (given->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is over the limit of %d", given->rank, ZTFS_MAX_RANK);
    if (given->part_count == 0)
        return fail(error, EINVAL, "an object needs at least one part");

    object->rank = given->rank;
    if (given->rank > 0)
        object->shape = model_copy(writer->arena, given->shape, given->rank * sizeof(uint64_t));
    object->layout = copy_string(writer, given->layout ? given->layout : LAYOUT_DENSE);
    planned->given_name = copy_string(writer, given->name);
    if ((given->rank > 0 && !object->shape) || !object->layout || !planned->given_name)
        return fail_memory(error);
    if (take_parts(planned, writer, given, inputs, error) < 0)
        return -1;
    return ztfs_validate(object, error);
}

/* ---- Planning ------------------------------------------------------------------------------ */

/* Puts `entry` in the place of any earlier one of its name. */
static int enter(ztfs_writer *writer, const struct planned *entry, ztfs_error *error)
{
    struct planned *slot = writer_find(writer, entry->object.name);
    if (slot && !slot->removed && !entry->removed &&
        !same_text(slot->given_name, entry->given_name))
        return fail(error, EINVAL, "'%s' and '%s' are the same name in Unicode form NFC",
                    slot->given_name, entry->given_name);
    if (slot) {
        *slot = *entry;
        return 0;
    }
    slot = model_copy(writer->arena, entry, sizeof *entry);
    struct table_link *link = model_alloc(writer->arena, 1, sizeof *link);
    if (!slot || !link ||
        !array_grow(&writer->objects, &writer->object_capacity, writer->object_count,
                    sizeof(struct planned *)))
        return fail_memory(error);
    table_add(&writer->by_name, link, key_of_text(slot->object.name), slot);
    writer->objects[writer->object_count++] = slot;
    return 0;
}

static int plan_object(ztfs_writer *writer, const ztfs_object *given, const ztfs_input *inputs,
                       const ztfs_encoding *encoding, ztfs_error *error)
{
    struct planned entry = {.encoding = encoding ? *encoding : (ztfs_encoding){0}};
    if (check_unspent(writer, error) < 0)
        return -1;
    if (!given->name)
        return fail(error, EINVAL, "an object needs a name");
    if ((entry.encoding.zstd && compress_check_level(entry.encoding.level, error) < 0) ||
        take_object(&entry, writer, given, inputs, error) < 0)
        return fail_within(error, "'%.200s'", given->name);
    return enter(writer, &entry, error);
}

int ztfs_writer_add(ztfs_writer *writer, const ztfs_object *description, const ztfs_input *inputs,
                    const ztfs_encoding *encoding, ztfs_error *error)
{
    return plan_object(writer, description, inputs, encoding, error);
}

int ztfs_writer_copy(ztfs_writer *writer, const ztfs_object *object, const char *name,
                     const ztfs_encoding *encoding, ztfs_error *error)
{
    ztfs_object renamed = *object;
    renamed.name = name ? name : object->name;
    return plan_object(writer, &renamed, NULL, encoding, error);
}

int ztfs_writer_remove(ztfs_writer *writer, const char *name, ztfs_error *error)
{
    struct planned entry = {.removed = true};
    if (check_unspent(writer, error) < 0)
        return -1;
    bool present = false;
    if (name_check(bytes_of(name), "a name", error) == 0) {
        if (!(entry.object.name = copy_name(writer, bytes_of(name))))
            return fail_memory(error);
        const struct planned *planned = writer_find(writer, entry.object.name);
        if (planned)
            present = !planned->removed;
        else if (writer->target && target_has(&present, writer->target, name, error) < 0)
            return -1;
    }
    if (!present)
        return fail(error, ENOENT, "%s: no object is named '%.200s'", writer->path, name);
    return enter(writer, &entry, error);
}

int ztfs_writer_merge_attributes(ztfs_writer *writer, ztfs_bytes map, ztfs_error *error)
{
    if (check_unspent(writer, error) < 0)
        return -1;
    return take_attributes(&writer->attributes, writer, map, MODEL_ATTRIBUTES_DEPTH, error);
}

/* ---- Committing ---------------------------------------------------------------------------- */

static int compare_planned(const void *a, const void *b)
{
    const struct planned *const *left = a, *const *right = b;
    return strcmp((*left)->object.name, (*right)->object.name);
}

static int list_blobs(ztfs_writer *writer, ztfs_error *error)
{
    if (writer->object_count > 0)
        qsort(writer->objects, writer->object_count, sizeof(struct planned *), compare_planned);
    size_t count = 0;
    for (size_t i = 0; i < writer->object_count; i++)
        count += writer->objects[i]->object.part_count;
    writer->blobs = model_alloc(writer->arena, count + 1, sizeof(struct blob *));
    if (!writer->blobs)
        return fail_memory(error);

    for (size_t i = 0; i < writer->object_count; i++) {
        struct planned *planned = writer->objects[i];
        for (size_t j = 0; j < planned->object.part_count; j++) {
            planned->blobs[j].owner = planned;
            writer->blobs[writer->blob_count++] = &planned->blobs[j];
            if (!checked_add(&writer->total, writer->total, planned->object.parts[j].nbytes) ||
                writer->total > MAX_FILE_SIZE)
                return fail(error, EFBIG, "%s: too large for any file", writer->path);
        }
    }
    return 0;
}

static int check_data_rules(const ztfs_writer *writer, ztfs_error *error)
{
    for (size_t i = 0; i < writer->object_count; i++) {
        const struct planned *planned = writer->objects[i];
        if (!planned->removed && profile_check_data(&planned->object, error) < 0)
            return fail_within(error, "%s: cannot store '%.200s'", writer->path,
                               planned->object.name);
    }
    return 0;
}

int ztfs_writer_commit(ztfs_writer *writer, const ztfs_progress *progress, ztfs_error *error)
{
    if (check_unspent(writer, error) < 0)
        return -1;
    int reviewed = writer->target ? writer_review(writer, error) : 0;
    writer->spent = true;
    writer->progress = progress;
    if (reviewed < 0 || writer->is_void)
        return reviewed;
    if (list_blobs(writer, error) < 0 || check_data_rules(writer, error) < 0)
        return -1;
    return writer->target ? commit_append(writer, error) : commit_create(writer, error);
}
