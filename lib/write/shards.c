#include "shards.h"

#include "encoding/cbor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#define FILE_NAME_SIZE (NAME_MAX + ZT_MAX_SHARD_NAME + sizeof "-.zt")

struct shard {
    struct draft draft;
    struct sink sink;
    char label[32];
};

/* Shard n of model.zt is model-n.zt. */
static const char *file_name(char out[FILE_NAME_SIZE], const struct place *root, const char *label)
{
    size_t stem = strlen(root->name);
    if (stem >= 3 && strcasecmp(root->name + stem - 3, ".zt") == 0)
        stem -= 3;
    snprintf(out, FILE_NAME_SIZE, "%.*s-%.64s.zt", (int)min_u64(stem, NAME_MAX), root->name, label);
    return out;
}

static void choose_label(struct shard *shard, const struct place *root, size_t number)
{
    char name[FILE_NAME_SIZE];
    struct stat taken;
    snprintf(shard->label, sizeof shard->label, "%05zu", number);
    for (unsigned retry = 1; fstatat(root->directory, file_name(name, root, shard->label), &taken,
                                     AT_SYMLINK_NOFOLLOW) == 0;
         retry++)
        snprintf(shard->label, sizeof shard->label, "%05zu.%u", number, retry);
}

/* A shard is hashed as its first blob is, so that SHA-256 throughout lets the root be signed. */
static int begin_shard(struct shards *shards, const struct blob *first, ztfs_error *error)
{
    const char *path = shards->place->path;
    if (shards->count == MAX_SHARDS)
        return fail(error, EINVAL, "%s: would have over %d shards; choose a larger shard size",
                    path, MAX_SHARDS);
    struct shard *shard = &shards->list[shards->count++];
    choose_label(shard, shards->place, shards->count);
    if (draft_open_for(&shard->draft, shards->place, shards->audience, error) < 0)
        return -1;
    shard->sink =
        (struct sink){shard->draft.fd, path, .hasher = hasher_new(first->digest.algorithm)};
    return shard->sink.hasher ? container_begin(&shard->sink, error) : fail_memory(error);
}

static int end_shard(struct shard *shard, struct buffer *table, ztfs_error *error)
{
    if (container_end(&shard->sink, (ztfs_bytes){0}, 0, error) < 0)
        return -1;
    struct digest digest = hasher_finish(shard->sink.hasher);
    cbor_put_string(table, shard->label);
    size_t start = table->size;
    cbor_put_string(table, "size");
    cbor_put_uint(table, shard->sink.position);
    manifest_put_digest(table, &digest);
    cbor_end_map(table, start);
    return 0;
}

static bool has_room(const struct shard *shard, const ztfs_create_options *options,
                     const struct blob *blob)
{
    uint64_t offset = align_up(shard->sink.position, options->alignment);
    return offset + blob->part->nbytes + ZT_FOOTER_SIZE <= options->shard_size;
}

int shards_write(struct shards *shards, struct buffer *table, ztfs_error *error)
{
    ztfs_writer *writer = shards->writer;
    if (!(shards->list = calloc(MAX_SHARDS, sizeof *shards->list)))
        return fail_memory(error);
    cbor_put_string(table, "shards");
    size_t start = table->size;

    struct shard *shard = NULL;
    for (size_t i = 0; i < writer->blob_count; i++) {
        struct blob *blob = writer->blobs[i];
        if (!blob_is_new(blob))
            continue;
        if (!shard || !has_room(shard, &writer->options, blob)) {
            if ((shard && end_shard(shard, table, error) < 0) ||
                begin_shard(shards, blob, error) < 0)
                return -1;
            shard = &shards->list[shards->count - 1];
        }
        blob->shard = shard->label;
        sink_align(&shard->sink, writer->options.alignment);
        if (blob_store(writer, blob, &shard->sink, error) < 0)
            return -1;
    }
    if (shard && end_shard(shard, table, error) < 0)
        return -1;
    cbor_end_map(table, start);
    cbor_end_map(table, 0);
    return table->failed ? fail_memory(error) : 0;
}

int shards_publish(struct shards *shards, ztfs_error *error)
{
    for (size_t i = 0; i < shards->count; i++)
        if (draft_sync(&shards->list[i].draft, error) < 0)
            return -1;
    char name[FILE_NAME_SIZE];
    for (; shards->published < shards->count; shards->published++) {
        struct shard *shard = &shards->list[shards->published];
        if (draft_publish(&shard->draft, file_name(name, shards->place, shard->label), false,
                          error) < 0)
            return -1;
    }
    return shards->count > 0 ? place_sync(shards->place, error) : 0;
}

void shards_close(struct shards *shards, bool keep)
{
    char name[FILE_NAME_SIZE];
    for (size_t i = 0; i < shards->count; i++) {
        struct shard *shard = &shards->list[i];
        if (!keep && i < shards->published)
            unlinkat(shards->place->directory, file_name(name, shards->place, shard->label), 0);
        draft_close(&shard->draft);
        free(shard->sink.hasher);
    }
    free(shards->list);
}
