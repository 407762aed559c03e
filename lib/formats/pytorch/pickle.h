/* A pickle machine that calls and imports nothing. */
#pragma once

#include "cursor.h"
#include "values.h"

/* Says what a persistent id stands for, or gives NULL after filling the heap's error. */
typedef struct py *pickle_resolver(void *context, struct py *id);

/*
 * Reads one pickle and leaves the cursor after it. Without a resolver, a persistent id is an error.
 * Returns NULL after filling the heap's error.
 */
struct py *pickle_load(struct py_heap *heap, struct cursor *in, pickle_resolver *resolve,
                       void *context);
