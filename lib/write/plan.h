/*
 * A writer is a plan: objects to add or drop, and attributes to merge. Nothing is read or written
 * until the commit, which settles where each part's bytes will come from (held.c, share.c), stores
 * them (blob.c) and describes them (manifest.c), in a new file (create.c) or an old one (append.c).
 */
#pragma once

#include "formats/zt/zt.h"
#include "model/builder.h"
#include "sink.h"

/* One part of a planned object, and what the commit finds out about it. */
struct blob {
    const struct planned *owner;
    const ztfs_part *part;   /* one of the owner's, whose storage reads the input */
    const ztfs_part *source; /* the input, if that is a part of a model */
    ztfs_bytes held;         /* its entry in an earlier manifest, if the target has the bytes */
    const struct blob *twin; /* an earlier blob with the same bytes, which this one shares */
    struct digest digest;    /* always has its algorithm; its value is zero until `digested` */
    bool digested;
    bool coded;        /* against the base of a delta, and then it has no digest */
    const char *shard; /* NULL for the file that holds the manifest */
    uint64_t offset, length;
};

struct planned {
    ztfs_object object;
    ztfs_encoding encoding;
    struct blob *blobs;     /* one for each part */
    const char *given_name; /* before normalization */
    bool removed;           /* then only the name counts */
    bool only_if_changed;   /* it is left out if the model has it just so */
    bool left_out;
    const char *leader;      /* the name that it follows, if a tie has put it in the plan */
    const char *former_twin; /* a tensor that was equal to it, and may be tied */
    ztfs_bytes sample;       /* of the source's tensor that it hides, in an overlay */
};

struct ztfs_writer {
    ztfs_model *arena; /* holds the copies of all that the plan was given */
    const char *path;
    ztfs_target *target;         /* NULL for a new file */
    ztfs_create_options options; /* of a new file */

    struct table by_name; /* of `objects` */
    struct planned **objects;
    size_t object_count, object_capacity;
    ztfs_bytes attributes;  /* to merge */
    const ztfs_model *base; /* for a delta, as is its record; see delta.h */
    ztfs_bytes delta_record;
    bool spent;
    bool is_void;       /* all that it was to store is there already */
    ztfs_error warning; /* code 0 if there is none */

    /* From the start of the commit. */
    struct blob **blobs; /* in order of name, then role */
    size_t blob_count;
    const ztfs_progress *progress;
    uint64_t done, total;
    uint64_t dropped_room; /* taken by the objects that it replaces or removes */
    struct compressor *compressor;
};

ztfs_writer *writer_new(ztfs_error *error);

/* NULL unless the plan adds or removes that name. */
struct planned *writer_find(const ztfs_writer *writer, const char *name);

int commit_create(ztfs_writer *writer, ztfs_error *error);
int commit_append(ztfs_writer *writer, ztfs_error *error);

/* ---- Before an append: the plan beside the model that it changes --------------------------- */

/* Keeps ties, leaves out what is needless, and refuses what the model's view could not show. */
int writer_review(ztfs_writer *writer, ztfs_error *error);
int writer_keep_ties(ztfs_writer *writer, const ztfs_model *current, ztfs_error *error);
int writer_check_config(ztfs_writer *writer, ztfs_error *error);

/* A model in the making with the files as the plan leaves them. It lasts as long as the writer. */
ztfs_model *writer_files(ztfs_writer *writer, ztfs_error *error);

/* Puts the plan's files among those of the model. */
int writer_show_files(ztfs_model *model, const ztfs_writer *writer, ztfs_error *error);

/* Plans to store a file that has been changed in such a model. */
int writer_store_file(ztfs_writer *writer, ztfs_model *files, const char *path, ztfs_error *error);

/* Whether a file that is not one of the weights lies at that path beside the model's entry. */
int source_has_file(bool *out, const ztfs_model *model, const char *path, ztfs_error *error);

/* Each compares the bytes themselves. Objects must agree in their descriptions too. */
int storages_equal(bool *equal, ztfs_storage *a, ztfs_storage *b, ztfs_error *error);
int objects_equal(bool *out, const ztfs_object *a, const ztfs_object *b, ztfs_error *error);

/* ---- Inputs -------------------------------------------------------------------------------- */

/* The storage that reads the input's `size` bytes, or NULL after filling the error. */
ztfs_storage *input_storage(ztfs_model *arena, const ztfs_input *input, uint64_t size,
                            ztfs_error *error);

/* sink_clone() for the first bytes of that storage, if they lie in a local file as they are. */
void input_clone(struct sink *sink, const ztfs_storage *storage, uint64_t length);

/* Whether the file is one that the plan reads, or that a model reads from which it copies. */
bool writer_reads_file(const ztfs_writer *writer, const struct stat *file);

/* ---- Blobs --------------------------------------------------------------------------------- */

/* Sets `held` where the target has the bytes already. */
int find_held_blobs(ztfs_writer *writer, ztfs_error *error);

/* Sets `twin` where an earlier blob has the same bytes and encoding. */
int find_twin_blobs(ztfs_writer *writer, ztfs_error *error);

static inline bool blob_is_new(const struct blob *blob)
{
    return blob->held.size == 0 && !blob->twin;
}

/* Both read the input once, set the digest, and fail if the input's own checksum does. */
int blob_digest(ztfs_writer *writer, struct blob *blob, ztfs_error *error);
int blob_store(ztfs_writer *writer, struct blob *blob, struct sink *sink, ztfs_error *error);

/* Stores all the blobs of a delta, and puts the map that its manifest's root gains. */
int delta_write(ztfs_writer *writer, struct sink *sink, struct buffer *extra, ztfs_error *error);

/* Whether the part comes with a digest of that algorithm. */
bool states_digest(struct digest *out, const ztfs_part *part, enum digest_algorithm algorithm);

/* Adds the input's name to an error of reading it, and is -1. */
int fail_reading(const struct blob *blob, ztfs_error *error);

/* ---- The manifest -------------------------------------------------------------------------- */

/*
 * Encodes the plan over the `previous` manifest, and adds the keys of the map `extra` to the root.
 * Either may be absent. The length does not depend on the values of the digests.
 */
int manifest_encode(struct buffer *out, ztfs_writer *writer, ztfs_bytes previous, ztfs_bytes extra,
                    ztfs_error *error);

/* Puts the keys and values of an object, apart from "parts", and of a part's types. */
void manifest_put_description(struct buffer *out, const ztfs_object *object);
void manifest_put_types(struct buffer *out, const ztfs_part *part);
void manifest_put_digest(struct buffer *out, const struct digest *digest);

void manifest_put_entries_except(struct buffer *out, ztfs_bytes map, const char *unwanted);

/* The footer of a manifest that lies at `offset`. */
void manifest_footer(uint8_t out[ZT_FOOTER_SIZE], ztfs_bytes manifest, uint64_t offset);

/* A map's key as a C string. It must be a valid name. */
const char *manifest_name(char out[ZT_MAX_NAME + 1], ztfs_bytes key);

/* The magic; and then, after the blobs, the manifest (absent in a data shard) and the footer. */
int container_begin(struct sink *sink, ztfs_error *error);
int container_end(struct sink *sink, ztfs_bytes manifest, uint64_t alignment, ztfs_error *error);
