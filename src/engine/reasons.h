/* reasons.h - the words for each reason, and the name that it is stored under. */
#ifndef PBSGRID_ENGINE_REASONS_H
#define PBSGRID_ENGINE_REASONS_H

#include "grid/state/grid.h"

/* NULL for REASON_NONE. The words live as long as the grid. */
const char *reason_words(struct grid *grid, const struct reason *reason);

const char *reason_key(enum reason_code code);
enum reason_code reason_of_key(const char *key); /* REASON_CODES for one that is unknown */

#endif
