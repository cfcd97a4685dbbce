/* runs.h - the job invocation manager: it starts a job at its booked time, and ends it. */
#ifndef PBSGRID_RUN_RUNS_H
#define PBSGRID_RUN_RUNS_H

#include "grid/state/job.h"

/* Takes a job that has firm bookings. */
void jim_accept(struct grid *grid, struct job *job);

/* Its nodes are booked from now. If a real copy is late the job waits for it, and is planned again
 * if that takes its whole booking. */
void jim_start(struct grid *grid, struct job *job);
void jim_inputs_arrived(struct grid *grid, struct job *job); /* of a job in JOB_BOOKED */

/* Gives the booked jobs that found the machine full another try. */
void jim_retry_starts(struct grid *grid);

/* Marks the running job's cores as in use. */
void jim_occupy(struct grid *grid, struct job *job);

/* A simulated run has lasted its time. */
void jim_run_ends(struct grid *grid, struct job *job);

/* Ends a running job with that outcome and status; a real process is ordered to end. */
void jim_stop(struct grid *grid, struct job *job, enum job_outcome outcome, int32_t exit_status);

/* Likewise ends the run, and has the job scheduled anew. reason must outlive the job. */
void jim_interrupt(struct grid *grid, struct job *job, const char *reason);

/* A run has outlived its booking, which is held on at the cost of later ones. */
void jim_overrun(struct grid *grid, struct job *job);

void jim_suspend(struct grid *grid, struct job *job, bool suspended);
/* Brings a run's booking and timer in line with the job's walltime. */
void jim_retime(struct grid *grid, struct job *job);
/* Sets a run's timer for its next checkpoint, or for its end. */
void jim_set_timer(struct grid *grid, struct job *job);

/* The end is confirmed. */
void jim_end(struct grid *grid, struct job *job, int32_t exit_status);

void jim_order(struct grid *grid, const struct job *job, enum order_kind kind);

#endif
