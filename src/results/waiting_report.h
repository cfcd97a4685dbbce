/* waiting_report.h - the causes of the recorded waits and the waits by user, for people and as
 * JSON. */
#ifndef PBSGRID_RESULTS_WAITING_REPORT_H
#define PBSGRID_RESULTS_WAITING_REPORT_H

#include "replay/summary.h"
#include "waiting/waiting.h"

#include <jansson.h>

/* What follows for more nodes and for the rest, in sentences. The waiting must be known. The caller
 * frees the result. */
char *waiting_conclusion(const struct waiting *waiting);

/* For a key of recorded_waiting; one that is not known is returned as it is. */
const char *waiting_cause_words(const char *key);

/* Each adds nothing where there is nothing to say. waiting may be NULL. */
void waiting_add_causes(GString *out, const struct waiting *waiting);
void waiting_add_users(GString *out, const struct summary *summary);

/* Adds members to the object. waiting may be NULL. */
void waiting_put_causes(json_t *object, const struct waiting *waiting);

#endif
