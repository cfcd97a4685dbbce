/* routing.h - moves jobs from routing queues to the first destination that takes them. */
#ifndef PBSGRID_RULES_ROUTING_H
#define PBSGRID_RULES_ROUTING_H

#include "batch/rules/admission.h"

/* The queue that "NAME" or "NAME@SERVER" means here, or NULL. */
struct queue *routing_find(const struct batch *batch, const char *destination);

/* Takes an admission, and gives that of the last queue which the job can reach at once. NULL if no
 * destination would ever take it. A NULL admission is passed on. */
admission_t *routing_follow(struct batch *batch, const struct applicant *applicant,
                            admission_t *admission, struct error *err);

/* Routes the waiting jobs for which room has been made, and aborts those that have nowhere left to
 * go. Returns whether it did either. */
bool routing_retry(struct batch *batch);

/* Forgets which destinations refused which jobs. */
void routing_start_over(struct batch *batch);

#endif
