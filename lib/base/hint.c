#include "hint.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t limit)
{
    size_t rows[3][HINT_WORD_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        size_t least = row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            if (i == 0) {
                row[j] = j;
                continue;
            }
            size_t changed = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = smaller(above[j - 1] + changed, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            least = smaller(least, row[j]);
        }
        if (least > limit)
            return least;
    }
    return rows[a_length % 3][b_length];
}

void hint_consider(struct hint *hint, const char *word)
{
    size_t typed_length = strcspn(hint->typed, "=");
    size_t length = strcspn(word, "=");
    if (typed_length > HINT_WORD_MAX || length > HINT_WORD_MAX)
        return;
    size_t tolerated = length < 6 ? 1 : 2;
    size_t distance = edit_distance(hint->typed, typed_length, word, length, tolerated);
    if (distance <= tolerated && (!hint->best || distance < hint->distance)) {
        hint->best = word;
        hint->distance = distance;
    }
}

const char *hint_text(struct hint *hint, const char *prefix, const char *otherwise)
{
    if (!hint->best)
        return otherwise;
    snprintf(hint->text, sizeof hint->text, "did you mean '%s%.*s'?", prefix,
             (int)strcspn(hint->best, "="), hint->best);
    return hint->text;
}
