/* offer.h - the sender's side of one hand-over, from the offer to the partner's last word.
 *
 * Nothing is stored until the partner has accepted the offer. The job is then marked as gone, and
 * only when that is on disk is the commit sent. Whoever crashes, the commit is sent again until the
 * partner says that it has the job, or that it has not and never will. */
#ifndef PBSGRID_ROUTING_OFFER_H
#define PBSGRID_ROUTING_OFFER_H

#include "batch/handover/messages.h"
#include "server/state/system.h"

struct offer {
    int64_t number; /* of the family */
    char *queue;
    bool routed; /* otherwise it is for a qmove */
    char *token;
    GBytes *attributes; /* as they were sent */
};

struct offer *offer_create(int64_t number, const char *queue, bool routed);
void offer_destroy(struct offer *offer); /* may be NULL */

/* Call between turns. Fails if the job cannot leave now, with PBSE_BADSTATE if it may later. */
int offer_write(struct offer *offer, const struct system *system, const struct partner *partner,
                struct dis_buffer *out, struct error *err);

/* The partner has accepted it. False if the job has changed meanwhile, and so stays. */
bool offer_accepted(const struct offer *offer, struct system *system, struct partner *partner);
/* The partner has answered the commit of partner->undecided. */
void offer_decided(struct system *system, struct partner *partner, bool taken);
/* For one that is routed, and that the partner has refused at either step. */
void offer_refused(const struct offer *offer, struct system *system, struct partner *partner,
                   const struct handover_reply *reply);

#endif
