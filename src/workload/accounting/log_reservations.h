/* log_reservations.h - the advance reservations of a PBS Pro log, and the jobs that ran in them. */
#ifndef PBSGRID_ACCOUNTING_LOG_RESERVATIONS_H
#define PBSGRID_ACCOUNTING_LOG_RESERVATIONS_H

#include "workload/accounting/accounting_record.h"

#define RESERVATION_RECORDS "UYBFKk"

struct log_reservations;

struct log_reservations *log_reservations_create(struct workload *workload);
void log_reservations_destroy(struct log_reservations *log);

/* For a record of one of those types. Its message is cut up. */
void log_reservations_take(struct log_reservations *log, const struct accounting_record *record);
/* For the queue of a job that names its reservation. It may be NULL. */
void log_reservations_add_queue(struct log_reservations *log, const char *queue);

/* Gives the workload its reservations, and makes its hosts large enough for them. It must have its
 * rows and its logged hosts. */
void log_reservations_finish(struct log_reservations *log);

#endif
