/*
 * Python values as a pickle describes them. Nothing is imported or called: a class is only its
 * name, and an object is only the record of how Python would make it.
 *
 * Values live in a heap of limited size and are freed with it. Their text points into the pickle.
 */
#pragma once

#include "util.h"

enum py_kind {
    PY_NONE,
    PY_BOOL,
    PY_INT,
    PY_BIG_INT, /* past 64 bits; `text` is as it was pickled */
    PY_FLOAT,
    PY_TEXT,  /* also a Python 2 string, so it may be invalid UTF-8 */
    PY_BYTES, /* may be whole tensors, so it is skipped: read it through file_present() */
    PY_TUPLE,
    PY_LIST, /* also a set */
    PY_DICT,
    PY_GLOBAL,
    PY_OBJECT,
    PY_FOREIGN, /* what a persistent id stands for */
};

struct py_list {
    struct py **at;
    uint32_t count;
    uint32_t capacity;
};

struct py_global {
    ztfs_bytes module;
    ztfs_bytes name;
};

/* `callable(*arguments)`, then its items appended, its entries set and its state restored. */
struct py_object {
    struct py *callable;
    struct py *arguments;
    struct py *state; /* or NULL */
    struct py_list items;
    struct py_list entries;
};

struct py {
    uint8_t kind;
    uint8_t mark; /* these two start at zero, and belong to whoever walks the values */
    uint32_t weight;
    union {
        int64_t integer; /* also of a bool */
        double real;
        ztfs_bytes text;
        struct py_list list; /* in a dict, keys and values alternate */
        struct py_global *global;
        struct py_object *object;
        void *foreign;
    };
};

struct py_heap {
    struct py_chunk *chunks;
    uint8_t *next;
    size_t room;
    uint64_t limit; /* in bytes */
    uint64_t used;
    uint64_t steps;    /* opcodes run so far, over all pickles of the file */
    ztfs_model *model; /* is told what the pickles import */
    ztfs_error *error;
};

/* A heap with the limit that a file of this size justifies. All its failures fill `error`. */
struct py_heap py_heap_for(ztfs_model *model, uint64_t file_size, ztfs_error *error);
void py_heap_free(struct py_heap *heap);

/* Counts memory that is held elsewhere against the limit. */
int py_charge(struct py_heap *heap, uint64_t size);

/* These give NULL on failure. What they are not given is zero. */
void *py_alloc(struct py_heap *heap, uint64_t size);
struct py *py_new(struct py_heap *heap, enum py_kind kind);
struct py *py_new_object(struct py_heap *heap, struct py_object object);

int py_append(struct py_heap *heap, struct py_list *list, struct py *const *values, size_t count);

/* ---- Looking at values. Each takes NULL, which is of no kind. ------------------------------- */

static inline bool py_is(const struct py *value, enum py_kind kind)
{
    return value && value->kind == kind;
}

static inline bool py_is_text(const struct py *value, const char *text)
{
    return py_is(value, PY_TEXT) && bytes_are(value->text, text);
}

bool py_is_global(const struct py *value, const char *module, const char *name);
bool py_is_builtin(const struct py *value, const char *name); /* of Python 2 or 3 */
bool py_is_call_of(const struct py *value, const char *module, const char *name);

/* False unless it is an integer that is not negative. */
bool py_size(const struct py *value, uint64_t *out);

/* Of a tuple or a list; 0 and NULL for anything else, or past the end. */
size_t py_length(const struct py *sequence);
struct py *py_item(const struct py *sequence, size_t index);

/* An attribute from among the first few in an object's state, as a dataclass has; or NULL. */
const struct py *py_field(const struct py *object, const char *name);

/* The keys and values of a dict, or of an object that was filled like one; otherwise empty. */
struct py_list py_entries(const struct py *value);
