/* assigned.h - what running jobs hold: slots, and each custom consumable. */
#ifndef PBSGRID_REQUESTS_ASSIGNED_H
#define PBSGRID_REQUESTS_ASSIGNED_H

#include "batch/jobs/batch.h"

/* A job that has the node to itself takes them all. */
int64_t assigned_slots(const struct batch *batch, const struct node *node);

/* These add resources_assigned. */
void assigned_on_node(const struct batch *batch, int32_t node, struct attribute_list *out);

/* queue is NULL for the whole server. */
void assigned_in_queue(const struct batch *batch, const struct queue *queue,
                       struct attribute_list *out);

#endif
