#include "values.h"

/*
 * A list of small integers, the densest thing that Python writes, takes 30 times its pickle. A
 * tensor takes under 1 KiB, so the most is enough for a million.
 */
#define HEAP_BASE (64 * MIB)
#define HEAP_PER_FILE_BYTE 64
#define HEAP_MAX ZTFS_MAX_HEADER

/* Many objects could share one vast state. */
#define MAX_FIELDS UINT64_C(32)

#define CHUNK_BYTES (256 * KIB)

struct py_chunk {
    struct py_chunk *next;
    uint64_t bytes[];
};

struct py_heap py_heap_for(ztfs_model *model, uint64_t file_size, ztfs_error *error)
{
    uint64_t justified = HEAP_BASE + HEAP_PER_FILE_BYTE * min_u64(file_size, HEAP_MAX);
    return (struct py_heap){.limit = min_u64(justified, HEAP_MAX), .model = model, .error = error};
}

void py_heap_free(struct py_heap *heap)
{
    while (heap->chunks) {
        struct py_chunk *chunk = heap->chunks;
        heap->chunks = chunk->next;
        free(chunk);
    }
}

int py_charge(struct py_heap *heap, uint64_t size)
{
    if (size > heap->limit - heap->used)
        return fail(heap->error, EINVAL,
                    "the pickle expands past the memory limit of %" PRIu64 " MiB",
                    heap->limit / MIB);
    heap->used += size;
    return 0;
}

static void *add_chunk(struct py_heap *heap, uint64_t size)
{
    if (py_charge(heap, size) < 0)
        return NULL;
    struct py_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) {
        (void)fail_memory(heap->error);
        return NULL;
    }
    chunk->next = heap->chunks;
    heap->chunks = chunk;
    return chunk->bytes;
}

void *py_alloc(struct py_heap *heap, uint64_t size)
{
    if (size > CHUNK_BYTES / 16)
        return add_chunk(heap, size);
    size = divide_up(size, sizeof(uint64_t)) * sizeof(uint64_t);
    if (size >= heap->room) {
        uint8_t *fresh = add_chunk(heap, CHUNK_BYTES);
        if (!fresh)
            return NULL;
        heap->next = fresh;
        heap->room = CHUNK_BYTES;
    }
    heap->next += size;
    heap->room -= size;
    return heap->next - size;
}

struct py *py_new(struct py_heap *heap, enum py_kind kind)
{
    struct py *value = py_alloc(heap, sizeof *value);
    if (value)
        value->kind = kind;
    return value;
}

struct py *py_new_object(struct py_heap *heap, struct py_object object)
{
    struct py *value = py_new(heap, PY_OBJECT);
    if (value)
        value->object = py_alloc(heap, sizeof object);
    if (!value || !value->object)
        return NULL;
    *value->object = object;
    return value;
}

/* The heap's limit keeps every count far below 32 bits. */
int py_append(struct py_heap *heap, struct py_list *list, struct py *const *values, size_t count)
{
    if (count > list->capacity - list->count) {
        uint64_t capacity = max_u64(list->count + count, 2 * list->capacity);
        struct py **at = py_alloc(heap, capacity * sizeof(struct py *));
        if (!at)
            return -1;
        for (size_t i = 0; i < list->count; i++)
            at[i] = list->at[i];
        list->at = at;
        list->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++)
        list->at[list->count++] = values[i];
    return 0;
}

bool py_is_global(const struct py *value, const char *module, const char *name)
{
    return py_is(value, PY_GLOBAL) && bytes_are(value->global->name, name) &&
           bytes_are(value->global->module, module);
}

bool py_is_builtin(const struct py *value, const char *name)
{
    return py_is_global(value, "builtins", name) || py_is_global(value, "__builtin__", name);
}

bool py_is_call_of(const struct py *value, const char *module, const char *name)
{
    return py_is(value, PY_OBJECT) && py_is_global(value->object->callable, module, name);
}

bool py_size(const struct py *value, uint64_t *out)
{
    if (!py_is(value, PY_INT) || value->integer < 0)
        return false;
    *out = value->integer;
    return true;
}

size_t py_length(const struct py *sequence)
{
    return py_is(sequence, PY_TUPLE) || py_is(sequence, PY_LIST) ? sequence->list.count : 0;
}

struct py *py_item(const struct py *sequence, size_t index)
{
    return index < py_length(sequence) ? sequence->list.at[index] : NULL;
}

const struct py *py_field(const struct py *object, const char *name)
{
    struct py_list fields = py_entries(py_is(object, PY_OBJECT) ? object->object->state : NULL);
    for (size_t i = 0; i < min_u64(fields.count, 2 * MAX_FIELDS); i += 2)
        if (py_is_text(fields.at[i], name))
            return fields.at[i + 1];
    return NULL;
}

struct py_list py_entries(const struct py *value)
{
    if (py_is(value, PY_OBJECT))
        return value->object->entries;
    return py_is(value, PY_DICT) ? value->list : (struct py_list){0};
}
