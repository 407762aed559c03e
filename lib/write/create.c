/* Committing a plan to a new file, which appears whole or not at all. */
#include "lock.h"
#include "shards.h"
#include "source/source.h"

#include <fcntl.h>

#define MAX_ALIGNMENT (UINT64_C(1) << 30) /* the largest page of any processor */

struct creation {
    ztfs_writer *writer;
    struct destination place;
    int replaced; /* the file that has the name now, kept from other writers; or -1 */
    struct audience audience;
    struct draft root;
    struct shards shards;
    bool published;
};

int ztfs_writer_create(ztfs_writer **out, const char *path, const ztfs_create_options *options,
                       ztfs_error *error)
{
    ztfs_create_options chosen = options ? *options : (ztfs_create_options){0};
    if (chosen.alignment == 0)
        chosen.alignment = ZT_CANONICAL_ALIGNMENT;
    if (chosen.alignment % ZT_ALIGNMENT != 0 || chosen.alignment > MAX_ALIGNMENT)
        return fail(error, EINVAL, "the alignment must be a multiple of 4096, up to 1 GiB");
    /* Whoever names another format expects that format, or has swapped the arguments. */
    const struct format *named = format_by_extension(path);
    if (named && strcmp(named->name, "zt") != 0)
        return fail(error, EINVAL,
                    "%s: the name says %s, but this writes only .zt; end it in .zt, or use `ztfs "
                    "convert`, which also writes .safetensors and .gguf",
                    path, named->name);

    ztfs_writer *writer = writer_new(error);
    if (!writer)
        return -1;
    writer->options = chosen;
    if (!(writer->path = model_copy(writer->arena, path, strlen(path) + 1))) {
        ztfs_writer_free(writer);
        return fail_memory(error);
    }
    *out = writer;
    return 0;
}

/* Refuses now what could not or must not be replaced, and not after all the work. */
static int inspect_name(struct creation *creation, ztfs_error *error)
{
    const char *path = creation->place.path;
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : fail_errno(error, "%s", path);
    if (creation->writer->options.exclusive)
        return fail(error, EEXIST, "%s: exists already", path);

    /* A symbolic link is replaced, and what it points to is left alone. */
    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path, &status) < 0)
        return 0;
    if (!S_ISREG(status.st_mode))
        return fail(error, S_ISDIR(status.st_mode) ? EISDIR : EINVAL,
                    "%s: exists, and is not a regular file", path);
    if (writer_reads_file(creation->writer, &status))
        return fail(error, EINVAL, "%s: is one of the inputs; choose another name for the output",
                    path);
    if (is_link)
        return 0;

    audience_narrow(&creation->audience, path);
    creation->replaced = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (creation->replaced < 0)
        return fail_errno(error, "%s: cannot open", path);
    return lock_out_writers(creation->replaced, path, error);
}

static int write_blobs(ztfs_writer *writer, struct sink *sink, ztfs_error *error)
{
    for (size_t i = 0; i < writer->blob_count; i++) {
        if (!blob_is_new(writer->blobs[i]))
            continue;
        sink_align(sink, writer->options.alignment);
        if (blob_store(writer, writer->blobs[i], sink, error) < 0)
            return -1;
    }
    return 0;
}

static int write_files(struct creation *creation, ztfs_error *error)
{
    ztfs_writer *writer = creation->writer;
    if (draft_open_for(&creation->root, &creation->place, creation->audience, error) < 0)
        return -1;
    struct sink sink = {.fd = creation->root.fd, .path = writer->path};
    if (container_begin(&sink, error) < 0 || (!writer->base && find_twin_blobs(writer, error) < 0))
        return -1;

    AUTO_BUFFER struct buffer table = {0};
    AUTO_BUFFER struct buffer manifest = {0};
    bool sharded = writer->options.shard_size > 0 && writer->blob_count > 0;
    if ((writer->base ? delta_write(writer, &sink, &table, error)
         : sharded    ? shards_write(&creation->shards, writer, &table, error)
                      : write_blobs(writer, &sink, error)) < 0 ||
        manifest_encode(&manifest, writer, (ztfs_bytes){0}, buffer_bytes(&table), error) < 0)
        return -1;
    return container_end(&sink, buffer_bytes(&manifest), writer->options.alignment, error);
}

static int create(struct creation *creation, ztfs_error *error)
{
    if (inspect_name(creation, error) < 0 ||
        (!creation->writer->options.exclusive &&
         destination_check_unedited(&creation->place, error) < 0))
        return -1;
    creation->shards = (struct shards){&creation->place, .audience = creation->audience};
    if (write_files(creation, error) < 0 || draft_sync(&creation->root, error) < 0 ||
        shards_publish(&creation->shards, error) < 0 ||
        draft_publish(&creation->root, creation->place.name, !creation->writer->options.exclusive,
                      error) < 0)
        return -1;
    creation->published = true;
    return destination_sync(&creation->place, error);
}

int commit_create(ztfs_writer *writer, ztfs_error *error)
{
    struct creation creation = {
        .writer = writer, .replaced = -1, .audience = audience_of(writer->options.source)};
    if (destination_open(&creation.place, writer->path, error) < 0)
        return -1;
    int result = create(&creation, error);
    shards_close(&creation.shards, creation.published);
    draft_close(&creation.root);
    cleanup_close(&creation.replaced);
    close(creation.place.directory);
    return result;
}
