/* Finds the known word that a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

struct hint {
    const char *typed;
    const char *best; /* NULL while no word is close */
    size_t distance;
    char text[64];
};

void hint_consider(struct hint *hint, const char *word);

/* As in "did you mean '--json'?", where `prefix` is "--"; or `otherwise` if no word was close. */
const char *hint_text(struct hint *hint, const char *prefix, const char *otherwise);
