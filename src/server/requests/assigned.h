/* assigned.h - resources_assigned: how much of each custom consumable running jobs hold. */
#ifndef PBSGRID_REQUESTS_ASSIGNED_H
#define PBSGRID_REQUESTS_ASSIGNED_H

#include "batch/jobs/batch.h"

void assigned_on_node(const struct batch *batch, int32_t node, struct attribute_list *out);

/* queue is NULL for the whole server. */
void assigned_in_queue(const struct batch *batch, const struct queue *queue,
                       struct attribute_list *out);

#endif
