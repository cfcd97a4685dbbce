/* job.h - a job inside the grid, from its submission until it is done. */
#ifndef PBSGRID_STATE_JOB_H
#define PBSGRID_STATE_JOB_H

#include "contract/job_spec.h"
#include "grid/state/booking_plan.h"
#include "grid/state/grid.h"
#include "resource/slots.h"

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

enum node_booking { NODES_NONE, NODES_PROMISED, NODES_FIRM };

/* Where a job waits; see wait_lists.h. */
enum wait_list {
    WAIT_NONE,
    WAIT_PERIOD,   /* the offline scheduler's */
    WAIT_RUN,      /* a discipline's */
    WAIT_RESOURCE, /* the waiters of resource wait_index */
    WAIT_SPACE,    /* the waiters for space at site wait_index */
    WAIT_STRANDED, /* those that wait for the grid or its rules to change */
    WAIT_OFFER,    /* the workflow manager's */
    WAIT_START,    /* those booked at site wait_index; after the last site, the co-allocated */
    WAIT_MEMBER,   /* the members of advance reservations */
};

struct job {
    struct job *next_by_id; /* the job table's */

    /* As submitted. */
    int64_t id, serial;
    const char *user, *group, *queue, *account, *qos;
    int64_t submit, not_before, deadline, walltime, runtime;
    int32_t exit_status, priority, origin;
    bool held, executed, rerunnable, exempt, unyielding;
    int64_t segment, after_segment;
    struct checkpoints *checkpoints; /* NULL if it takes none */
    const struct need *need;
    struct job_input *inputs;
    struct job_output *outputs;
    int32_t input_count, output_count;

    enum job_state state; /* job_enter alone changes it */
    enum job_outcome outcome;
    enum job_outcome ending; /* what a real process that was told to end will count as */
    int32_t run_count;
    struct reason reason;
    struct reason abort_reason; /* why it can never leave JOB_HELD */
    int64_t released, stage_in_start, stage_in_end, start, limit, end;
    int32_t site;
    bool announced;              /* its submission has been reported */
    bool start_unconfirmed;      /* ORDER_START is open */
    bool displaced;              /* it lost a booking or a run to a fault, or to something late */
    bool interrupted;            /* its run is to end, and the job to be scheduled anew */
    bool in_pieces;              /* preemption has suspended this run, now or earlier */
    bool awaits_room;            /* real processes are ending to make room for it */
    const struct need *own_need; /* if an operator or a log chose its nodes */
    int64_t suspended_at;        /* NEVER unless it is suspended */
    int64_t paused; /* from its booking's start to where its run would have begun without a pause */
    int64_t reads_end; /* of the bandwidth booked for its reading */

    int32_t hits;            /* the inputs that its site had when it asked for them */
    int32_t asked_by;        /* the site that took it from the workflow manager, or NONE */
    int32_t existing_inputs; /* how many, from the first, are known to exist */
    bool forced; /* an operator has chosen its site, and it goes before all others there */

    int64_t timer; /* a job has one at a time */
    enum event_kind timer_kind;
    enum wait_list waits_in;
    int32_t wait_index;
    enum node_booking booking;
    int64_t rank;

    struct index_list visited; /* the sites that a distributed scheduler has tried */
    struct booking_plan *plan; /* made, and not yet booked */
    struct allocation nodes;
    slot_list slots;

    struct policy_standing *standing; /* with the site's policy; NULL if the grid has none */

    /* Derived from the rest, and never saved. */
    struct {
        int32_t counts, site; /* it is among that site's outputs to come while counts is above 0 */
        int64_t rate;
    } owing;
    struct site_agent *retries_at; /* that counts it among its jobs that wait for another try */
    int32_t awaited;               /* transfers of inputs or outputs still to end */
    bool counted;                  /* in its site's queued work */
    struct queue_line *line;       /* in its run queue, if that has lines */
    void *hook_data;               /* the start hook's */
};

struct job *job_new(int64_t id); /* with nothing yet come to pass */
void job_free(struct job *job);
/* Gives a new job the room that a finished one had for its shares and slots, if there is any. */
void job_take_spare_lists(struct grid *grid, struct job *job);
void grid_free_jobs(struct grid *grid); /* after a grid_tidy */

static inline struct job *job_find(const struct grid *grid, int64_t id)
{
    struct job *job = *job_table_chain(&grid->jobs, id);

    while (job && job->id != id)
        job = job->next_by_id;
    return job;
}

static inline bool job_has_deadline(const struct job *job)
{
    return job->deadline != NEVER && !job->forced;
}

static inline bool job_is_waiting(const struct job *job)
{
    return job->state < JOB_RUNNING;
}

/* It is suspended, and its nodes serve other jobs. */
static inline bool job_has_yielded(const struct job *job)
{
    return job->state == JOB_RUNNING && job->booking == NODES_NONE;
}

static inline bool job_must_abort(const struct job *job)
{
    return job->abort_reason.code != REASON_NONE;
}

/* Of a job that has nodes. A run of no length holds nothing. */
static inline bool job_run_has_length(const struct job *job)
{
    return job->nodes.end > job->nodes.start;
}

static inline bool job_is_booked_ahead(const struct job *job)
{
    return job_has_deadline(job) || job->need->split;
}

/* Why the batch system keeps it from starting, or NULL. */
static inline const struct reason *job_veto(const struct grid *grid, struct job *job,
                                            bool only_stops)
{
    if (!grid->hook.veto || job->exempt || job->forced)
        return NULL;
    return grid->hook.veto(job, only_stops, grid->hook.context);
}

/* Why the machine has no room for its scripts, or NULL. This binds every job. */
static inline const struct reason *job_machine_full(const struct grid *grid, const struct job *job)
{
    return grid->hook.machine_full ? grid->hook.machine_full(job, grid->hook.context) : NULL;
}

/* Gives the job an empty plan, and takes it away again if it has one. */
struct booking_plan *job_begin_plan(struct grid *grid, struct job *job, int32_t site, int64_t from);
void job_drop_plan(struct grid *grid, struct job *job);

/* All but the words of its reason. */
void job_describe(const struct job *job, struct job_status *status);

/* Replaces its timer; NEVER clears it. */
void job_set_timer(struct grid *grid, struct job *job, enum event_kind kind, int64_t time);

/* Has a job in JOB_HELD looked at again in this instant, or at its submission if that is later. */
void job_call_check(struct grid *grid, struct job *job);

/* The reason is copied, and may be NULL. Its texts must live as long as the grid. */
static inline void job_set_reason(struct job *job, const struct reason *reason)
{
    job->reason = reason ? *reason : (struct reason){ .code = REASON_NONE };
}

bool job_has_reason(const struct job *job, const struct reason *reason);

/* Reports the new state, with a reason as for job_set_reason. */
void job_enter(struct grid *grid, struct job *job, enum job_state state,
               const struct reason *reason);

/* Takes a job that is done out of the grid. The pointer stays good until grid_tidy. */
void job_retire(struct grid *grid, struct job *job);

/* Ends an event or an input. */
void grid_tidy(struct grid *grid);

/* The grid's jobs in order of submission. The caller frees the array. */
GPtrArray *jobs_in_order(const struct grid *grid);

#endif
