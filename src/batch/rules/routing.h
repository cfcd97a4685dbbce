/* routing.h - moves jobs from routing queues to the first destination that takes them. */
#ifndef PBSGRID_RULES_ROUTING_H
#define PBSGRID_RULES_ROUTING_H

#include "batch/rules/admission.h"

/* The queue that "NAME" or "NAME@SERVER" means here, or NULL. */
struct queue *routing_find(const struct batch *batch, const char *destination);

/* The partner that "[QUEUE]@SERVER" means, or NULL. The caller frees *queue, which may be empty. */
struct partner *routing_find_partner(const struct batch *batch, const char *destination,
                                     char **queue);
/* Where a job that is submitted to that destination enters this server: for a partner's queue, the
 * routing queue that leads there and nowhere else. NULL if there is none. */
const char *routing_entrance(const struct batch *batch, const char *destination, struct error *err);

/* Takes an admission, and gives that of the last queue which the job can reach at once. NULL if no
 * destination would ever take it. A NULL admission is passed on. */
admission_t *routing_follow(struct batch *batch, const struct applicant *applicant,
                            admission_t *admission, struct error *err);

/* Routes the waiting jobs for which room has been made, and aborts those that have nowhere left to
 * go. Returns whether it did either. */
bool routing_retry(struct batch *batch);

/* Whether the family waits in a started routing queue that lists the partner's queue. */
bool routing_leads_to(const struct batch *batch, const struct family *family,
                      const struct partner *partner, const char *queue);
/* For such a family, when that queue will never take it: tries its other destinations. */
void routing_take_refusal(struct batch *batch, struct family *family, const struct partner *partner,
                          const char *queue, const char *cause);

/* Why no partner takes a job that waits to be routed, or NULL. The caller frees it. */
char *routing_hindrance(const struct batch *batch, const struct live_job *job);

/* Forgets which destinations refused which jobs. */
void routing_start_over(struct batch *batch);

#endif
