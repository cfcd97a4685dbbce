/* refused.h - which refusals "pbsgrid with" is to report, and as which command's. */
#ifndef PBSGRID_REQUESTS_REFUSED_H
#define PBSGRID_REQUESTS_REFUSED_H

#include "lib/wire/batch.h"
#include "server/state/system.h"

/* Adds it to the list of lib/wire/refusals.h, unless it is one that sound tools meet every day.
 * system is NULL for a request that never reached it. */
void refused_note(const struct batch_request *request, const struct system *system,
                  const struct error *cause);

/* The standard text of an error in the system's dialect. system may be NULL. */
const char *refused_words(const struct system *system, int32_t code);

#endif
