/* suggestion.h - finds the word that a mistyped one was meant to be. */
#ifndef PBSGRID_BASE_SUGGESTION_H
#define PBSGRID_BASE_SUGGESTION_H

#include <stddef.h>

/* Set typed, zero the rest, and offer each word that could have been meant. */
struct suggestion {
    const char *typed;
    const char *nearest; /* borrowed; NULL while no word is near enough */
    size_t distance;
    char hint[96];
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

/* Such as " (did you mean "easy"?)", or "". It lasts as long as the suggestion. */
const char *suggestion_hint(struct suggestion *suggestion);

#endif
