/* invoker.h - a job's run: its start at the booked time, what befalls it, and its end. */
#ifndef PBSGRID_RUN_INVOKER_H
#define PBSGRID_RUN_INVOKER_H

#include "grid/state/job.h"

struct invoker *invoker_create(void);
void invoker_destroy(struct invoker *invoker);

/* Takes a job that has firm bookings. */
void invoker_accept(struct grid *grid, struct job *job);

/* Its nodes are booked from now. If a real copy is late the job waits for it, and is planned again
 * if that takes its whole booking. */
void invoker_start(struct grid *grid, struct job *job);
void invoker_inputs_arrived(struct grid *grid, struct job *job); /* of a job in JOB_BOOKED */

/* Gives the booked jobs that found the machine full another try. */
void invoker_retry_starts(struct grid *grid);

/* Takes up the run of a job that was saved, or its wait for a start. */
void invoker_resume(struct grid *grid, struct job *job);

/* A simulated run has lasted its time. */
void invoker_time_is_up(struct grid *grid, struct job *job);

/* Ends a running job with that outcome and status; a real process is ordered to end. */
void invoker_stop(struct grid *grid, struct job *job, enum job_outcome outcome,
                  int32_t exit_status);

/* Likewise ends the run, and has the job scheduled anew. */
void invoker_interrupt(struct grid *grid, struct job *job, const struct reason *reason);

/* For a discipline: interrupts a run to make room. A simulated one frees its nodes at once; a real
 * one does when its end is confirmed, which brings another pass. False, with nothing done, for a
 * job that is not rerunnable, was booked ahead or forced, or is ending already. */
bool invoker_preempt(struct grid *grid, struct job *job);

/* Suspends a run, and frees its nodes at once. */
void invoker_yield(struct grid *grid, struct job *job);
/* Its nodes, from now until its walltime would be up. */
void invoker_rest_of_run(const struct grid *grid, const struct job *job, struct allocation *rest);
/* Resumes it there. False, with nothing done, unless they have room. */
bool invoker_reclaim(struct grid *grid, struct job *job, const struct allocation *rest);

/* A run has outlived its booking, which is held on at the cost of later ones. */
void invoker_overrun(struct grid *grid, struct job *job);

void invoker_suspend(struct grid *grid, struct job *job, bool suspended);
/* Brings a run's booking and timer in line with the job's walltime. */
void invoker_retime(struct grid *grid, struct job *job);
/* Sets a run's timer for its next checkpoint, or for its end. */
void invoker_set_timer(struct grid *grid, struct job *job);

/* The end is confirmed. */
void invoker_end(struct grid *grid, struct job *job, int32_t exit_status);

void invoker_order(struct grid *grid, const struct job *job, enum order_kind kind);

#endif
