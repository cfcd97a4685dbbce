/* arrival.h - a job that another server hands to this one. It is submitted as its owner would
 * submit it here, with a plain user's rights whoever that is. */
#ifndef PBSGRID_RULES_ARRIVAL_H
#define PBSGRID_RULES_ARRIVAL_H

#include "batch/handover/messages.h"
#include "batch/rules/draft.h"

struct arrival {
    struct guest guest; /* but for its number */
    struct caller owner;
    struct draft *draft;
    char suffix[JOB_ID_SIZE];
};

/* Checks an offer, and changes nothing. sender is borrowed. Only a shared system takes other users'
 * jobs than its owner's. NULL if it is refused. */
struct arrival *arrival_create(struct batch *batch, const char *sender, bool shared,
                               const struct handover_request *offer, struct error *err);
void arrival_destroy(struct arrival *arrival); /* may be NULL */

/* Makes the job, unless it is refused now. NULL then. */
const struct guest *arrival_commit(struct batch *batch, struct arrival *arrival, struct error *err);

/* Who asks, when the sender asks for the owner of a guest. */
int arrival_caller(struct caller *caller, const struct batch *batch, const char *sender,
                   const char *owner, struct error *err);

#endif
