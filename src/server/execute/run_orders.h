/* run_orders.h - a job that runs, as its mom is told of it. */
#ifndef PBSGRID_EXECUTE_RUN_ORDERS_H
#define PBSGRID_EXECUTE_RUN_ORDERS_H

#include "mom/wire.h"
#include "server/state/system.h"

mom_steering run_steering(const struct system *system, const struct live_job *job);

/* Fills a zeroed message with the job's MOM_START for that one of its machines, from what is
 * committed. Clear it either way. */
int run_describe(const struct system *system, const struct live_job *job, guint machine,
                 mom_message *message, struct error *err);
/* The same, without its steering, nodes, staged files and script; the job need not run here. */
void run_describe_request(const struct system *system, const struct live_job *job,
                          mom_message *message);

#endif
