/*
 * What the parts of the PyTorch parser share. A container (zipped.c, legacy.c, tar.c) loads the
 * pickle and finds the bytes of each storage. walk.c then names the tensors in it, and tensor.c
 * adds each to the model. All of them fail by filling the checkpoint's error.
 */
#pragma once

#include "model/builder.h"
#include "pickle.h"

struct checkpoint {
    ztfs_model *model;
    struct file *file;
    ztfs_error *error;
    struct py_heap heap;
    bool zipped, big_endian;
    bool is_item; /* one of many, each of which could expand to the limit if it were compressed */
    struct py_list storages; /* one for each persistent id */
    struct table payloads;

    /* What keeps the work in proportion to the file. */
    uint64_t spent;    /* of the walk's allowance */
    uint64_t encoded;  /* bytes of attributes */
    uint64_t searched; /* bytes of sparse indices */
    uint64_t unread;   /* bytes of other files that items may still take */
};

struct checkpoint checkpoint_start(ztfs_model *model, struct file *file, ztfs_error *error);
void checkpoint_end(struct checkpoint *checkpoint);

#define AUTO_CHECKPOINT __attribute__((cleanup(checkpoint_end)))

/* Adds the tensors and attributes of the object that was saved, and names what it leaves out. */
int checkpoint_add(struct checkpoint *checkpoint, struct py *root);

/* ---- Element types ------------------------------------------------------------------------- */

enum dtype_use { DTYPE_NO_COUNTERPART, DTYPE_PLAIN, DTYPE_QUANTIZED };

struct torch_dtype {
    const char *name;          /* "float32" */
    const char *storage_class; /* "FloatStorage" */
    uint8_t size;
    enum dtype_use use;
    ztfs_dtype dtype;
    const char *type;
    const char *numpy_code; /* "f4", or NULL */
};

/* For "float32", `torch.float32`, `torch.FloatStorage` and NumPy's "f4". NULL for any other. */
const struct torch_dtype *torch_dtype_called(ztfs_bytes name);
const struct torch_dtype *torch_dtype_named(const struct py *global);
const struct torch_dtype *torch_dtype_of_storage(const struct py *global);
const struct torch_dtype *torch_dtype_of_numpy(const struct py *code);

/* ---- Storages: the flat runs of elements that tensors are views of -------------------------- */

/* Keys are decimal numbers. The limit keeps comparing them cheap. */
#define MAX_KEY_BYTES 255

struct torch_storage {
    const struct torch_dtype *dtype; /* NULL for an unknown class */
    ztfs_bytes key;
    uint64_t size;       /* in bytes */
    ztfs_storage *bytes; /* set by the container */
    bool claimed;        /* by a tensor */
};

/* An order for sorting and searching: shorter first, then bytewise. */
int key_compare(ztfs_bytes a, ztfs_bytes b);

/* A PY_FOREIGN value with a copy of `storage`, or NULL. */
struct py *storage_value(struct checkpoint *checkpoint, struct torch_storage storage);

/* The same for the persistent id ("storage", class, key, device, count, ...). */
struct py *storage_from_id(struct checkpoint *checkpoint, const struct py *id);

/* Narrows a storage to `count` elements from element `first` on; both come from a pickle. */
int storage_narrow(struct checkpoint *checkpoint, struct torch_storage *storage,
                   const struct py *first, const struct py *count);

/*
 * Reads a count of elements and then the elements, as the formats before zip store them. The cursor
 * is over the file, or else over the start of `embedded`.
 */
int storage_take(struct checkpoint *checkpoint, struct torch_storage *storage, struct cursor *in,
                 ztfs_storage *embedded);

/* Skips each storage that no tensor has claimed. */
int storages_skip_unclaimed(struct checkpoint *checkpoint);

/* The bytes that a value of the pickle stands for, or NULL. */
ztfs_storage *payload_bytes(struct checkpoint *checkpoint, const struct py *value);

/* Flips the sign of each float of `width` bytes at an even index, an odd one, or both. */
ztfs_storage *storage_negate(ztfs_model *model, ztfs_storage *inner, size_t width, bool even,
                             bool odd, ztfs_error *error);

/* ---- Tensors ------------------------------------------------------------------------------- */

/* A dense tensor on its way into the model. */
struct view {
    const char *obstacle; /* why it cannot be shown; then the rest is unset */
    const struct torch_dtype *dtype;
    ztfs_storage *bytes; /* what it is a view of, until it has been gathered */
    uint64_t offset;
    uint64_t shape[ZTFS_MAX_RANK];
    uint64_t strides[ZTFS_MAX_RANK];
    size_t rank;
    bool big_endian, conjugated, negated;
    ztfs_bytes attributes;
};

/* The functions that fill a zeroed view return 0, -1 after filling the error, or this. */
#define SKIPPED 1

static inline int cannot_show(struct view *view, const char *reason)
{
    view->obstacle = reason;
    return SKIPPED;
}

/* False unless the value is a torch.Size, or a tuple or list that could be one. */
bool read_sizes(uint64_t out[ZTFS_MAX_RANK], size_t *count, const struct py *sizes);

int torch_view_gather(struct checkpoint *checkpoint, struct view *view);
int torch_view_add(struct checkpoint *checkpoint, ztfs_bytes name,
                   struct view *view); /* gathered */

/* Whether the value is a tensor or an array of any sort, be it one that cannot be shown. */
bool tensor_recognize(const struct checkpoint *checkpoint, const struct py *value);

/* Whether it is a bare storage that some tensor has been read from. */
bool is_claimed_storage(const struct py *value);

/* Gives a dense tensor, gathered. */
int tensor_read(struct checkpoint *checkpoint, struct view *view, const struct py *value);

/* A Parameter of a subclass takes two. Wrappers can form a cycle. */
#define MAX_WRAPPERS 8

/* The Python attributes that were set on a tensor and on its wrappers. */
struct attached {
    struct py *states[2 * (MAX_WRAPPERS + 1)];
    size_t count;
};

/* Adds a recognized value, or skips it with the reason: if `lenient`, also one that is malformed.
 */
int tensor_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *value, bool lenient,
               struct attached *attached);

/* For tensor.c, which skips a tensor on which one of these fails with EINVAL. */
int ndarray_from_state(struct checkpoint *checkpoint, struct view *view, const struct py *state);
int ndarray_from_buffer(struct checkpoint *checkpoint, struct view *view,
                        const struct py *arguments);
int sparse_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *arguments);
int quantized_add(struct checkpoint *checkpoint, ztfs_bytes name, struct view *integers,
                  const struct py *scheme);

/* ---- Containers ---------------------------------------------------------------------------- */

int zipped_parse(struct checkpoint *checkpoint);

/* Only loads the object that was saved. NULL on failure. */
struct py *zipped_load(struct checkpoint *checkpoint);

int tar_parse(struct checkpoint *checkpoint);

/* Whether the first pickle of a file is the number that the legacy format starts with. */
bool legacy_is_magic(const struct py *value);

/* Loads what follows that number, from a cursor as for storage_take(). NULL on failure. */
struct py *legacy_load(struct checkpoint *checkpoint, struct cursor *in, ztfs_storage *embedded);

bool distributed_recognize(const struct py *root);
int distributed_parse(struct checkpoint *checkpoint, const struct py *root);

int exported_parse(struct checkpoint *checkpoint);

/* For those two: a file beside theirs, and the tensor or other value in it or in a window of it. */
struct file *torch_item_open(struct checkpoint *checkpoint, ztfs_bytes relative);
int torch_item_read(struct checkpoint *checkpoint, struct view *view, struct file *file);
int torch_item_add(struct checkpoint *checkpoint, ztfs_bytes name, struct file *file);

/* ---- Contents ------------------------------------------------------------------------------ */

/* Far past any real name. It keeps a long key that many tensors share from filling memory. */
#define MAX_PATH_BYTES 4096

/* Adds every tensor that `root` holds, with names that start with `prefix` unless it is NULL. */
int walk_tensors(struct checkpoint *checkpoint, struct py *root, const char *prefix);

/* Makes attributes of the plain values in a top-level dict. */
int add_attributes(struct checkpoint *checkpoint, const struct py *root);

/*
 * Appends a dict's key as Python's str() gives it, but stops text just past MAX_PATH_BYTES. False
 * for a key that is not that simple, such as a tensor.
 */
bool key_format(struct buffer *out, const struct py *key);
