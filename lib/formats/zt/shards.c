/*
 * Finding shards. Shard `n` of `dir/model.zt` is `dir/model-n.zt`. But a shard's identity is its
 * size and digest, and roots get renamed. So where that name fails, or `dir` holds a stray file of
 * the same size, the digest decides.
 */
#include "manifest.h"

#include "io/file_digest.h"
#include "io/names.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>

#define USUAL_PATH_SIZE (PATH_MAX + ZT_MAX_SHARD_NAME + sizeof "-.zt")

/* A file in the folder. It is hashed at most once with each algorithm. */
struct neighbour {
    ztfs_store *store;
    char *path;
    uint64_t size;
    struct stat status;
    bool expected; /* it has the name and size of one of its shards */
    bool hashed[DIGEST_SHA256 + 1];
    struct digest digests[DIGEST_SHA256 + 1];
    struct file *file; /* once the model owns it */
};

struct shard_search {
    ztfs_model *model;
    const struct file *root;
    int folder_length; /* of the root's path, with the slash */
    struct neighbour *neighbours;
    size_t count, capacity;
};

static int check_container(const struct file *file, const struct zt_shard *shard, ztfs_error *error)
{
    struct zt_footer footer;
    uint64_t size = file->size;
    if (size != shard->size)
        return fail(error, EINVAL, "%s %s: expected a size of %" PRIu64 " bytes, found %" PRIu64,
                    file->path, size < shard->size ? "is truncated" : "has grown or was replaced",
                    shard->size, size);
    uint8_t last[ZT_FOOTER_SIZE], magic[ZT_MAGIC_SIZE];
    if (file_read(file, magic, 0, sizeof magic, error) ||
        file_read(file, last, size - sizeof last, sizeof last, error))
        return -1;
    if (memcmp(magic, ZT_MAGIC, sizeof magic) != 0)
        return fail(error, EINVAL, "%s is not a .zt v2 file", file->path);
    if (zt_footer_decode(&footer, last, error))
        return fail_within(error, "%s", file->path);
    return 0;
}

static struct file *open_shard(ztfs_store *store, const char *path, const struct zt_shard *shard,
                               ztfs_error *error)
{
    struct file *file;
    if (file_open(&file, store, path, error)) {
        if (error->code == ENOENT)
            ztfs_error_set(error, ENOENT, "%s is missing", path);
        return NULL;
    }
    if (check_container(file, shard, error) == 0)
        return file;
    file_close(file);
    return NULL;
}

/* Hands the file to the model, also on failure. */
static int adopt(ztfs_model *model, struct zt_shard *shard, struct file *file, ztfs_error *error)
{
    if (model_add_file(model, file, error))
        return -1;
    shard->file = file;
    file_allow_appends(file, shard->size, true);
    struct digest digest;
    if (!zt_digest_parse(&digest, shard->digest))
        return model_note(model, error,
                          "%s: digest '%.*s' is of an unknown kind, and is not checked", file->path,
                          BYTES_ARG(shard->digest));
    ztfs_storage *whole = storage_raw(model, file, 0, shard->size, error);
    model->files[model->file_count - 1].whole = whole;
    return whole ? storage_expect(whole, &digest, error) : -1;
}

/* A folder that cannot be listed has no neighbours. False without memory. */
static bool list_folder(struct shard_search *search)
{
    AUTO_FREE char *folder = strndup(search->root->path, search->folder_length);
    if (!folder)
        return false;
    AUTO_LISTING struct listing listing = {0};
    if (listing_read_all(&listing, search->root->store, *folder ? folder : "."))
        return errno != ENOMEM;
    for (size_t i = 0; i < listing.count; i++) {
        struct stat status;
        char *path = text_format("%s%s", folder, listing.names[i]);
        if (!path || !array_grow(&search->neighbours, &search->capacity, search->count,
                                 sizeof *search->neighbours)) {
            free(path);
            return false;
        }
        if (ztfs_stat(search->root->store, path, &status) == 0 && S_ISREG(status.st_mode))
            search->neighbours[search->count++] =
                (struct neighbour){.store = search->root->store,
                                   .path = path,
                                   .size = (uint64_t)status.st_size,
                                   .status = status};
        else
            free(path);
    }
    return true;
}

static bool has_digest(struct neighbour *neighbour, const struct zt_shard *shard,
                       const struct digest *wanted)
{
    enum digest_algorithm algorithm = wanted->algorithm;
    if (!neighbour->hashed[algorithm]) {
        ztfs_error ignored; /* a file that cannot be read is just not the one */
        struct file *file = open_shard(neighbour->store, neighbour->path, shard, &ignored);
        if (!file || file_digest(&neighbour->digests[algorithm], file, algorithm, NULL, &ignored))
            neighbour->size = 0;
        neighbour->hashed[algorithm] = true;
        file_close(file);
    }
    return neighbour->size != 0 && digest_equal(&neighbour->digests[algorithm], wanted);
}

/* A mount opens its model again after each commit, and must not hash all shards each time. */
static _Atomic uint64_t proven[4096];

static uint64_t proof_of(const struct neighbour *neighbour, const struct zt_shard *shard)
{
    const struct stat *file = &neighbour->status;
    uint64_t facts[] = {file->st_dev,         file->st_ino,          file->st_size,
                        file->st_ctim.tv_sec, file->st_ctim.tv_nsec, xxh3_of(shard->digest)};
    return xxh3_of((ztfs_bytes){(const uint8_t *)facts, sizeof facts}) | UINT64_C(1) << 63;
}

static bool is_the_shard(struct neighbour *neighbour, const struct zt_shard *shard, bool may_hash)
{
    struct digest wanted;
    if (neighbour->size != shard->size || !zt_digest_parse(&wanted, shard->digest))
        return false;
    uint64_t proof = proof_of(neighbour, shard);
    _Atomic uint64_t *slot = &proven[proof % COUNT_OF(proven)];
    if (*slot == proof)
        return true;
    if (!may_hash || !has_digest(neighbour, shard, &wanted))
        return false;
    *slot = proof;
    return true;
}

/* Hashes as little as it can: nothing if it has a proof, and `usual`, which may be NULL, first. */
static struct neighbour *find_by_identity(struct shard_search *search, const struct zt_shard *shard,
                                          struct neighbour *usual)
{
    for (int may_hash = 0; may_hash <= 1; may_hash++) {
        if (usual && is_the_shard(usual, shard, may_hash))
            return usual;
        for (size_t i = 0; i < search->count; i++)
            if (is_the_shard(&search->neighbours[i], shard, may_hash))
                return &search->neighbours[i];
    }
    return NULL;
}

static const char *usual_path(char out[USUAL_PATH_SIZE], const struct shard_search *search,
                              const struct zt_shard *shard)
{
    const char *root = search->root->path;
    size_t stem = strlen(root);
    if (stem > 3 && strcasecmp(root + stem - 3, ".zt") == 0)
        stem -= 3;
    snprintf(out, USUAL_PATH_SIZE, "%.*s-%.*s.zt", (int)stem, root, BYTES_ARG(shard->name));
    return out;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct neighbour *)a)->path, ((const struct neighbour *)b)->path);
}

static struct neighbour *find_by_path(const struct shard_search *search, char *path)
{
    return search->count == 0 ? NULL
                              : bsearch(&(struct neighbour){.path = path}, search->neighbours,
                                        search->count, sizeof *search->neighbours, compare_paths);
}

/* A model's own shards often have one size, which is no reason to read them all. */
static void mark_expected(struct shard_search *search, const struct zt_manifest *manifest)
{
    if (search->count > 0)
        qsort(search->neighbours, search->count, sizeof *search->neighbours, compare_paths);
    for (size_t i = 0; i < manifest->shard_count; i++) {
        char path[USUAL_PATH_SIZE];
        usual_path(path, search, &manifest->shards[i]);
        struct neighbour *usual = find_by_path(search, path);
        if (usual && usual->size == manifest->shards[i].size)
            usual->expected = true;
    }
}

static bool has_rival(const struct shard_search *search, const struct zt_shard *shard,
                      const struct file *usual)
{
    struct digest digest;
    for (size_t i = 0; i < search->count; i++) {
        const struct neighbour *other = &search->neighbours[i];
        if (!other->expected && (uint64_t)other->status.st_size == shard->size &&
            (other->status.st_ino != usual->status.st_ino ||
             other->status.st_dev != usual->status.st_dev))
            return zt_digest_parse(&digest, shard->digest);
    }
    return false;
}

static int find_shard(struct shard_search *search, struct zt_shard *shard, ztfs_error *error)
{
    char path[USUAL_PATH_SIZE];
    struct file *file =
        open_shard(search->root->store, usual_path(path, search, shard), shard, error);
    if (file && !has_rival(search, shard, file))
        return adopt(search->model, shard, file, error);

    struct neighbour *usual = file ? find_by_path(search, path) : NULL;
    struct neighbour *neighbour = find_by_identity(search, shard, usual);
    if (usual && neighbour == usual)
        return adopt(search->model, shard, file, error);
    if (file)
        ztfs_error_set(error, EINVAL,
                       "%s is damaged or belongs to another model: neither it nor any file beside "
                       "it has the digest that the root states",
                       path);
    file_close(file);
    if (!neighbour)
        return -1; /* with the reason why the usual name failed */
    if (neighbour->file) {
        shard->file = neighbour->file;
        return 0;
    }
    neighbour->file = open_shard(neighbour->store, neighbour->path, shard, error);
    if (!neighbour->file || adopt(search->model, shard, neighbour->file, error))
        return -1;
    return model_note(search->model, error, "shard '%.*s' was found by its digest, as %s",
                      BYTES_ARG(shard->name), neighbour->path);
}

int zt_open_shards(ztfs_model *model, const struct file *root, struct zt_manifest *manifest,
                   ztfs_error *error)
{
    if (model->lone && manifest->shard_count > 0)
        return fail(error, EINVAL, "it has shards, but a lone file has no sibling files");
    const char *slash = strrchr(root->path, '/');
    struct shard_search search = {model, root, .folder_length = slash ? slash + 1 - root->path : 0};
    int result = manifest->shard_count == 0 || list_folder(&search) ? 0 : fail_memory(error);
    mark_expected(&search, manifest);
    for (size_t i = 0; i < manifest->shard_count && result == 0; i++)
        if (find_shard(&search, &manifest->shards[i], error))
            result = fail_within(error, "shard '%.*s'", BYTES_ARG(manifest->shards[i].name));
    for (size_t i = 0; i < search.count; i++)
        free(search.neighbours[i].path);
    free(search.neighbours);
    return result;
}
