/* The content digest of .zt v2: SHA-256 over the objects' descriptions and their parts' digests. */
#include "encoding/cbor.h"
#include "plan.h"

struct id_survey {
    const ztfs_progress *progress;
    uint64_t done, total;
    bool as_stated; /* otherwise each part counts with its XXH3, whatever it states */

    /* Of the part that is being read. */
    struct hasher *hasher;
    const ztfs_storage *storage;
    uint64_t left;
};

static int hash_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct id_survey *survey = context;
    hasher_update(survey->hasher, piece.data, piece.size);
    survey->done += piece.size;
    survey->left -= piece.size;
    storage_follow(survey->storage, survey->storage->size - survey->left, (ztfs_bytes){0});
    return progress_report(survey->progress, survey->done, survey->total, error);
}

static int find_digest(struct digest *out, const ztfs_part *part, struct id_survey *survey,
                       ztfs_error *error)
{
    if (states_digest(out, part, DIGEST_XXH3))
        return 0;
    AUTO_FREE struct hasher *hasher = survey->hasher = hasher_new(DIGEST_XXH3);
    if (!hasher)
        return fail_memory(error);
    survey->storage = part->storage;
    survey->left = part->nbytes;
    if (storage_scan(part->storage, hash_piece, survey, error) < 0 || ztfs_check(part, error) < 0)
        return -1;
    *out = hasher_finish(hasher);
    return 0;
}

static int put_digest(struct buffer *out, const ztfs_part *part, struct id_survey *survey,
                      ztfs_error *error)
{
    if (survey->as_stated) {
        if (!part->digest)
            return fail(error, EINVAL, "states no digest, so the model has no stated id");
        cbor_put_string(out, "digest");
        cbor_put_string(out, part->digest);
        return 0;
    }
    struct digest digest;
    if (find_digest(&digest, part, survey, error) < 0)
        return -1;
    manifest_put_digest(out, &digest);
    return 0;
}

static int put_object(struct buffer *out, const ztfs_object *object, struct id_survey *survey,
                      ztfs_error *error)
{
    size_t start = out->size;
    manifest_put_description(out, object);
    cbor_put_string(out, "parts");
    size_t parts = out->size;
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        cbor_put_string(out, part->role);
        size_t entry = out->size;
        manifest_put_types(out, part);
        if (put_digest(out, part, survey, error) < 0)
            return fail_within(error, "'%.200s'", object->name);
        cbor_end_map(out, entry);
    }
    cbor_end_map(out, parts);
    cbor_end_map(out, start);
    return 0;
}

static uint64_t bytes_to_read(const ztfs_info *info)
{
    uint64_t total = 0;
    struct digest digest;
    for (size_t i = 0; i < info->object_count; i++)
        for (size_t j = 0; j < info->objects[i]->part_count; j++)
            if (!states_digest(&digest, &info->objects[i]->parts[j], DIGEST_XXH3))
                total += info->objects[i]->parts[j].nbytes;
    return total;
}

static int digest_content(char out[ZTFS_ID_SIZE], const ztfs_info *info, struct id_survey *survey,
                          ztfs_error *error)
{
    AUTO_BUFFER struct buffer content = {0};
    cbor_put_array(&content, 2);
    cbor_put_string(&content, "zt.content/1");
    size_t start = content.size;
    for (size_t i = 0; i < info->object_count; i++) {
        cbor_put_string(&content, info->objects[i]->name);
        if (put_object(&content, info->objects[i], survey, error) < 0)
            return -1;
    }
    cbor_end_map(&content, start);

    AUTO_FREE struct hasher *hasher = hasher_new(DIGEST_SHA256);
    if (!hasher || content.failed)
        return fail_memory(error);
    hasher_update(hasher, content.data, content.size);
    struct digest digest = hasher_finish(hasher);
    digest_format(out, &digest);
    return 0;
}

int ztfs_content_id(char out[ZTFS_ID_SIZE], const ztfs_model *model, const ztfs_progress *progress,
                    ztfs_error *error)
{
    struct id_survey survey = {progress, .total = bytes_to_read(&model->info)};
    return digest_content(out, &model->info, &survey, error);
}

int ztfs_stated_id(char out[ZTFS_ID_SIZE], const ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &model->info;
    int result =
        info->skipped_count > 0
            ? fail(error, EINVAL, "'%.200s' is skipped, but a stated id covers every entry",
                   info->skipped[0].name)
            : digest_content(out, info, &(struct id_survey){.as_stated = true}, error);
    return result < 0 ? fail_within(error, "%s", info->entry) : 0;
}
