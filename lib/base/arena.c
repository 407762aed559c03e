#include "arena.h"

#include "util.h"

#include <stdatomic.h>

/* With a chunk for each allocation, AddressSanitizer sees an overrun of any of them. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define CHUNK_SIZE 0
#else
#define CHUNK_SIZE (32 * KIB)
#endif

struct arena {
    struct arena *older;
    size_t used, capacity;
    size_t total; /* of all chunks; kept in the newest */
    _Alignas(max_align_t) uint8_t bytes[];
};

void *arena_alloc(struct arena **arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    struct arena *newest = *arena;
    size_t alignment = _Alignof(max_align_t);
    size_t start = newest ? divide_up(newest->used, alignment) * alignment : 0;
    if (newest && range_within(start, size, newest->capacity)) {
        newest->used = start + size;
        return newest->bytes + start;
    }

    bool alone = size > CHUNK_SIZE / 8;
    /* Many arenas never need more than a small first chunk. */
    size_t capacity = alone ? size : newest ? CHUNK_SIZE : CHUNK_SIZE / 8;
    struct arena *chunk = calloc(1, sizeof *chunk + capacity);
    if (!chunk)
        return NULL;
    struct arena **place = alone && newest ? &newest->older : arena;
    chunk->older = *place;
    chunk->used = size;
    chunk->capacity = capacity;
    *place = chunk;
    (*arena)->total = arena_size(newest) + capacity;
    return chunk->bytes;
}

size_t arena_size(const struct arena *arena)
{
    return arena ? arena->total : 0;
}

void arena_free(struct arena *arena)
{
    while (arena) {
        struct arena *older = arena->older;
        free(arena);
        arena = older;
    }
}

struct shared_arena {
    atomic_uint owners;
    struct arena *arena;
};

void *shared_arena_alloc(struct shared_arena **shared, size_t size)
{
    if (!*shared && (*shared = calloc(1, sizeof **shared)))
        (*shared)->owners = 1;
    return *shared ? arena_alloc(&(*shared)->arena, size) : NULL;
}

void shared_arena_retain(struct shared_arena *shared)
{
    if (shared)
        shared->owners++;
}

void shared_arena_release(struct shared_arena *shared)
{
    if (shared && --shared->owners == 0) {
        arena_free(shared->arena);
        free(shared);
    }
}
