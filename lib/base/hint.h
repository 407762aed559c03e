/* Finds the known word that a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

#define HINT_WORD_MAX 255 /* longer words get no hint, which bounds the work on each */

/*
 * How many letters must be added, dropped, changed or swapped, ignoring case; or anything above
 * `limit`, once it must exceed that.
 */
size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t limit);

struct hint {
    const char *typed;
    const char *best; /* NULL while no word is close */
    size_t distance;
    char text[64];
};

/* In either word, an "=" and what follows it do not count. */
void hint_consider(struct hint *hint, const char *word);

/* As in "did you mean '--json'?", where `prefix` is "--"; or `otherwise` if no word was close. */
const char *hint_text(struct hint *hint, const char *prefix, const char *otherwise);
