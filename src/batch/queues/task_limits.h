/* task_limits.h - a queue's req_information_default, _min and _max, which apply to each task of a
 * job with -L. */
#ifndef PBSGRID_QUEUES_TASK_LIMITS_H
#define PBSGRID_QUEUES_TASK_LIMITS_H

#include "batch/attributes/attribute_list.h"
#include "lib/base/error.h"

/* Refuses a value that is no count or size of a task. */
int task_limits_check_values(const struct attribute_list *queue, struct error *err);

void task_limits_add_defaults(const struct attribute_list *queue, struct attribute_list *job);

/* Returns 0, or -1 (PBSE_EXCQRESC). */
int task_limits_check_job(const struct attribute_list *queue, const struct attribute_list *job,
                          struct error *err);

#endif
