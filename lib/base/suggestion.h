/* suggestion.h - finds the word that a mistyped one was meant to be. */
#ifndef PBSGRID_BASE_SUGGESTION_H
#define PBSGRID_BASE_SUGGESTION_H

#include <stddef.h>

/* Set typed, zero the rest, and offer each word that could have been meant. */
struct spelling {
    const char *typed;
    const char *nearest; /* borrowed; NULL while no word is near enough */
    size_t distance;
    char hint[96];
};

void spelling_offer(struct spelling *spelling, const char *word);

/* Such as " (did you mean "easy"?)", or "". It lasts as long as spelling. */
const char *spelling_hint(struct spelling *spelling);

#endif
