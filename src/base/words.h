/* words.h - a word's place in a list of words. */
#ifndef PBSGRID_BASE_WORDS_H
#define PBSGRID_BASE_WORDS_H

#include <stdint.h>
#include <string.h>

/* The list ends with NULL. -1 if it lacks the word. */
static inline int32_t word_index(const char *const *words, const char *word)
{
    for (int32_t i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

#endif
