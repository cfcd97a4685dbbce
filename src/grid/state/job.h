/* job.h - a job inside the grid, from its submission until it is done. */
#ifndef PBSGRID_STATE_JOB_H
#define PBSGRID_STATE_JOB_H

#include "contract/job_spec.h"
#include "grid/state/grid.h"

struct job_input {
    struct file *file;
    struct replica *replica;   /* pinned until the run ends: the copy read, or the source */
    struct transfer *transfer; /* still awaited */
    int32_t read_from;         /* the storage whose bandwidth is booked for the run, or NONE */
    int64_t read_rate;
};

struct job_output {
    struct file *file;
    int64_t size;
    int32_t site;
    struct transfer *transfer; /* once it has space */
    bool settled;              /* stored, or given up */
};

/* Work is run time at speed 1, counted from the job's first start. */
struct checkpoints {
    int64_t interval;
    struct job_output image;
    int64_t sending, saved; /* the work in the image on its way, and in the last that arrived */
    int64_t resumed;        /* taken off the job's times; if above 0, the image is its last input */
};

enum node_hold { NODES_NONE, NODES_PROMISED, NODES_FIRM };

/* Which queue a job is in. */
enum job_line {
    LINE_NONE,
    LINE_BATCH,    /* the offline scheduler's */
    LINE_RUN,      /* a discipline's */
    LINE_RESOURCE, /* the waiters of resource line_index */
    LINE_SPACE,    /* the waiters for space at site line_index */
    LINE_STRANDED, /* those that wait for the grid or its rules to change */
    LINE_OFFERED,  /* the workflow manager's */
};

struct job {
    /* As submitted. */
    int64_t id, serial;
    const char *user, *group, *queue;
    int64_t submit, not_before, deadline, walltime, runtime;
    int32_t exit_status, priority, origin;
    bool held, executed, rerunnable, exempt;
    int64_t segment, after_segment;
    struct checkpoints *checkpoints; /* NULL if it takes none */
    struct need *need;
    struct job_input *inputs;
    struct job_output *outputs;
    int32_t input_count, output_count;

    enum job_state state;
    enum job_outcome outcome;
    enum job_outcome ending; /* what a real process that was told to end will count as */
    const char *reason;
    const char *doom; /* why it can never leave JOB_HELD */
    int32_t site, run_count;
    int64_t released, stage_in_start, stage_in_end, start, limit, end;
    bool announced;         /* its submission has been reported */
    bool start_unconfirmed; /* ORDER_START is open */
    bool displaced;         /* it lost a booking or a run to a fault, or to something late */
    bool interrupted;       /* its run is to end, and the job to be scheduled anew */
    bool forced; /* an operator has chosen its site, and it goes before all others there */
    struct need *own_need; /* if an operator or a log chose its nodes */
    int64_t suspended_at;  /* NEVER unless it is suspended */
    int64_t paused;        /* in this run, up to its last resumption */
    int64_t reads_end;     /* of the bandwidth booked for its reading */

    int32_t asked_by;        /* the site that took it from the workflow manager, or NONE */
    int32_t existing_inputs; /* how many, from the first, are known to exist */

    int64_t timer; /* a job has one at a time */
    enum event_kind timer_kind;
    enum job_line line;
    int32_t line_index;
    enum node_hold hold;
    int64_t rank;

    struct index_list visited; /* the sites that a distributed scheduler has tried */
    struct plan *plan;         /* made, and not yet booked */
    struct allocation nodes;
    slot_list slots;

    /* Derived from the rest, and never saved. */
    void *hook_data; /* the start hook's */
    int32_t awaited; /* transfers of inputs or outputs still to end */
    bool counted;    /* in its site's queued work */
};

struct job *job_new(int64_t id); /* with nothing yet come to pass */
void job_free(struct job *job);

static inline struct job *job_find(const struct grid *grid, int64_t id)
{
    return g_hash_table_lookup(grid->jobs, ID_KEY(id));
}

static inline bool job_has_deadline(const struct job *job)
{
    return job->deadline != NEVER && !job->forced;
}

static inline bool job_is_waiting(const struct job *job)
{
    return job->state < JOB_RUNNING;
}

/* Why the batch system keeps it from starting, or NULL. */
static inline const char *job_veto(const struct grid *grid, struct job *job, bool only_stops)
{
    if (!grid->hook.veto || job->exempt || job->forced)
        return NULL;
    return grid->hook.veto(job, only_stops, grid->hook.context);
}

void job_describe(const struct job *job, struct job_status *status);

/* Replaces its timer; NEVER clears it. */
void job_set_timer(struct grid *grid, struct job *job, enum event_kind kind, int64_t time);

/* Reports the new state. reason must outlive the job. */
void job_enter(struct grid *grid, struct job *job, enum job_state state, const char *reason);

/* Gives back all that is booked for it, and takes it out of every queue. Its site stays. */
void job_cancel_bookings(struct grid *grid, struct job *job);

/* Takes a job that does not run back to JOB_HELD, from where it is scheduled anew. */
void job_withdraw(struct grid *grid, struct job *job);
/* The same, for one that a fault has robbed of its booking or its run. */
void job_displace(struct grid *grid, struct job *job);

/* The pointer stays good until grid_tidy. The job must not be running. */
void job_finish(struct grid *grid, struct job *job, enum job_outcome outcome, const char *reason);
void job_reject(struct grid *grid, struct job *job, const char *reason);

/* The grid's jobs in order of submission. The caller frees the array. */
GPtrArray *jobs_in_order(const struct grid *grid);

#endif
