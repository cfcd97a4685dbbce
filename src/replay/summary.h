/* summary.h - the figures of one replay, gathered as its records go by. */
#ifndef PBSGRID_SUMMARY_H
#define PBSGRID_SUMMARY_H

#include "base/array.h"
#include "contract/record.h"
#include "replay/data_figures.h"
#include "study/window.h"

struct tally {
    char *reason;
    int64_t count;
};

/* Most frequent first. */
struct tallies {
    struct tally *items;
    int32_t count, capacity;
};

/* Percentiles are by nearest rank. All is 0 for no jobs. */
struct wait_figures {
    int64_t jobs;
    double mean; /* seconds */
    int64_t median, ninetieth, longest;
};

/* The jobs of one queue that count in the wait error. */
struct queue_waits {
    char *name; /* NULL for the jobs that name no queue */
    struct wait_figures simulated, recorded;
    double wait_error;
};

struct mean_wait {
    int64_t jobs;
    double mean; /* seconds */
    int64_t longest;
};

/* Of one user's jobs that became eligible in the window. */
struct user_waits {
    char *name; /* NULL for the jobs that name no user */
    struct mean_wait simulated, recorded;
};

struct user_work {
    char *name;
    double core_seconds;
};

/* docs/reference/results.md defines these. A double is NAN where it has no value. */
struct summary {
    int64_t submitted, completed, succeeded, killed, rejected, skipped, background, outside;
    int64_t cancelled, deleted_in_queue, requeued_runs;
    int64_t deadline_jobs, deadlines_met;
    int64_t lost, cut, missed_through_fault, interruptions;
    int64_t preempted_runs, suspensions;
    double preempted_core_seconds, preemption_lost_core_seconds;
    double interrupted_core_seconds, lost_core_seconds;
    struct tallies skip_reasons, rejection_reasons, loss_reasons;
    int64_t window_start, window_end, makespan;
    int64_t wan_bytes;
    struct data_figures data;
    double core_seconds, background_core_seconds;
    double mean_wait, user_wait, mean_turnaround, mean_bounded_slowdown, network_usage;
    double utilization, recorded_utilization, deadline_satisfaction, wait_error;
    double wait_distance, mean_wait_ratio, p90_wait_ratio;
    /* Of the jobs that became eligible in the window; recorded, of those whose wait is known. */
    struct wait_figures simulated, recorded;
    LIST_OF(struct queue_waits) queues; /* by name */
    LIST_OF(struct user_waits) users;   /* by name */
    LIST_OF(struct user_work) work;     /* of the named users, the greatest first */
    double energy_kwh;
    char *unread_parameters; /* as "a, b", or NULL */
};

void summary_clear(struct summary *summary);

/* A job's recorded wait, or NEVER. */
int64_t summary_recorded_wait(const struct workload *workload, int32_t row);

struct summary_builder;

/* All is borrowed. The grid's changes must be on the workload's clock. */
struct summary_builder *summary_begin(const struct workload *workload, const struct window *window,
                                      const struct topology *grid);
void summary_add_job(struct summary_builder *builder, const struct job_status *done);
void summary_add_part(struct summary_builder *builder, const struct job_status *part);
void summary_add_interruption(struct summary_builder *builder, const struct job_status *run);
void summary_add_suspension(struct summary_builder *builder);
/* A stretch between sites, reported at that time. */
void summary_add_transfer(struct summary_builder *builder, const struct stretch_record *stretch,
                          int64_t time);
void summary_add_eviction(struct summary_builder *builder, const struct replica_record *replica);
/* Frees the builder. The caller clears the summary. */
void summary_end(struct summary_builder *builder, struct summary *summary);

#endif
