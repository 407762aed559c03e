/* One pass over an input, which hashes it and may compress and write it. */
#include "compress.h"
#include "plan.h"

struct pass {
    ztfs_writer *writer;
    struct hasher *hasher;
    struct sink *sink;           /* NULL when only hashing */
    const ztfs_storage *checked; /* the input, unless our digest will stand for its checksum */
    uint64_t left;
    bool zstd;
    bool refused; /* the fault was not the input's */
};

static int consume(struct pass *pass, ztfs_bytes piece, ztfs_error *error)
{
    ztfs_writer *writer = pass->writer;
    hasher_update(pass->hasher, piece.data, piece.size);
    pass->left -= piece.size;
    if (pass->checked)
        storage_follow(pass->checked, pass->checked->size - pass->left, (ztfs_bytes){0});
    if (pass->sink) {
        if ((pass->zstd ? compress_write(writer->compressor, piece, error)
                        : sink_write(pass->sink, piece, error)) < 0)
            return -1;
        writer->done += piece.size;
    }
    return progress_report(writer->progress, writer->done, writer->total, error);
}

static int take_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct pass *pass = context;
    pass->refused = consume(pass, piece, error) < 0;
    return pass->refused ? -1 : 0;
}

int fail_reading(const struct blob *blob, ztfs_error *error)
{
    const struct file *file = blob->part->storage->file;
    if (blob->source && error->code != ENOMEM)
        error->code = EIO;
    bool lacks_file = file && !strstr(error->message, file->path);
    ztfs_error_prefix(error, "'%.200s'", blob->owner->object.name);
    return lacks_file ? fail_within(error, "%s", file->path) : -1;
}

bool states_digest(struct digest *out, const ztfs_part *part, enum digest_algorithm algorithm)
{
    return part->digest && digest_parse(out, bytes_of(part->digest)) && out->algorithm == algorithm;
}

static int scan(ztfs_writer *writer, struct blob *blob, struct sink *sink, ztfs_error *error)
{
    AUTO_FREE struct hasher *hasher = hasher_new(blob->digest.algorithm);
    if (!hasher)
        return fail_memory(error);
    struct digest stated;
    bool comparable = blob->source && states_digest(&stated, blob->source, blob->digest.algorithm);
    struct pass pass = {.writer = writer,
                        .hasher = hasher,
                        .sink = sink,
                        .checked = comparable ? NULL : blob->part->storage,
                        .left = blob->part->nbytes,
                        .zstd = blob->owner->encoding.zstd};
    if (storage_scan(blob->part->storage, take_piece, &pass, error) < 0)
        return pass.refused ? -1 : fail_reading(blob, error);

    struct digest digest = hasher_finish(hasher);
    /* Damaged bytes must not get a fresh digest. */
    bool confirmed = comparable && digest_equal(&digest, &stated);
    if (blob->source && !confirmed && ztfs_check(blob->source, error) < 0)
        return fail_reading(blob, error);
    if ((comparable && !confirmed) || (blob->digested && !digest_equal(&digest, &blob->digest)))
        return fail(error, EIO, "'%.200s' changed while it was read", blob->owner->object.name);
    blob->digest = digest;
    blob->digested = true;
    return 0;
}

int blob_digest(ztfs_writer *writer, struct blob *blob, ztfs_error *error)
{
    return scan(writer, blob, NULL, error);
}

int blob_store(ztfs_writer *writer, struct blob *blob, struct sink *sink, ztfs_error *error)
{
    const ztfs_encoding *encoding = &blob->owner->encoding;
    if (encoding->zstd) {
        if (!writer->compressor && !(writer->compressor = compressor_new()))
            return fail_memory(error);
        compress_begin(writer->compressor, sink, encoding->level);
    }
    blob->offset = sink->position;
    if (scan(writer, blob, sink, error) < 0 ||
        (encoding->zstd && compress_end(writer->compressor, error) < 0))
        return -1;
    blob->length = sink->position - blob->offset;
    return 0;
}
