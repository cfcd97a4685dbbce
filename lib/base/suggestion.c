#include "lib/base/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_WORD 64
#define SHORTEST_ABBREVIATION 3

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters to add, drop, change or swap. */
static size_t count_edits(const char *a, size_t rows, const char *b, size_t columns)
{
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            edits[i][j] = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                              edits[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
    const size_t typed = strlen(suggestion->typed), length = strlen(word);

    if (typed > LONGEST_WORD || length > LONGEST_WORD)
        return;

    const size_t distance = count_edits(suggestion->typed, typed, word, length);
    const bool abbreviates =
        typed >= SHORTEST_ABBREVIATION && strncasecmp(suggestion->typed, word, typed) == 0;

    if ((abbreviates || (distance < typed && distance <= (length + 1) / 3)) &&
        (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
}

const char *suggestion_hint(struct suggestion *suggestion)
{
    if (!suggestion->nearest)
        return "";
    snprintf(suggestion->hint, sizeof suggestion->hint, " (did you mean \"%s\"?)",
             suggestion->nearest);
    return suggestion->hint;
}
