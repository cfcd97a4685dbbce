/* remarks.h - keeps with a job what OpenPBS shows of its past, and nothing else would tell. */
#ifndef PBSGRID_OPENPBS_REMARKS_H
#define PBSGRID_OPENPBS_REMARKS_H

#include "server/state/system.h"

void remarks_take_notice(struct system *system, const struct notice *notice);

/* Call when a user has placed a hold on the job, or with NULL has released one. */
void remarks_note_hold(struct system *system, struct live_job *job, const char *user);

#endif
