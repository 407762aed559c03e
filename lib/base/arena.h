/* Many small allocations that are freed together. An empty arena is NULL. */
#pragma once

#include <stddef.h>

struct arena;

/* Zeroed and aligned for any type, or NULL. */
void *arena_alloc(struct arena **arena, size_t size);

/* The bytes that it has taken from the system. */
size_t arena_size(const struct arena *arena);

void arena_free(struct arena *arena);

/* An arena with several owners. The first allocation makes it, and the last release frees it. */
struct shared_arena;

void *shared_arena_alloc(struct shared_arena **shared, size_t size);
void shared_arena_retain(struct shared_arena *shared);
void shared_arena_release(struct shared_arena *shared);
