#include "shards.h"

#include "encoding/cbor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#define FILE_NAME_SIZE (NAME_MAX + ZT_MAX_SHARD_NAME + sizeof "-.zt")

/* Shard n of model.zt is model-n.zt. */
static const char *file_name(char out[FILE_NAME_SIZE], const struct destination *root,
                             const char *label)
{
    size_t stem = strlen(root->name);
    if (stem >= 3 && strcasecmp(root->name + stem - 3, ".zt") == 0)
        stem -= 3;
    snprintf(out, FILE_NAME_SIZE, "%.*s-%.64s.zt", (int)min_u64(stem, NAME_MAX), root->name, label);
    return out;
}

static bool is_taken(const struct shards *shards, const char *label)
{
    char name[FILE_NAME_SIZE];
    struct stat status;
    return cbor_get(shards->taken, label).size > 0 ||
           fstatat(shards->place->directory, file_name(name, shards->place, label), &status,
                   AT_SYMLINK_NOFOLLOW) == 0;
}

static int open_shard(struct shard *shard, const struct shards *shards, size_t number,
                      enum digest_algorithm algorithm, ztfs_error *error)
{
    snprintf(shard->label, sizeof shard->label, "%05zu", number);
    for (unsigned retry = 1; is_taken(shards, shard->label); retry++)
        snprintf(shard->label, sizeof shard->label, "%05zu.%u", number, retry);
    if (draft_open_for(&shard->draft, shards->place, shards->audience, error) < 0)
        return -1;
    shard->sink =
        (struct sink){shard->draft.fd, shards->place->path, .hasher = hasher_new(algorithm)};
    return shard->sink.hasher ? 0 : fail_memory(error);
}

struct shard *shards_add(struct shards *shards, size_t number, enum digest_algorithm algorithm,
                         ztfs_error *error)
{
    if (!shards->list && !(shards->list = calloc(MAX_SHARDS, sizeof *shards->list))) {
        (void)fail_memory(error);
        return NULL;
    }
    if (shards->count == MAX_SHARDS) {
        ztfs_error_set(error, EINVAL, "%s: would have over %d shards; choose a larger shard size",
                       shards->place->path, MAX_SHARDS);
        return NULL;
    }
    struct shard *shard = &shards->list[shards->count++];
    return open_shard(shard, shards, number, algorithm, error) < 0 ? NULL : shard;
}

int shard_end(struct shard *shard, struct buffer *table, ztfs_bytes earlier, ztfs_error *error)
{
    if (container_end(&shard->sink, (ztfs_bytes){0}, 0, error) < 0)
        return -1;
    struct digest digest = hasher_finish(shard->sink.hasher);
    cbor_put_string(table, shard->label);
    size_t start = table->size;
    cbor_put_entries(table, earlier);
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

/* A shard is hashed as its first blob is, so that SHA-256 throughout lets the root be signed. */
int shards_write(struct shards *shards, ztfs_writer *writer, struct buffer *table,
                 ztfs_error *error)
{
    cbor_put_string(table, "shards");
    size_t start = table->size;

    struct shard *shard = NULL;
    for (size_t i = 0; i < writer->blob_count; i++) {
        struct blob *blob = writer->blobs[i];
        if (!blob_is_new(blob))
            continue;
        if (!shard || !has_room(shard, &writer->options, blob)) {
            if (shard && shard_end(shard, table, (ztfs_bytes){0}, error) < 0)
                return -1;
            shard = shards_add(shards, shards->count + 1, blob->digest.algorithm, error);
            if (!shard || container_begin(&shard->sink, error) < 0)
                return -1;
        }
        blob->shard = shard->label;
        sink_align(&shard->sink, writer->options.alignment);
        if (blob_store(writer, blob, &shard->sink, error) < 0)
            return -1;
    }
    if (shard && shard_end(shard, table, (ztfs_bytes){0}, error) < 0)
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
    return shards->count > 0 ? destination_sync(shards->place, error) : 0;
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
