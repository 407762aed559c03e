/*
 * libztfs: read the tensors of a model file in any supported format, and write .zt.
 *
 * Errors.     A function that can fail returns 0, or -1 after filling its last argument, which
 *             must not be NULL. Its outputs are then untouched, unless it says otherwise.
 * Ownership.  Everything that a model returns (objects, parts, strings, bytes) is read-only and
 *             lives until the model's last ztfs_close(). A `ztfs_buffer` belongs to the caller.
 * Threads.    A model never changes, and any number of threads may use it at once. A writer or
 *             a target serves one thread at a time. Do not carry either across fork().
 * Options.    Zero means the default in every options struct, and NULL means all defaults.
 */
#ifndef ZTFS_H
#define ZTFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZTFS_VERSION "0.3.0"
#define ZTFS_API __attribute__((visibility("default")))
#define ZTFS_PRINTF(text, first) __attribute__((format(printf, text, first)))

#define ZTFS_MAX_RANK 64
#define ZTFS_MAX_OBJECTS 10000000
#define ZTFS_MAX_HEADER (UINT64_C(1) << 30) /* bytes of a header, index or manifest */

/* ---- Errors and bytes ---------------------------------------------------------------------- */

typedef struct ztfs_error {
    int code;           /* an errno value: EINVAL for a malformed file, EIO for damaged bytes */
    char message[2048]; /* one line of UTF-8 that is safe on a terminal: file, cause, fix */
} ztfs_error;

/* Fills an error, as a callback must before it returns -1. Control characters are escaped. */
ZTFS_API void ztfs_error_set(ztfs_error *error, int code, const char *format, ...)
    ZTFS_PRINTF(3, 4);

/* Borrowed bytes. */
typedef struct ztfs_bytes {
    const uint8_t *data;
    size_t size;
} ztfs_bytes;

/* Bytes that the caller releases with free(data). */
typedef struct ztfs_buffer {
    uint8_t *data;
    size_t size;
} ztfs_buffer;

/*
 * Copies text for a terminal or a log, spelling control characters and invalid UTF-8 as \xNN.
 * Like snprintf, it cuts the result to `size` and returns the length that was needed.
 */
ZTFS_API size_t ztfs_printable(char *out, size_t size, const char *text);

/* Told of long work as it goes, on the calling thread. A nonzero result cancels (ECANCELED). */
typedef struct ztfs_progress {
    int (*report)(void *context, uint64_t done, uint64_t total);
    void *context;
} ztfs_progress;

/* ---- Objects and parts --------------------------------------------------------------------- */

typedef enum ztfs_dtype {
    ZTFS_U8,
    ZTFS_U16,
    ZTFS_U32,
    ZTFS_U64,
    ZTFS_I8,
    ZTFS_I16,
    ZTFS_I32,
    ZTFS_I64,
    ZTFS_F16,
    ZTFS_BF16,
    ZTFS_F32,
    ZTFS_F64,
} ztfs_dtype;

ZTFS_API const char *ztfs_dtype_name(ztfs_dtype dtype); /* "bf16" */
ZTFS_API size_t ztfs_dtype_width(ztfs_dtype dtype);

typedef struct ztfs_model ztfs_model;
typedef struct ztfs_storage ztfs_storage;

/* One run of bytes of an object. They always read as decoded, row-major and little-endian. */
typedef struct ztfs_part {
    const char *role; /* "data" in a dense object */
    ztfs_dtype dtype;
    const char *type; /* a logical type such as "bool" or "f8_e4m3fn", or NULL */
    uint64_t nbytes;
    const char *digest;    /* "xxh3:<hex>" or the like, of exactly these bytes, or NULL */
    ztfs_storage *storage; /* private; NULL in a description that the caller makes */
} ztfs_part;

/* A tensor. All its strings are valid UTF-8, but may hold control characters. */
typedef struct ztfs_object {
    const char *name;
    const char *layout;    /* "dense", "zt.sparse_csr/1", "gguf.q4_k/1", ... */
    const uint64_t *shape; /* outermost first */
    size_t rank;
    ztfs_bytes attributes;  /* one deterministic CBOR map; of size 0 if there are none */
    const ztfs_part *parts; /* in bytewise order of role */
    size_t part_count;
} ztfs_object;

ZTFS_API const ztfs_part *ztfs_object_part(const ztfs_object *object, const char *role);

/* ---- Opening a model ----------------------------------------------------------------------- */

typedef enum ztfs_verify_mode {
    ZTFS_VERIFY_READ, /* a part's last page is withheld until the part has verified */
    ZTFS_VERIFY_OPEN, /* so is every other byte */
    ZTFS_VERIFY_OFF,
} ztfs_verify_mode;

/* In any view but the first, each object is one file: its name is a path, its part the content. */
typedef enum ztfs_view {
    ZTFS_VIEW_TENSORS,
    ZTFS_VIEW_SOURCE,
    ZTFS_VIEW_SAFETENSORS,
    ZTFS_VIEW_NPY,
    ZTFS_VIEW_GGUF,
} ztfs_view;

#define ZTFS_MAX_STEPS 256

/* A new option is a new word of `text`, so this struct need not change. */
typedef struct ztfs_options {
    /* The text of -o, as in "lora=adapter,cast=bf16". It has the last word over the fields. */
    const char *text;
    uint64_t cache_size; /* for decoded blocks; by default 256 MiB, or less in a container */
    ztfs_verify_mode verify;
    uint64_t reserved[5];
} ztfs_options;

/* Opens a file, a shard index, a member of a split GGUF or a model's folder. Copies `options`. */
ZTFS_API int ztfs_open(ztfs_model **out, const char *path, const ztfs_options *options,
                       ztfs_error *error);

/* Opens the one file behind `fd`, which it duplicates: no siblings and no overlay. */
ZTFS_API int ztfs_open_fd(ztfs_model **out, int fd, const char *name, const ztfs_options *options,
                          ztfs_error *error);

/* Opens the newest generation of what `model` shows, sharing its cache and what it verified. */
ZTFS_API int ztfs_reopen(ztfs_model **out, ztfs_model *model, ztfs_error *error);

/* The tensors beneath a view, which take its commits, or else `model`. Lasts as long as that. */
ZTFS_API ztfs_model *ztfs_tensors(ztfs_model *model);

/* Counts one more owner, who must call ztfs_close(). Closing NULL does nothing. */
ZTFS_API ztfs_model *ztfs_retain(ztfs_model *model);
ZTFS_API void ztfs_close(ztfs_model *model);

/*
 * Installs a SIGBUS handler, so that a file cut short under the library gives EIO instead of
 * ending the process. Other faults go to the handler that was there. Call it before any thread.
 */
ZTFS_API void ztfs_catch_sigbus(void);

/* The formats of this build, then NULL; and its libraries, as in "zstd 1.5.4, hdf5 1.10.8". */
ZTFS_API const char *const *ztfs_formats(void);
ZTFS_API void ztfs_library_versions(char *out, size_t size);

/* ---- Remote sources ------------------------------------------------------------------------ */

/*
 * Whether it starts with https://, http://, s3:// or hf://. Such a URL serves wherever the path of
 * a source does. The program ztfs-fetch fetches for it, and reads credentials from the environment.
 */
ZTFS_API bool ztfs_is_remote(const char *source);

/*
 * From now on, tells `progress` of the bytes fetched, ten times a second or more, whenever this
 * thread waits for some. If it cancels, the read fails and can be tried again. NULL ends that.
 */
ZTFS_API void ztfs_remote_on_wait(const ztfs_progress *progress);

/* A file in the cache. Later versions may add fields at the end. */
typedef struct ztfs_cached {
    const char *name;
    uint64_t size, bytes_present;
    int64_t last_used; /* in seconds since 1970 */
} ztfs_cached;

typedef void ztfs_cached_visitor(void *context, const ztfs_cached *file);

/* Visits, oldest first, the files whose names start so. `folder` and `prefix` may be NULL. */
ZTFS_API int ztfs_cache_visit(const char *folder, const char *prefix, bool remove,
                              ztfs_cached_visitor *visit, void *context, ztfs_error *error);

/* ---- What a model holds -------------------------------------------------------------------- */

typedef struct ztfs_skipped {
    const char *name;
    const char *reason;
} ztfs_skipped;

/* Later versions may add fields at the end. */
typedef struct ztfs_info {
    const char *format;    /* one of ztfs_formats(), such as "zt", "gguf" or "archive" */
    const char *entry;     /* the index, first split or sole file: absolute, links not followed */
    const char *overlay;   /* the overlay that is laid over the source, or NULL */
    const char *target;    /* the .zt that commits go to, existing or not; NULL if none can */
    ztfs_bytes attributes; /* one deterministic CBOR map, empty if there are none */
    const ztfs_object *const *objects; /* in bytewise order of name */
    size_t object_count;
    const ztfs_skipped *skipped; /* entries that are not shown */
    size_t skipped_count;
    const char *const *notes; /* printable lines for the user, such as which file a folder gave */
    size_t note_count;
    const char *const *files; /* every file that the model reads */
    size_t file_count;
    uint64_t wasted_bytes; /* held by older generations of the target */
} ztfs_info;

ZTFS_API const ztfs_info *ztfs_model_info(const ztfs_model *model);
ZTFS_API const ztfs_object *ztfs_find(const ztfs_model *model, const char *name);

/*
 * Reads one of the model's other files, such as "config.json", as the overlay and the steps leave
 * it, and puts a NUL after it. Fails with ENOENT if there is none, and with EFBIG above 1 GiB.
 */
ZTFS_API int ztfs_read_file(ztfs_buffer *out, ztfs_model *model, const char *path,
                            ztfs_error *error);

/* ---- Reading ------------------------------------------------------------------------------- */

/*
 * Copies exactly `length` bytes, in bounded memory whatever the storage. Fails with ERANGE past
 * the end, and with EIO on a checksum mismatch or a changed source; `out` then holds rubbish.
 */
ZTFS_API int ztfs_read(const ztfs_part *part, void *out, uint64_t offset, size_t length,
                       ztfs_error *error);

/*
 * The same without a copy: points into a mapping of the source, or gives NULL where the bytes are
 * not stored as they are. As with any mapping, touching it after the file shrank raises SIGBUS.
 * Unless it gave NULL, call ztfs_release() with the same range, before the model is closed.
 */
ZTFS_API int ztfs_borrow(const ztfs_part *part, const void **out, uint64_t offset, size_t length,
                         ztfs_error *error);

/* Ends a loan, after which the cache of a remote source may evict those bytes. */
ZTFS_API void ztfs_release(const ztfs_part *part, uint64_t offset, size_t length);

/*
 * Maps the whole part privately, or gives NULL unless it lies as it is in a local file. The mapping
 * outlives the model, and writing to it changes nothing else. SIGBUS is as for ztfs_borrow().
 */
ZTFS_API int ztfs_map(const ztfs_part *part, void **out, ztfs_error *error);
ZTFS_API void ztfs_unmap(void *bytes, uint64_t nbytes);

/* Verifies the part's checksum now, once, whatever the verify mode. Without one it succeeds. */
ZTFS_API int ztfs_check(const ztfs_part *part, ztfs_error *error);

typedef enum ztfs_advice {
    ZTFS_PREFETCH,  /* start reading the range from the disk */
    ZTFS_EVICT_MAP, /* drop this process's mapped pages */
    ZTFS_EVICT_ALL, /* and the decoded blocks, and the source's page cache */
    /* For a caller that keeps its own copy, so that the page cache does not hold a second one. */
    ZTFS_WILL_COPY, /* from now on, note which pages of the source were cached before a read */
    ZTFS_COPIED,    /* the range will not be read again: soon drop its pages, except for those */
} ztfs_advice;

ZTFS_API void ztfs_advise(const ztfs_part *part, uint64_t offset, uint64_t length,
                          ztfs_advice advice);

typedef struct ztfs_location {
    const char *encoding; /* "raw", "zstd", "deflate", "chunks", "strided", "byteswap", ... */
    const char *source;   /* for "raw", the file and the offset; otherwise NULL and 0 */
    uint64_t offset;
} ztfs_location;

ZTFS_API ztfs_location ztfs_locate(const ztfs_part *part);

/* ---- Descriptions -------------------------------------------------------------------------- */

/* An object's sidecar: one deterministic CBOR map, which says nothing of storage. */
ZTFS_API int ztfs_describe(ztfs_buffer *out, const ztfs_object *object, ztfs_error *error);

/* Whether the description obeys its layout and types; unknown ones pass. EINVAL says why not. */
ZTFS_API int ztfs_validate(const ztfs_object *description, ztfs_error *error);

typedef enum ztfs_digest_kind { ZTFS_DIGEST_XXH3, ZTFS_DIGEST_SHA256 } ztfs_digest_kind;

/* How the writer stores a part. */
typedef struct ztfs_encoding {
    bool zstd;
    int level;
    ztfs_digest_kind digest;
} ztfs_encoding;

/* Turns a CBOR or JSON map into deterministic CBOR that is fit to be attributes. */
ZTFS_API int ztfs_attributes_parse(ztfs_buffer *out, ztfs_bytes text, ztfs_error *error);

/* Whether the source's format could hold these changes of attributes. EINVAL names a key if not. */
ZTFS_API int ztfs_attributes_fit(ztfs_model *model, ztfs_bytes map, ztfs_error *error);

#define ZTFS_MAX_VALUE (UINT64_C(1) << 26) /* bytes of text for one attribute */

typedef enum ztfs_value_form {
    ZTFS_VALUE_WORD, /* text if the key holds text; otherwise JSON, or else text */
    ZTFS_VALUE_FILE, /* the same, but a new key takes it as text if it can */
    ZTFS_VALUE_JSON,
} ztfs_value_form;

/* Makes the map that sets one attribute to what a user wrote. Refuses a value that does not fit. */
ZTFS_API int ztfs_attribute_parse(ztfs_buffer *out, ztfs_model *model, const char *key,
                                  ztfs_bytes value, ztfs_value_form form, ztfs_error *error);

/* Renders CBOR as indented JSON with a NUL after it. `array_limit`, unless 0, shortens arrays. */
ZTFS_API int ztfs_cbor_to_json(ztfs_buffer *out, ztfs_bytes cbor, size_t array_limit,
                               ztfs_error *error);

/* ---- Verifying and identifying ------------------------------------------------------------- */

/* Later versions may use the reserved fields. */
typedef struct ztfs_verify_report {
    uint64_t objects;        /* all of them had their structure and data rules checked */
    uint64_t objects_summed; /* those whose every part has a digest or checksum */
    uint64_t files_summed;   /* whole files that were compared with a digest */
    uint64_t bytes;
    const char *const *unknown_calls; /* what its pickles call beyond torch's weights_only */
    size_t unknown_call_count;
    uint64_t reserved[2];
} ztfs_verify_report;

/*
 * Checks digests and data rules; `deep` adds those of whole shards and of a cache's blob names.
 * Fails with EPERM if unpickling the model could run code, touch files or reach the network. For a
 * model that was opened by its folder, so it does for any other pickle there.
 */
ZTFS_API int ztfs_verify(ztfs_verify_report *out, const ztfs_model *model, bool deep,
                         const ztfs_progress *progress, ztfs_error *error);

#define ZTFS_ID_SIZE 72 /* "sha256:", 64 digits, NUL */

/* The content digest, which is the same however the tensors are stored. */
ZTFS_API int ztfs_content_id(char out[ZTFS_ID_SIZE], const ztfs_model *model,
                             const ztfs_progress *progress, ztfs_error *error);

/* The same over the digests that the parts state, as .zt specifies. EINVAL if one states none. */
ZTFS_API int ztfs_stated_id(char out[ZTFS_ID_SIZE], const ztfs_model *model, ztfs_error *error);

/* ---- Values -------------------------------------------------------------------------------- */

/* Whether the object's elements can be read as real numbers: dense, or known GGUF blocks. */
ZTFS_API bool ztfs_has_values(const ztfs_object *object);

/* Reads `count` elements from element `first` on. */
ZTFS_API int ztfs_read_values(const ztfs_object *object, double *out, uint64_t first, size_t count,
                              ztfs_error *error);

/* The indices first, first + step, ... of one axis. */
typedef struct ztfs_range {
    uint64_t first, count, step;
} ztfs_range;

/*
 * Makes a model whose one object is some elements of a dense tensor of `model`, which it keeps
 * open. Reading that reads only them. `ranges` has one for each axis, or is NULL for all elements.
 * With `as_f32` they are converted, and the tensor may be any that holds floats.
 */
ZTFS_API int ztfs_select(ztfs_model **out, ztfs_model *model, const ztfs_object *object,
                         const ztfs_range *ranges, bool as_f32, ztfs_error *error);

/*
 * The model as the step dequant=f32 shows it, unless it is a view or has that step already. An
 * object that stays as it is keeps its address. Close the result, and reopen only `model`.
 */
ZTFS_API int ztfs_dequantize(ztfs_model **out, ztfs_model *model, ztfs_error *error);

/* Whether it is of a float type or of GGUF blocks, unlike integers and complex numbers. */
ZTFS_API bool ztfs_holds_floats(const ztfs_object *object);

/*
 * Writes `values` to `fd`, from offset 0, in the type of `like`, a tensor of `model`. Both hold
 * floats, in one shape. A block of `like` keeps its bytes if the values are those that it reads as,
 * in f32, f16 or bf16. Fails with ERANGE on a value that the type cannot hold, and with ENOTSUP if
 * the type has no encoder or another tensor scales it.
 */
ZTFS_API int ztfs_encode(int fd, const ztfs_model *model, const ztfs_object *like,
                         const ztfs_object *values, ztfs_error *error);

/* ---- Writing .zt --------------------------------------------------------------------------- */

typedef struct ztfs_writer ztfs_writer;
typedef struct ztfs_target ztfs_target;

/* With every default, the file is in canonical form. */
typedef struct ztfs_create_options {
    uint64_t alignment;  /* a multiple of 4096; 65536 by default */
    uint64_t shard_size; /* put the blobs in data shards of about this size */
    bool exclusive;      /* fail with EEXIST instead of replacing a file */
    /* If set, and open until the commit: the output admits nobody whom its files do not. */
    const ztfs_model *source;
    uint64_t reserved[3];
} ztfs_create_options;

/*
 * Plans a new file, which appears whole at ztfs_writer_commit() or not at all. Unless `exclusive`,
 * that fails with EEXIST if the name has an overlay or a spool. It deletes no earlier shards.
 */
ZTFS_API int ztfs_writer_create(ztfs_writer **out, const char *path,
                                const ztfs_create_options *options, ztfs_error *error);

/*
 * Becomes the one writer of the model's target (see ztfs_info), until ztfs_target_close(). Fails
 * with EBUSY if there is another, ESTALE if the target is no longer what the model saw, and EROFS
 * if it cannot be written. An overlay that does not exist is made by the first commit.
 */
ZTFS_API int ztfs_target_open(ztfs_target **out, ztfs_model *model, ztfs_error *error);
ZTFS_API void ztfs_target_close(ztfs_target *target);

/* Plans the target's next generation, which keeps all that it is not told to change. */
ZTFS_API int ztfs_writer_append(ztfs_writer **out, ztfs_target *target, ztfs_error *error);

/* Where a new part's bytes come from: the first that is set of `part`, `bytes` and `fd`. */
typedef struct ztfs_input {
    const ztfs_part *part; /* not copied if the target holds it already, in the same encoding */
    const void *bytes;
    int fd;           /* read from offset 0 */
    const char *path; /* if set, `fd` is a directory, and this file in it is open only while read */
} ztfs_input;

/*
 * Plans to add or replace an object, with one input for each of its parts. The description is
 * validated and copied, and its digests are ignored. Inputs must stay as they are until the commit.
 */
ZTFS_API int ztfs_writer_add(ztfs_writer *writer, const ztfs_object *description,
                             const ztfs_input *inputs, const ztfs_encoding *encoding,
                             ztfs_error *error);

/* The same for an object of an open model, under `name` unless that is NULL. */
ZTFS_API int ztfs_writer_copy(ztfs_writer *writer, const ztfs_object *object, const char *name,
                              const ztfs_encoding *encoding, ztfs_error *error);

/* Plans to drop an object. ENOENT unless the plan or the target's own manifest has it. */
ZTFS_API int ztfs_writer_remove(ztfs_writer *writer, const char *name, ztfs_error *error);

/* Plans to merge the keys of a CBOR map into the file's attributes. */
ZTFS_API int ztfs_writer_merge_attributes(ztfs_writer *writer, ztfs_bytes map, ztfs_error *error);

/* Plans to store one of the model's other files, such as "tokenizer.json", of `size` bytes. */
ZTFS_API int ztfs_writer_put_file(ztfs_writer *writer, const char *path, const ztfs_input *input,
                                  uint64_t size, ztfs_error *error);

/*
 * Plans to set a key of config.json to what a user wrote. Dots descend, and "chat_template" is the
 * tokenizer's. ENOENT if there is no such file, or no such key and it may not be added.
 */
ZTFS_API int ztfs_writer_set_config(ztfs_writer *writer, const char *key, ztfs_bytes value,
                                    ztfs_value_form form, bool may_add, ztfs_error *error);

/*
 * In a target, a tensor that is tied to a planned one changes with it, and a change that the
 * model's view could not show is refused.
 *
 * Carries the plan out, once, checking the data rules of what it writes (EINVAL). On success all
 * of it is durable. On failure the file is valid and shows none of it, except after a failed sync:
 * then it may show all of it, and the target refuses further commits (EIO).
 */
ZTFS_API int ztfs_writer_commit(ztfs_writer *writer, const ztfs_progress *progress,
                                ztfs_error *error);
ZTFS_API void ztfs_writer_free(ztfs_writer *writer);

/* What a commit that succeeded has done. */
typedef struct ztfs_outcome {
    bool has_written;          /* false if it left everything out */
    const ztfs_error *warning; /* about tied tensors, or NULL; lasts as long as the writer */
} ztfs_outcome;

ZTFS_API ztfs_outcome ztfs_writer_outcome(const ztfs_writer *writer);

/*
 * Replaces the target by a copy of its two newest generations, unless that would save nothing.
 * Shards with dead bytes are copied to new names, and none is deleted. Open models keep the old
 * files.
 */
ZTFS_API int ztfs_compact(ztfs_target *target, const ztfs_progress *progress, ztfs_error *error);

/*
 * A commit that leaves its target mostly dead compacts it, shards apart. This tells of the latest
 * that succeeded: 1 if it did so, 0 if it had no need, and -1 if it could not, which lost nothing.
 */
ZTFS_API int ztfs_target_compacted(const ztfs_target *target, ztfs_error *why);

/* Appends the manifest of the generation before the newest. */
ZTFS_API int ztfs_undo(ztfs_target *target, ztfs_error *error);

/* The same for the generation of that number. A negative one counts back from the newest. */
ZTFS_API int ztfs_undo_to(ztfs_target *target, int64_t generation, ztfs_error *error);

typedef struct ztfs_change {
    const char *kind; /* "tensor", "file" or "attribute" */
    const char *name;
    const char *how; /* "added", "changed" or "removed" */
} ztfs_change;

/* It lasts only for the visit. Later versions may add fields at the end. */
typedef struct ztfs_generation {
    uint64_t number; /* if the oldest is not 0, compacting has dropped those before it */
    uint64_t time;   /* in seconds since 1970, or 0 if that is not known */
    uint64_t size;   /* the bytes that it adds to its file */
    const ztfs_change *changes;
    size_t change_count;
} ztfs_generation;

typedef void ztfs_log_visitor(void *context, const ztfs_generation *generation);

/* Visits the generations of the model's overlay, or else of its own .zt, oldest first. */
ZTFS_API int ztfs_log(ztfs_model *model, ztfs_log_visitor *visit, void *context, ztfs_error *error);

/*
 * Returns a file without a footer to its last whole generation. The `*dropped` bytes that lay
 * after it are moved to PATH.cut; an earlier file of that name becomes PATH.cut.1 or the like.
 */
ZTFS_API int ztfs_repair(uint64_t *dropped, const char *path, ztfs_error *error);

/* ---- Exporting: writing what a view shows -------------------------------------------------- */

typedef struct ztfs_export ztfs_export;

typedef struct ztfs_export_options {
    ztfs_view view;        /* by default the model's, or what the path says, or ZTFS_VIEW_SOURCE */
    bool skip_unsupported; /* go on without the tensors that the view skips, instead of failing */
    uint64_t shard_size;   /* for a folder: at most this many bytes of tensors in each file */
    uint64_t reserved[4];
} ztfs_export_options;

/* Whether the path ends in ".safetensors", ".gguf" or, for a folder, "/". */
ZTFS_API bool ztfs_is_export_path(const char *path);

/*
 * Plans an export to such a path, and writes nothing yet. A folder must be absent or empty, and
 * outside the source's. It also gets the other files of the source's folder, except for dot files
 * and links that lead out of it.
 */
ZTFS_API int ztfs_export_plan(ztfs_export **out, ztfs_model *model, const char *path,
                              const ztfs_export_options *options, ztfs_error *error);

/* The view that is to be written, whose notes and skipped entries tell what is left out. */
ZTFS_API const ztfs_model *ztfs_export_files(const ztfs_export *plan);

/* The output appears whole and durable or not at all, and is no more open than the source. */
ZTFS_API int ztfs_export_commit(ztfs_export *plan, const ztfs_progress *progress,
                                ztfs_error *error);
ZTFS_API void ztfs_export_free(ztfs_export *plan);

/*
 * A line that names what stays in the model's folder when it is written as one file, or empty text.
 * A GGUF `carries` the files that were read to make it. From malloc, and NULL without memory.
 */
ZTFS_API char *ztfs_left_behind(const ztfs_model *tensors, bool carries_side_files);

/*
 * Writes what differs between two models to a new .zt, so that the step add=PATH makes `tuned` of
 * `base`. The file appears whole or not at all.
 */
ZTFS_API int ztfs_delta(ztfs_model *base, ztfs_model *tuned, const char *path,
                        const ztfs_progress *progress, ztfs_error *error);

#ifdef __cplusplus
}
#endif

#endif
