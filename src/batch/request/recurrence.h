/* recurrence.h - the occurrences of a standing reservation, from the rule of RFC 5545 that
 * pbs_rsub -r takes: FREQ (HOURLY, DAILY or WEEKLY), COUNT or UNTIL, INTERVAL, BYDAY and BYHOUR. */
#ifndef PBSGRID_REQUEST_RECURRENCE_H
#define PBSGRID_REQUEST_RECURRENCE_H

#include "base/array.h"
#include "lib/base/error.h"
#include "resource/spans.h"

#define OCCURRENCES_MAX 4096

typedef LIST_OF(struct time_span) span_list;

/* Appends those that begin at first's start or later, each as long as first. zone is a name such as
 * Europe/Oslo. Returns -1 for a bad rule or zone, and if they would be none, too many or overlap.
 */
int recurrence_expand(const char *rule, const char *zone, struct time_span first, span_list *spans,
                      struct error *err);

#endif
