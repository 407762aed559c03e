/* From a .zt file to a model: the last generation's manifest, its shards, a storage for each part.
 */
#include "compressed.h"
#include "delta/delta.h"
#include "encoding/cbor.h"
#include "formats/format.h"
#include "manifest.h"
#include "model/side_files.h"

static const struct zt_root no_root;

const struct zt_root *zt_root_of(const ztfs_model *model)
{
    const struct zt_root *root = model_state(model, &no_root);
    return root ? root : &no_root;
}

static int load_at(struct zt_manifest *out, struct zt_generation *generation, ztfs_model *model,
                   struct file *file, uint64_t end, ztfs_error *error)
{
    /* An append ends by overwriting the footer, so the first look may see half of each. */
    int result = -1;
    for (int look = 0; look < 2 && result != 0; look++)
        result = zt_generation_locate(generation, file, end, error);
    if (result)
        return -1;
    /* If it ended just now, the file's new time is no sign of a rewrite. */
    bool was_appending = file_touched(file);

    struct zt_root *root = model_alloc(model, 1, sizeof *root);
    if (!root || model_keep_state(model, &no_root, root, error))
        return fail_memory(error);
    const struct zt_footer *footer = &generation->footer;
    if (footer->manifest_length > 0) {
        ztfs_bytes copy = file_peek(file, footer->manifest_offset, footer->manifest_length);
        copy.data = model_copy(model, copy.data, copy.size);
        if (!copy.data)
            return fail_memory(error);
        file_advise(file, footer->manifest_offset, copy.size, ZTFS_EVICT_MAP);
        if (zt_manifest_decode(out, model, copy, generation, error))
            return -1;
        root->manifest = copy;
        model->appendable = true;
    }
    memcpy(root->footer, generation->footer_bytes, sizeof root->footer);
    root->end = end;
    if (end == file->size)
        file_allow_appends(file, generation->used,
                           !was_appending && zt_generation_is_settled(generation));
    return 0;
}

int zt_load(struct zt_manifest *out, struct zt_generation *generation, ztfs_model *model,
            struct file *file, ztfs_error *error)
{
    return load_at(out, generation, model, file, file->size, error);
}

int zt_note_unknown_digests(ztfs_model *model, const struct file *file, size_t count,
                            ztfs_error *error)
{
    if (count == 0)
        return 0;
    return model_note(model, error, "%s: digests of an unknown kind are not checked (%zu of them)",
                      file->path, count);
}

struct loader {
    ztfs_model *model;
    struct file *root;
    size_t unknown_digests, file_count;
    ztfs_model *coded; /* NULL unless it is a delta */
};

static int attach_storage(struct loader *loader, ztfs_part *part, const struct zt_blob *blob,
                          ztfs_error *error)
{
    struct file *file = blob->shard ? blob->shard->file : loader->root;
    part->storage = storage_raw(loader->model, file, blob->offset, blob->length, error);
    if (part->storage && same_text(blob->encoding, DELTA_ENCODING))
        return blob->length < part->nbytes ? 0
                                           : fail(error, EINVAL, "its delta is no shorter than it");
    if (part->storage && blob->encoding)
        part->storage = zt_seekable(loader->model, part->storage, part->nbytes, error);
    if (!part->storage)
        return -1;
    struct digest digest;
    if (part->digest && zt_digest_parse(&digest, bytes_of(part->digest)))
        return storage_expect(part->storage, &digest, error);
    loader->unknown_digests += part->digest != NULL;
    return 0;
}

static int add_file(struct loader *loader, const ztfs_object *object, ztfs_error *error)
{
    struct zt_root *root = model_state(loader->model, &no_root);
    const ztfs_part *part = zt_file_is_removed(object->attributes) ? NULL : object->parts;
    struct zt_file file = {zt_file_of(object), part, root->files};
    if (++loader->file_count > ZT_MAX_FILES)
        return fail(error, EINVAL, "it holds more than the limit of %d files", ZT_MAX_FILES);
    if (!(root->files = model_copy(loader->model, &file, sizeof file)))
        return fail_memory(error);
    return side_file_put(loader->model, file.path, part ? part->storage : NULL, error);
}

static int add_entry(struct loader *loader, const struct zt_entry *entry,
                     const struct zt_blob *blobs, ztfs_error *error)
{
    const ztfs_object *object = entry->object;
    bool is_coded = false;
    for (size_t i = 0; i < object->part_count; i++) {
        if (loader->coded && same_text(blobs[i].encoding, DELTA_ENCODING))
            is_coded = true;
        else if (blobs[i].encoding && !same_text(blobs[i].encoding, SEEKABLE_ENCODING))
            return model_skip(loader->model, bytes_of(object->name), error,
                              "unknown encoding '%.200s'", blobs[i].encoding);
    }
    for (size_t i = 0; i < object->part_count; i++)
        if (attach_storage(loader, &entry->parts[i], &blobs[i], error))
            return fail_within(error, "tensor '%.200s'", object->name);
    if (is_coded)
        return model_add_object(loader->coded, object, error);
    return zt_file_of(object) ? add_file(loader, object, error)
                              : model_add_object(loader->model, object, error);
}

static int begin_delta(struct loader *loader, ztfs_error *error)
{
    ztfs_model *model = loader->model;
    struct zt_root *root = model_state(model, &no_root);
    if (cbor_get(root->manifest, DELTA_KEY).size == 0)
        return 0;
    root->coded = loader->coded = model_new(NULL, model->pool.cache, error);
    if (!root->coded || model_add_input(model, root->coded, error))
        return -1;
    return model_skip(model, bytes_of("(the tuned tensors)"), error,
                      "this is a delta; open its base with -o add=%s", loader->root->path);
}

int zt_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    return zt_parse_generation(model, file, file->size, error);
}

int zt_parse_generation(ztfs_model *model, struct file *file, uint64_t end, ztfs_error *error)
{
    model->skips_only_tensors = true;
    if (zt_is_v1(file))
        return zt_parse_v1(model, file, error);
    AUTO_MANIFEST struct zt_manifest manifest = {0};
    struct zt_generation generation;
    if (load_at(&manifest, &generation, model, file, end, error))
        return -1;
    if (generation.footer.manifest_length == 0)
        return model_note(model, error,
                          "%s is a data shard, which names no tensors; open its model's root file",
                          file->path);

    model->info.wasted_bytes = manifest.wasted;
    if (zt_open_shards(model, file, &manifest, error) ||
        model_merge_attributes(model, manifest.attributes, error))
        return -1;
    struct loader loader = {.model = model, .root = file};
    if (begin_delta(&loader, error))
        return -1;
    for (size_t i = 0; i < manifest.entry_count; i++) {
        const struct zt_entry *entry = &manifest.entries[i];
        if (add_entry(&loader, entry, &manifest.blobs[entry->first_blob], error))
            return -1;
    }
    if (loader.coded && model_finish(loader.coded, error))
        return -1;
    return zt_note_unknown_digests(model, file, loader.unknown_digests, error);
}
