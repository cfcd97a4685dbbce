/* implied_select.h - in the OpenPBS dialect every job has a select. One that gives nodes, or
 * resources for the whole job, gets the select that those imply. */
#ifndef PBSGRID_REQUEST_IMPLIED_SELECT_H
#define PBSGRID_REQUEST_IMPLIED_SELECT_H

#include "batch/request/submission.h"

/* Stored beside a job's attributes: the resources that its select was made of. */
#define JOB_WIDE "(job-wide)"

/* Puts the job's resources back as they were asked for, and refuses what OpenPBS does. It comes
 * before a queue adds its defaults. Of the context it needs topology, server and lenient. */
int implied_select_undo(struct attribute_list *job, const struct submission_context *context,
                        struct error *err);

/* After the defaults. */
int implied_select_make(struct attribute_list *job, const struct submission_context *context,
                        struct error *err);

#endif
