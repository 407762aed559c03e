/*
 * What the parts of the PyTorch parser share. A container (archive.c, legacy.c, tar.c) loads the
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
    bool big_endian;
};

/* ---- Element types ------------------------------------------------------------------------- */

struct torch_dtype {
    const char *name;          /* "float32" */
    const char *storage_class; /* "FloatStorage" */
    uint8_t size;
    bool shown; /* if not, it has no counterpart, and the rest is unset */
    ztfs_dtype dtype;
    const char *type;
};

/* For `torch.float32` and for `torch.FloatStorage`. NULL for any other value. */
const struct torch_dtype *torch_dtype_named(const struct py *global);
const struct torch_dtype *torch_dtype_of_storage(const struct py *global);

/* ---- Storages: the flat runs of elements that tensors are views of -------------------------- */

/* Keys are decimal numbers. The limit keeps comparing them cheap. */
#define MAX_KEY_BYTES 255

struct torch_storage {
    const struct torch_dtype *dtype; /* NULL for an unknown class */
    ztfs_bytes key;
    uint64_t size;       /* in bytes */
    ztfs_storage *bytes; /* set by the container */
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

/* Reads a count of elements and then the elements, as the formats before zip store them. */
int storage_take(struct checkpoint *checkpoint, struct torch_storage *storage, struct cursor *in);

/* Flips the sign of each float of `width` bytes at an even index, an odd one, or both. */
ztfs_storage *storage_negate(ztfs_model *model, ztfs_storage *inner, size_t width, bool even,
                             bool odd, ztfs_error *error);

/* ---- Containers ---------------------------------------------------------------------------- */

int archive_parse(struct checkpoint *checkpoint);

bool tar_recognize(ztfs_bytes bytes);
int tar_parse(struct checkpoint *checkpoint);

/* Whether the first pickle of a file is the number that the legacy format starts with. */
bool legacy_is_magic(const struct py *value);

/* Loads what follows that number, from a cursor over the file. NULL on failure. */
struct py *legacy_load(struct checkpoint *checkpoint, struct cursor *in);

/* ---- Contents ------------------------------------------------------------------------------ */

/* Far past any real name. It keeps a long key that many tensors share from filling memory. */
#define MAX_NAME_BYTES 4096

/* Whether the value is a tensor or an array of any sort, be it one that cannot be shown. */
bool tensor_recognize(const struct py *value);

/* Adds such a value to the model, or skips it with the reason. */
int tensor_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *value);

/* Adds every tensor that `root` holds, with names that start with `prefix` unless it is NULL. */
int walk_tensors(struct checkpoint *checkpoint, struct py *root, const char *prefix);

/* Makes attributes of the plain values in a top-level dict. */
int add_attributes(struct checkpoint *checkpoint, const struct py *root);

/*
 * Appends a dict's key as Python's str() gives it, but stops text just past MAX_NAME_BYTES. False
 * for a key that is not that simple, such as a tensor.
 */
bool key_format(struct buffer *out, const struct py *key);
