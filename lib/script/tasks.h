/* tasks.h - Torque 6's -L: tasks=8:lprocs=7:memory=4gb. Each -L asks for one group of tasks. */
#ifndef PBSGRID_SCRIPT_TASKS_H
#define PBSGRID_SCRIPT_TASKS_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"

/* The job's attribute, which has the groups with a + between them. */
#define JOB_TASKS "req_information"
/* Torque's name for it in an accounting record. */
#define ACCOUNTED_TASKS "Resource_Request_2.0"

/* Reads the group at *rest, and moves that past it, or to NULL after the last. fields is emptied,
 * and gets them as qstat shows them: task_count, lprocs, memory in kb, gpu_mode and so on. Returns
 * 0, or -1 with Torque's number. Either way the caller clears fields in the end. */
int tasks_read_group(const char **rest, struct attribute_list *fields, struct error *err);

/* A field's count or its size in bytes; 0 if it is absent, or is lprocs=all. */
int64_t tasks_amount(const struct attribute_list *fields, const char *name);

#endif
