/* Many small allocations that are freed together. An empty arena is NULL. */
#pragma once

#include <stddef.h>

struct arena;

/* Zeroed and aligned for any type, or NULL. */
void *arena_alloc(struct arena **arena, size_t size);

/* The bytes that it has taken from the system. */
size_t arena_size(const struct arena *arena);

void arena_free(struct arena *arena);
