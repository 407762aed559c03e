/* Changing one member of a JSON object, and keeping the rest of the text as its writer made it. */
#pragma once

#include "buffer.h"

/*
 * Python writes NaN and Infinity, which JSON lacks. Each becomes an empty list of the same length,
 * which is an error only to a reader that wants a number there. It also writes integers of any
 * size, as in model_max_length, and those of over 19 digits become reals.
 */
void json_adapt_numbers(uint8_t *text, size_t size);

/*
 * Puts `text` with the member `key` set to `value`, which is JSON, or removed if that is NULL. Dots
 * in the key descend into objects. A new member goes last; ENOENT if its object is missing too.
 */
int json_edit(struct buffer *out, ztfs_bytes text, const char *key, const char *value,
              ztfs_error *error);

/* The text of the value at such a key, or nothing. */
int json_find(ztfs_bytes *out, ztfs_bytes text, const char *key, ztfs_error *error);
