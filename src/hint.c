#include "hint.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { WORD_MAX = 32 }; /* longer than any command, flag or option */

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped. Case is ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t changed = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                smaller(cost[i - 1][j - 1] + changed, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void hint_consider(struct hint *hint, const char *word)
{
    size_t typed_length = strcspn(hint->typed, "=");
    size_t length = strlen(word);
    if (typed_length > WORD_MAX || length > WORD_MAX)
        return;
    size_t distance = edit_distance(hint->typed, typed_length, word, length);
    size_t tolerated = length < 6 ? 1 : 2;
    if (distance <= tolerated && (!hint->best || distance < hint->distance)) {
        hint->best = word;
        hint->distance = distance;
    }
}

const char *hint_text(struct hint *hint, const char *prefix, const char *otherwise)
{
    if (!hint->best)
        return otherwise;
    snprintf(hint->text, sizeof hint->text, "did you mean '%s%s'?", prefix, hint->best);
    return hint->text;
}
